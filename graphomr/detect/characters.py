"""The characters in what a line reader says of each narrow slice of a line."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from xunpu.inference import Array


class Character(NamedTuple):
    text: str
    x: float  # in the picture that was read
    chance: float
    gap_chance: float = 0.0  # that a space went before it, though none was read


def with_margin(ink: Array, height: int) -> Array:
    """A line that is cut close, with paper around it, and scaled to a reader's height."""
    padded = np.pad(ink, _margin(ink))
    size = max(16, round(padded.shape[1] * height / len(padded))), height
    return cv2.resize(padded, size, interpolation=cv2.INTER_CUBIC)


def _margin(ink: Array) -> int:
    return 2 + len(ink) // 4


def characters_in(
    ink: Array, chances: Array, best: Array, alphabet: Sequence[str]
) -> list[Character]:
    """`best` has each slice's letter. The alphabet starts with nothing, and ends with the space."""
    step = (ink.shape[1] + 2 * _margin(ink)) / len(best)
    slices = np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0)).tolist()
    return [
        Character(
            alphabet[best[at]],
            (at + 0.5) * step - _margin(ink),
            float(chances[at, best[at]]),
            float(chances[before + 1 : at + 1, -1].max(initial=0)),
        )
        for before, at in pairwise([-1, *slices])
    ]
