"""What speaks for a boundary at the start of each frame."""

import numpy as np

from structure.audio.features import FINE, FRAMES_A_SECOND, Features
from structure.audio.singing import singing
from xunpu.inference import Array, standardised

_BREATH = -15  # decibels
_COARSE = 2  # frames that are pooled in looking for repetition
_LAGS = 5, 150  # seconds
_SIDES = (2, 4, 8)  # seconds on each side that are compared
_LONGER_SIDES_SAY = 0.25
_RHYTHM_LAGS = 50  # fine frames
_DEEPEST = 25  # decibels; any quieter is just silence
_LONGEST_BREATH = 25  # frames
_ANY_ENTRY = 0.3  # what a line's start counts even without a pause before it
_TIMBRE_SAY = 0.6  # against the pitch classes'
_UNLIKE = 0.15  # lower likenesses are all the same
_BELOW_THE_LEVEL = -25  # decibels, under which all is equally quiet
_REPEAT_SECONDS = 5  # that are compared on each side


def _sides(values: Array, reach: int) -> tuple[Array, Array]:
    """The means over `reach` frames before and after each frame's start."""
    padded = np.pad(values, [(reach, reach)] + [(0, 0)] * (values.ndim - 1), "symmetric")
    totals = np.cumsum(padded, 0, dtype=float)
    means = (totals[reach:] - totals[:-reach]) / reach
    means = np.concatenate([totals[reach - 1 : reach] / reach, means])
    return means[: len(values)], means[reach : reach + len(values)]


def _change(values: Array) -> Array:
    """How unlike the two sides are, near and further off, in deviations from the usual."""
    values, total = values.reshape(len(values), -1), np.zeros(len(values))
    for seconds in _SIDES:
        before, after = _sides(values, seconds * FRAMES_A_SECOND)
        total += np.linalg.norm(after - before, axis=1) * seconds**_LONGER_SIDES_SAY
    return standardised(total)


def _rhythm(attacks: Array) -> Array:
    """For each frame, its attacks times those that came some lags before."""
    pulses = np.convolve(attacks - attacks.mean(), np.ones(3, np.float32), "same")
    products = [
        (pulses * np.roll(pulses, lag)).reshape(-1, FINE).mean(1)
        for lag in range(0, _RHYTHM_LAGS, 2)
    ]
    return np.stack(products, 1)


def _breaths(level: Array) -> Array:
    """Where the voice comes back after a gap, by the gap's length and depth."""
    found = np.zeros(len(level))
    edges = np.flatnonzero(np.diff(np.pad(level < _BREATH, 1))).reshape(-1, 2)
    for start, end in edges[edges[:, 1] < len(level)]:
        size = np.minimum(_BREATH + 5 - level[start:end], _DEEPEST).sum() / _DEEPEST
        found[max(end - 1, start)] = np.log1p(min(size, _LONGEST_BREATH))
    return found


def _entries(features: Features) -> Array:
    """Where singing comes in after a while without."""
    sung, opens = singing(features)
    before, after = _sides(sung, 2 * FRAMES_A_SECOND)
    return standardised(opens * (_ANY_ENTRY + np.maximum(after - before, 0)))


def likeness_frames(features: Features) -> Array:
    """Vectors of length 1, whose products say how alike two frames sound."""
    parts = [standardised(features.chroma), _TIMBRE_SAY * standardised(features.timbre)]
    frames = np.hstack([np.add(*_sides(part, 2)) for part in parts]).astype(np.float32)
    return frames / (np.linalg.norm(frames, axis=1, keepdims=True) + 1e-6)


def _repetitions(features: Features) -> Array:
    """Where a stretch begins or ends that is heard again, or was heard before."""
    frames, rate = likeness_frames(features)[::_COARSE], FRAMES_A_SECOND // _COARSE
    found, span = np.zeros(len(frames)), _REPEAT_SECONDS * rate
    for lag in range(_LAGS[0] * rate, min(_LAGS[1] * rate, len(frames) - 4 * rate)):
        alike = np.pad(np.einsum("ij,ij->i", frames[lag:], frames[:-lag]), (span, 0))
        before, after = (np.maximum(side[span:], _UNLIKE) ** 2 for side in _sides(alike, span))
        edge = (after - before) ** 2
        found[lag:] += edge
        found[:-lag] += edge
    return standardised(
        np.interp(np.arange(len(features.level)) / _COARSE, np.arange(len(found)), np.sqrt(found))
    )


def cues_of(features: Features) -> dict[str, Array]:
    return {
        "energy": _change(np.maximum(features.level, _BELOW_THE_LEVEL)),
        "spectrum": _change(features.bands),
        "timbre": _change(standardised(features.timbre)),
        "rhythm": _change(_rhythm(features.attacks)),
        "pitch": _change(features.semitones),
        "harmony": _change(standardised(features.chroma)),
        "entry": _entries(features),
        "breath": _breaths(features.level),
        "repetition": _repetitions(features),
    }
