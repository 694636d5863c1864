"""The form that letters and repeat signs make. Without clear evidence none is named."""

from dataclasses import replace
from itertools import groupby

from structure.form.returns import first_full_measure, likeness
from structure.model.evidence import Evidence
from structure.phrases.songs import is_song
from xunpu.score import Score
from xunpu.score.analysis import Section

_RETURN = 0.65  # the likeness from which a second reprise brings the opening back


def name_form(
    score: Score, evidence: Evidence, sections: tuple[Section, ...]
) -> tuple[str, tuple[Section, ...]]:
    """The form's name, or else the letters as they are heard; and the sections, with roles."""
    count, letters = len(score.measures), [section.label.rstrip("'") for section in sections]
    pattern = "".join(letter[0] for letter, _ in groupby(letters))
    repeats = [position for position, m in enumerate(score.measures, 1) if m.repeat_times]
    if is_song(evidence):
        return _as_heard(score, sections), sections
    if len(repeats) == 2 and repeats[0] >= 4 and repeats[1] >= count - 2:
        opening = likeness(evidence, first_full_measure(evidence), 2)
        is_rounded = opening[repeats[0] + 3 :].max(initial=0) > _RETURN
        return "rounded binary" if is_rounded else "binary", sections
    if pattern.count("A") > 2 and len(set(pattern.strip("A").split("A"))) > 1:
        return "rondo", tuple(
            replace(section, role=section.role or "refrain" * (letter == "A"))
            for section, letter in zip(sections, letters, strict=True)
        )
    is_da_capo = any(d.text == "dacapo" for m in score.measures for d in m.directions)
    has_trio = any(section.role == "trio" for section in sections)
    comes_back = pattern.count("A") == 2 and any(
        letter == "A" and section.start > count / 2
        for section, letter in zip(sections, letters, strict=True)
    )
    is_ternary = is_da_capo or has_trio or comes_back
    return "ternary" if is_ternary else _as_heard(score, sections), sections


def _as_heard(score: Score, sections: tuple[Section, ...]) -> str:
    """A section that repeat signs enclose counts twice, unless they enclose the whole piece."""
    heard, is_open = [], True
    for section in sections:
        own = score.measures[section.start - 1 : section.end]
        is_open |= any(measure.repeat_start for measure in own[:2])
        is_closed = any(measure.repeat_times for measure in own)
        heard += [section.label] * (1 + (is_open and is_closed and len(sections) > 1))
        is_open = is_closed
    return " ".join(heard)
