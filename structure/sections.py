"""Sections, and the letters that relate them."""

from string import ascii_uppercase

import numpy as np

from structure.evidence import Evidence
from structure.phrases import peaks
from xunpu.score.analysis import Section

SECTION_THRESHOLD = 0.25
_SHORTEST = 4  # measures
_SAME, _VARIED = 0.85, 0.5  # likeness of two openings


def find_sections(evidence: Evidence) -> tuple[Section, ...]:
    chances = evidence.chance("section")[:, 1].copy()
    chances[:_SHORTEST] = chances[-2:] = 0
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
