"""A theme and its variations, by their headings or by the theme's length and harmony."""

import re

import numpy as np

from structure.form.returns import after_endings
from structure.model.evidence import Evidence
from structure.model.measure_features import HARMONY
from xunpu.score import Score

_HEADING = re.compile(r"var\b|variat|variaz|double\b", re.IGNORECASE)
_FEWEST = 2  # headings
_FEWEST_UNHEADED, _LEAST_SHARE = 3, 0.65  # of the stretches, that must follow the theme
_FOLLOWS_THE_THEME = 0.3  # the likeness of their harmony
_SHORTEST = 4  # measures


def headed(score: Score, heading: re.Pattern[str]) -> list[int]:
    """The indices of the measures over which such words stand."""
    return [
        index
        for index, measure in enumerate(score.measures)
        if any(
            heading.match(direction.text.strip())
            for direction in measure.directions
            if direction.kind in ("words", "rehearsal")
        )
    ]


def variation_starts(score: Score, evidence: Evidence) -> list[int]:
    """The index of each one's first measure; none if the piece is no set of variations."""
    starts = headed(score, _HEADING)
    starts = [new for old, new in zip([0, *starts], starts, strict=False) if new - old >= _SHORTEST]
    if len(starts) >= _FEWEST:
        return starts
    notes = evidence.notes
    closes = np.flatnonzero(notes.signed("repeat_end") | notes.signed("double_bar")) + 1
    edges = sorted({after_endings(evidence, close) for close in closes.tolist()})
    # The theme is two strains, or else one.
    return next(filter(None, (_following(evidence, edges, end) for end in edges[1::-1])), [])


def _following(evidence: Evidence, edges: list[int], length: int) -> list[int]:
    """The stretches between double bars with the theme's length, if they follow its harmony."""
    chroma = evidence.prints[HARMONY] - evidence.prints[HARMONY].mean(0)
    theme, starts = chroma[:length], [length]
    for edge in edges:
        if starts[-1] + length - 2 <= edge <= len(chroma) - length + 2:
            starts.append(edge)
    # One in the other mode, or in another metre, keeps the theme's length but not its harmony.
    follows = [
        np.sum(theme * chroma[start : start + length]) > _FOLLOWS_THE_THEME * np.sum(theme**2)
        for start in starts
        if start + length <= len(chroma)
    ]
    needed = max(_FEWEST_UNHEADED, _LEAST_SHARE * len(starts))
    return starts if length >= _SHORTEST and sum(follows) >= needed else []
