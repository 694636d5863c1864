"""What the listening networks are given, the same in training as in play."""

import numpy as np

from xunpu.audio.recording import RATE, Spectra, mel_bands, semitone_bands
from xunpu.inference import Array

FRAMES_A_SECOND = 50
BANDS = 48
CHORD_STRIDE = 5  # frames to one of the chord listener's
BEAT_CONTEXT, CHORD_CONTEXT = 400, 80  # eight seconds, in each listener's own frames
BEAT_DELAY, CHORD_DELAY = 4, 3  # each answer is about the frame so many earlier
CHORD_AHEAD = 12  # the chord listener also guesses at the frame so many later
TEMPOS = np.geomspace(56, 224, 29)  # the beat listener's classes, in beats a minute
_LAGS = np.arange(8, 108)
BEAT_INPUTS = 2 * BANDS + 2 * len(_LAGS)
_SHORT, _LONG = 640, 4096  # samples
_REGISTERS = (0, 7, 30)  # the first bands of the bass, the middle and the top


class Ear:
    def __init__(self) -> None:
        hop = RATE // FRAMES_A_SECOND
        self._short, self._long = Spectra(_SHORT, hop), Spectra(_LONG, hop * CHORD_STRIDE)

    def hear(self, samples: Array) -> tuple[Array, Array]:
        """The new frames: short ones in mel bands, and long ones in semitones."""
        return (
            self._short(samples) @ mel_bands(_SHORT, BANDS),
            self._long(samples) @ semitone_bands(_LONG),
        )


def _levels(bands: Array, evening: float) -> Array:
    """Logarithmic, and against the stretch's own loudness; `evening` also flattens its tone."""
    overall = bands.mean() + 1e-7
    return np.log1p(3 * bands / (overall * (bands.mean(0) / overall + 0.02) ** evening))


def _rises(levels: Array) -> Array:
    return np.maximum(np.diff(levels, axis=0, prepend=levels[:1]), 0)


def accents(bands: Array) -> Array:
    """(frames, 3): how sharply each register grows, where 1 is a usual attack."""
    rises = np.add.reduceat(_rises(_levels(bands, 0.7)), _REGISTERS, axis=1)
    return rises / (np.percentile(rises, 95, axis=0) + 1e-3)


def beat_inputs(bands: Array) -> Array:
    """Levels, their rises, and how the rises so far have recurred at each lag."""
    levels = _levels(bands, 0.7)
    rises = _rises(levels)
    pulses = np.stack([rises[:, : _REGISTERS[2] // 2].mean(1), rises.mean(1)], 1)
    pulses -= pulses.mean(0)
    earlier = np.pad(pulses, ((_LAGS[-1], 0), (0, 0)))[
        np.arange(len(pulses))[:, None] + _LAGS[-1] - _LAGS
    ]
    recurrence = np.cumsum(earlier * pulses[:, None], 0) / (np.cumsum(pulses**2, 0)[:, None] + 0.05)
    return np.hstack([levels - 1, 3 * rises, 2 * recurrence.reshape(len(pulses), -1)])


def chord_inputs(semitones: Array) -> Array:
    """Each semitone's level, less that of its neighbourhood, which drums raise."""
    levels = _levels(semitones, 0.0)
    totals = np.cumsum(np.pad(levels, ((0, 0), (5, 4)), "edge"), 1)
    return levels - 0.75 * (totals[:, 9:] - totals[:, :-9]) / 9
