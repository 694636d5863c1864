"""The grid on which a part is played and judged, and what the scorer knows of each step."""

from fractions import Fraction

import numpy as np

from continuation.live.listening.features import FRAMES_A_SECOND
from continuation.live.sounds import PROGRAMS
from xunpu.inference import Array

STEPS = np.array([0, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4])  # within a beat
REGISTERS = 3
_PLACES = 4  # beats of a bar that are told apart
SCORER_INPUTS = len(PROGRAMS) + _PLACES + len(STEPS) + 2 + REGISTERS * (len(STEPS) + 2) + 2
_KICKS, _SNARES = (35, 36), (37, 38, 39, 40, 41, 43, 45, 47, 48, 50)


def register_of(part: str, midi: int) -> int:
    """Kick, snare and cymbals; or low, middle and high. A bass has one register."""
    if part == "drums":
        return 0 if midi in _KICKS else 1 if midi in _SNARES else 2
    return 0 if part == "bass" else (midi >= 55) + (midi >= 67)


def nearest_steps(beats: Array) -> Array:
    """For places counted in beats, the steps counted from beat 0."""
    within = np.abs((beats % 1)[:, None] - np.append(STEPS, 1)).argmin(1)
    return np.floor(beats).astype(int) * len(STEPS) + within


def beats_of(step: int) -> Fraction:
    whole, within = divmod(step, len(STEPS))
    return whole + Fraction(STEPS[within]).limit_denominator(12)


def accents_on_steps(accents: Array, start: float, period: float) -> Array:
    """(steps, registers) in one beat, whose `start` is in seconds from the first frame."""
    frames = np.rint((start + period * STEPS) * FRAMES_A_SECOND).astype(int)
    return accents[(frames[:, None] + (0, 1)).clip(0, len(accents) - 1)].max(1).clip(0, 3)


def scorer_inputs(
    part: str, place: int, bar_length: int, period: float, heard: Array, played: Array | None
) -> Array:
    """(steps, inputs) for the beat at `place` in a bar that has not yet sounded.

    `heard` holds the band's accents at that place in earlier bars, and `played` our own strokes
    there in the last bar, both as (steps, registers).
    """
    shared = [
        *(part == name for name in PROGRAMS),
        *(min(place, _PLACES - 1) == index for index in range(_PLACES)),
        *(bar_length == 3, np.log2(period / 0.5), played is None, heard.mean()),
        *heard.ravel(),
    ]
    own = np.zeros_like(heard) if played is None else played
    columns = [np.tile(shared, (len(STEPS), 1)), np.eye(len(STEPS)), heard, own]
    return np.hstack(columns).astype(np.float32)
