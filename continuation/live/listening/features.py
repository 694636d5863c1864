"""What the listening network is given, the same in training as in play.

Short frames show attacks. The network thinks in steps of five of them, and each step has one
long frame, which shows pitches. No input depends on sound that comes after it.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from xunpu.audio.recording import RATE, SEMITONES, Spectra, mel_bands, semitone_bands
from xunpu.inference import Array

FRAMES_A_SECOND, STEPS_A_SECOND = 50, 10
FRAMES_A_STEP = FRAMES_A_SECOND // STEPS_A_SECOND
CONTEXT = 120  # steps
BANDS = 56
_SHORT, _LONG = 640, 4096  # samples
_LAGS = np.arange(7, 168)  # frames
_PULSES = np.geomspace(0.9, 7.2, 37)  # hertz: beats, and their halves and quarters
_PULSE_FRAMES, _PULSE_CYCLES = 250, 4  # the most that a resonator recalls, and its decay
_LOW_BANDS = 16  # up to about 500 Hz
_REGISTERS = (0, 8, 35)  # the first bands of the bass, the middle and the top
_EVENING, _QUIETEST_BAND, _COMPRESSION = 0.7, 0.02, 3  # see `_levels`
FRAME_INPUTS = 2 * BANDS
STEP_INPUTS = 2 * SEMITONES + 2 * len(_LAGS) + 4 * len(_PULSES)
_STRONGEST = 0.6  # or the first attack after silence would outweigh all others
_NEIGHBOURS_SAY = 0.75
_USUAL_ATTACK = 95  # a percentile


class Spectrograms:
    def __init__(self) -> None:
        self._short = Spectra(_SHORT, RATE // FRAMES_A_SECOND)
        self._long = Spectra(_LONG, RATE // STEPS_A_SECOND)

    def __call__(self, samples: Array) -> tuple[Array, Array]:
        """The new frames: short ones in mel bands, and long ones in semitones."""
        return (
            self._short(samples) @ mel_bands(_SHORT, BANDS),
            self._long(samples) @ semitone_bands(_LONG),
        )


def inputs_of(bands: Array, semitones: Array) -> dict[str, Array]:
    """For each frame, levels and their rises. For each step, pitches and what recurs."""
    levels = _levels(bands, _EVENING)
    rises = _rises(levels)
    attacks = np.stack([rises[:, :_LOW_BANDS].mean(1), rises.mean(1)])
    attacks -= _running_mean(attacks.T).T
    pitches = _peaks(_levels(semitones, 0.0))
    steps = [pitches, 1.5 * _rises(pitches), _recurrence(attacks), _resonance(attacks)]
    return {"frames": np.hstack([levels - 1, 3 * rises]), "steps": np.hstack(steps)}


def growth(bands: Array) -> Array:
    """(frames, 3): how sharply each register grows."""
    return np.add.reduceat(_rises(_levels(bands, _EVENING)), _REGISTERS, axis=1)


def accents(grown: Array) -> Array:
    """The `growth` of some frames, on a scale where 1 is a usual attack among them."""
    return grown / (np.percentile(grown, _USUAL_ATTACK, axis=0) + 1e-3)


def _running_mean(values: Array) -> Array:
    return np.cumsum(values, 0) / np.arange(1, len(values) + 1, dtype=np.float32)[:, None]


def _levels(bands: Array, evening: float) -> Array:
    """Logarithmic, and against the loudness so far; `evening` also flattens the tone."""
    usual = _running_mean(bands)
    overall = usual.mean(1, keepdims=True) + 1e-7
    tone = np.exp(evening * np.log(usual / overall + _QUIETEST_BAND))  # faster than a power
    return np.log1p(_COMPRESSION * bands / (overall * tone))


def _rises(levels: Array) -> Array:
    return np.maximum(np.diff(levels, axis=0, prepend=levels[:1]), 0)


def _peaks(levels: Array) -> Array:
    """Each semitone's level, less that of its neighbourhood, which drums raise."""
    totals = np.cumsum(np.pad(levels, ((0, 0), (5, 4)), "edge"), 1)
    return levels - _NEIGHBOURS_SAY * (totals[:, 9:] - totals[:, :-9]) / 9


def _recurrence(attacks: Array) -> Array:
    """(steps, lags of each row): the autocorrelation so far."""
    attacks = np.minimum(attacks, _STRONGEST)
    padded = np.pad(attacks, ((0, 0), (_LAGS[-1], 0)))
    earlier = sliding_window_view(padded, len(_LAGS), axis=1)[:, : attacks.shape[1]]
    by_step = attacks.reshape(len(attacks), -1, FRAMES_A_STEP)
    products = np.einsum("rsf,rsfl->srl", by_step, earlier.reshape(*by_step.shape, -1))
    power = np.cumsum((by_step**2).sum(2).T, 0)[..., None]
    return (2 * np.cumsum(products, 0) / (power + 0.05)).reshape(len(products), -1)


@cache
def _resonators() -> Array:
    cycles = np.arange(_PULSE_FRAMES)[::-1, None] / FRAMES_A_SECOND * _PULSES
    decay = np.exp(-cycles / _PULSE_CYCLES)
    waves = np.exp(2j * np.pi * cycles) * decay / np.linalg.norm(decay, axis=0)
    return np.hstack([waves.real, waves.imag]).astype(np.float32)


def _resonance(attacks: Array) -> Array:
    """(steps, two for each pulse of each row): how strong each pulse is now, and its phase."""
    padded = np.pad(np.minimum(attacks, _STRONGEST), ((0, 0), (_PULSE_FRAMES - FRAMES_A_STEP, 0)))
    recent = sliding_window_view(padded, _PULSE_FRAMES, axis=1)[:, ::FRAMES_A_STEP]
    ringing = np.ascontiguousarray(recent) @ _resonators()
    ringing /= np.sqrt((ringing**2).mean(2, keepdims=True)) + 0.01
    return np.hstack(list(0.7 * ringing))
