"""Which sections are alike, and a first guess at how each one feels."""

from itertools import pairwise

import numpy as np

from structure.audio.cues import likeness_frames
from structure.audio.features import FINE, FRAMES_A_SECOND, Features
from xunpu.inference import Array

_ALIKE = 0.36
_POINTS, _SLIP = 48, 4  # to which a section is stretched, and by how many it may be shifted
# How much each degree is used in major and in minor, as the tonic triad, the scale, and the rest.
_MODES = np.array(
    [[3, 0, 1, 0, 2.5, 1, 0, 2.5, 0, 1, 0, 1], [3, 0, 1, 2.5, 0, 1, 0, 2.5, 1, 0, 1, 0]]
)
_LOUD_PERCENTILE = 70
# The rate is of attacks a second.
_RATE_SAY, _USUAL_RATE, _BRIGHTNESS_SAY, _USUAL_DARKNESS = 0.3, 3, 1.2, 0.3
_MODE_SAY, _AROUSAL_SAY = 0.25, 0.25  # in the valence


def letters_of(features: Features, edges: list[int]) -> list[str]:
    frames = likeness_frames(features)
    shapes = np.array(
        [frames[np.linspace(a, b - 1, _POINTS).astype(int)] for a, b in pairwise(edges)]
    )
    flat = shapes.reshape(len(shapes), -1)
    shifted = (np.roll(shapes, shift, 1).reshape(flat.shape) for shift in range(-_SLIP, _SLIP + 1))
    alike = np.max([flat @ other.T for other in shifted], 0) / _POINTS
    numbers: list[int] = []
    for index, row in enumerate(alike):
        is_known = index and row[:index].max() > _ALIKE
        numbers.append(numbers[row[:index].argmax()] if is_known else max(numbers, default=-1) + 1)
    return [chr(ord("A") + n % 26) + (str(n // 26 + 1) if n >= 26 else "") for n in numbers]


def _brightness(bands: Array) -> float:
    return float(np.average(np.linspace(-1, 1, bands.shape[1]), weights=bands.mean(0) + 1e-9))


def feeling_of(features: Features, first: int, last: int) -> tuple[float, float]:
    """Valence and arousal, from -1 to 1, by rules of thumb that no listener's ratings have tested.

    Loud, bright and busy is aroused; major, and a little of the same, is positive.
    """
    attacks = features.attacks[first * FINE : last * FINE]
    is_peak = (attacks[1:-1] > attacks[:-2]) & (attacks[1:-1] >= attacks[2:])
    rate = (
        np.sum(is_peak & (attacks[1:-1] > 2 * features.attacks.mean()))
        * FRAMES_A_SECOND
        / (last - first)
    )
    loudness = np.percentile(features.level[first:last], _LOUD_PERCENTILE) / 12
    arousal = (
        _RATE_SAY * (rate - _USUAL_RATE)
        + _BRIGHTNESS_SAY * (_brightness(features.bands[first:last]) + _USUAL_DARKNESS)
        + loudness
    )
    chroma = features.chroma[first:last].mean(0)
    chroma = (chroma - chroma.mean()) / (chroma.std() + 1e-6)
    major, minor = (max(np.roll(mode, key) @ chroma for key in range(12)) for mode in _MODES)
    valence = _MODE_SAY * (major - minor) + _AROUSAL_SAY * arousal
    return round(float(np.tanh(valence)), 2), round(float(np.tanh(arousal)), 2)
