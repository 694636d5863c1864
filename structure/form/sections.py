"""Where sections start, and the letters that relate them."""

import re
from collections.abc import Callable
from string import ascii_uppercase

import numpy as np

from structure.form.cues import local_cues, refrain_cues, weighed
from structure.form.names import name_form
from structure.form.returns import likeness, marked_starts
from structure.form.sonata import sonata_plan
from structure.form.strains import Melody, strain_starts
from structure.form.variations import headed, variation_starts
from structure.model.evidence import Evidence
from structure.phrases.boundaries import peaks
from structure.phrases.songs import is_song
from structure.phrases.spans import phrase_spans
from xunpu.inference import sigmoid
from xunpu.score import Score
from xunpu.score.analysis import Section

_SHORT_PIECE = 32  # measures, up to which a piece has strains as a song does
_SHORTEST = 6  # measures
# In log-odds, fitted to the movements of Mozart's that are not kept for testing.
_START = {"opening": 1.6, "after an end": 1.8, "after a perfect cadence": 2.5, "after a rest": 1.3,
          "new key": 2.5, "new rhythm": 1.8, "return": 3.4, "exact return": 5.0,
          "within a refrain": -1.0, "section": 0.6}  # fmt: skip
_START_OFFSET, _START_THRESHOLD = -6.1, 0.3
_SAME, _VARIED = 0.85, 0.5  # likeness of two sections
_OPENING = 6  # measures, by which the sections of a long piece are compared
_HEADINGS = {"trio": re.compile(r"trio\b|alternativo", re.I), "coda": re.compile(r"coda\b", re.I)}
_SONATA_LETTERS = "A", "B", "C", "A'", "B'"

# How like an earlier section the one from a measure is, over so many measures.
_Likeness = Callable[[int, int, int], float]


def find_form(score: Score, evidence: Evidence, ends: list[int]) -> tuple[str, tuple[Section, ...]]:
    """The form's name, or else the sections' letters, and the sections. `ends` are of phrases."""
    count, is_sung = len(score.measures), is_song(evidence)
    if starts := variation_starts(score, evidence):
        roles = {0: "theme"} | {start: f"variation {n}" for n, start in enumerate(starts, 1)}
        return "theme and variations", _sections(roles, ["A", *["A'"] * len(starts)], count)
    if not is_sung and (plan := sonata_plan(evidence)):
        return "sonata", _sections(plan, list(_SONATA_LETTERS), count)
    alike: _Likeness
    if is_sung or count <= _SHORT_PIECE:
        lines = [span.start - 1 for span in phrase_spans(score, ends)]
        roles = dict.fromkeys(strain_starts(evidence, lines), "")
        alike = Melody(evidence.notes).likeness
    else:
        roles, alike = _parts(score, evidence), _likeness_of_openings(evidence)
    sections = _sections(roles, _letters(list(roles), count, alike), count)
    return name_form(score, evidence, sections)


def _parts(score: Score, evidence: Evidence) -> dict[int, str]:
    """A piece that is all reprises is divided by them; any other by what is heard."""
    count, repeats = len(score.measures), np.flatnonzero(evidence.notes.signed("repeat_end"))
    named = {i: role for role, words in _HEADINGS.items() for i in headed(score, words)[-1:]}
    if len(repeats) in (2, 4) and repeats[-1] >= count - 3:
        starts = [index for index in marked_starts(evidence.notes) if 2 < index < count - 2]
    else:
        odds = weighed(local_cues(evidence) | refrain_cues(evidence), _START) + _START_OFFSET
        odds[:_SHORTEST] = odds[-3:] = -np.inf
        starts = peaks(sigmoid(odds), _START_THRESHOLD, _SHORTEST - 1)
    starts = [start for start in starts if all(abs(start - own) > 2 for own in named)]
    return {start: named.get(start, "") for start in sorted({0, *starts, *named})}


def _likeness_of_openings(evidence: Evidence) -> _Likeness:
    def alike(earlier: int, later: int, measures: int) -> float:
        # The first measure may be an upbeat, or hold the close of the section before.
        span = max(min(measures, _OPENING) - 1, 1)
        fits = likeness(evidence, min(later + 1, len(evidence.notes.lead_in) - 1), span)
        return float(fits[earlier : earlier + 3].max())

    return alike


def _letters(starts: list[int], count: int, alike: _Likeness) -> list[str]:
    themes: list[int] = []
    letters = []
    for start, stop in zip(starts, [*starts[1:], count], strict=True):
        fits = [alike(theme, start, stop - start) for theme in themes]
        if max(fits, default=0) < _VARIED:
            themes.append(start)
            fits.append(1.0)
        round_, letter = divmod(int(np.argmax(fits)), len(ascii_uppercase))
        letters.append(f"{ascii_uppercase[letter]}{round_ or ''}" + "'" * (max(fits) < _SAME))
    return letters


def _sections(roles: dict[int, str], letters: list[str], count: int) -> tuple[Section, ...]:
    stops = [*list(roles)[1:], count]
    return tuple(
        Section(start + 1, stop, letter, role)
        for (start, role), stop, letter in zip(roles.items(), stops, letters, strict=True)
    )
