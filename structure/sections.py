"""Sections, and the letters that relate them."""

import re
from itertools import pairwise
from string import ascii_uppercase

import numpy as np

from structure.evidence import Evidence
from structure.phrases import peaks
from xunpu.models import Array, sigmoid
from xunpu.score import Score
from xunpu.score.analysis import Section

SECTION_THRESHOLD = 0.35
_SHORTEST = 6  # measures
_SAME, _VARIED = 0.85, 0.5  # likeness of two openings
_RETURN = 3.5  # in log-odds, for the return of the piece's opening
_HEADING = re.compile(
    r"(var\b|variat|trio\b|coda\b|minore|maggiore|alternativo|double\b)", re.IGNORECASE
)


def _start_chances(score: Score, evidence: Evidence) -> Array:
    """The network hears a minute or so; the returns of a theme reach over the whole piece."""
    odds, motifs = np.diff(evidence.log_odds["section"])[:, 0], evidence.prints[0]
    first = int(evidence.notes.lead_in[0] > 0)
    if len(motifs) > first + 16:
        opening = motifs[first : first + 4] @ motifs.T
        runs = np.mean([np.roll(row, -index) for index, row in enumerate(opening)], 0)
        returns = [first, *(index for index in peaks(runs, 0.6, 3) if index > first)]
        for before, index in pairwise(returns):
            if index - before > 14:  # sooner, it is a consequent phrase
                start = index - 1 + int(odds[index - 1 : index + 1].argmax())
                odds[start] = max(odds[start], -3.5) + _RETURN
    headed = [
        i
        for i, m in enumerate(score.measures)
        if any(_HEADING.match(d.text.strip()) for d in m.directions if d.kind == "words")
    ]
    headed = headed if len(headed) > 2 else _variation_starts(score, evidence) or headed
    if len(headed) > 2:  # a set of variations, each of which is one section
        odds[: headed[-1] + headed[0]] = -9
    odds[headed] = 9
    return sigmoid(odds)


def _variation_starts(score: Score, evidence: Evidence) -> list[int]:
    """After a theme with two repeats, the stretches of its length that follow its harmony."""
    ends = [position for position, m in enumerate(score.measures, 1) if m.repeat_times]
    if len(ends) < 6:
        return []
    chroma = evidence.prints[1] - evidence.prints[1].mean(0)
    theme, starts = chroma[: ends[1]], list[int]()
    for start in ends[1:]:
        passage = chroma[start : start + len(theme)]
        is_due = start >= max(starts, default=0) + len(theme) - 1 and len(passage) == len(theme)
        starts += [start] * bool(is_due and np.sum(theme * passage) > 0.3 * np.sum(theme**2))
    return starts if len(starts) > 2 else []


def find_sections(score: Score, evidence: Evidence) -> tuple[Section, ...]:
    chances = _start_chances(score, evidence)
    chances[:_SHORTEST] = chances[-3:] = 0
    starts = [0, *peaks(chances, SECTION_THRESHOLD, _SHORTEST - 1)]
    ends = [*starts[1:], len(chances)]
    themes: list[int] = []
    sections = []
    for start, end in zip(starts, ends, strict=True):
        likeness = [_likeness(evidence, theme, start, end - start) for theme in themes]
        if max(likeness, default=0) < _VARIED:
            themes.append(start)
            likeness.append(1.0)
        round_, letter = divmod(int(np.argmax(likeness)), len(ascii_uppercase))
        label = f"{ascii_uppercase[letter]}{round_ or ''}" + "'" * (max(likeness) < _SAME)
        sections.append(Section(start + 1, end, label))
    return tuple(sections)


def _likeness(evidence: Evidence, theme: int, start: int, length: int) -> float:
    """Of the first measures' motifs and notes; an upbeat may shift either section by one."""
    prints, span = evidence.prints[[0, 2]], min(length - 1, 6)
    opening = prints[:, start : start + span]
    fits = [
        (prints[:, first : first + span] * opening).sum(2).mean(1) @ (0.7, 0.3)
        for first in range(max(0, theme - 1), theme + 2)
    ]
    return float(max(fits))
