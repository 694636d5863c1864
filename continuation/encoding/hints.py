"""What a model is shown for one choice, beside its Transformer's state.

A small network is slow to learn arithmetic. So values that the music points at (the last pitch,
the chord's root, what the source bar did here) are worked out for it, and it learns only how
much to favour the values at each distance from them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xunpu.inference import Array

ABSENT = -1


@dataclass(frozen=True)
class HeadInputs:
    """Every array has one whole number for each of the choices that are made side by side."""

    size: int  # the values to choose from
    clues: Sequence[tuple[Array, int]]  # each with the number of values that it takes
    near: Sequence[tuple[Array, int]]  # a value or ABSENT, and how far around it matters
    classes: Sequence[Array] = ()  # a value or ABSENT, from which distances count modulo 12

    def inputs(self) -> dict[str, Array]:
        return {
            "clues": np.array([clue for clue, _ in self.clues], np.int64).T,
            "targets": np.array([*(t for t, _ in self.near), *self.classes], np.int64).T,
        }


def if_present(values: Array) -> Array:
    """For pitches and lengths, where 0 means none."""
    return np.where(values > 0, values, ABSENT)


def degree(pitches: Array, tonic: Array) -> tuple[Array, int]:
    return np.where(pitches > 0, 1 + (pitches - tonic) % 12, 0), 13


def leap(pitches: Array, origins: Array, widest: int = 12) -> tuple[Array, int]:
    moves = np.minimum(np.maximum(pitches - origins, -widest), widest)
    return np.where((pitches > 0) & (origins > 0), 1 + widest + moves, 0), 2 * widest + 2


def flags(*conditions: Array) -> tuple[Array, int]:
    bits = sum(condition * (1 << bit) for bit, condition in enumerate(conditions))
    return np.asarray(bits), 1 << len(conditions)
