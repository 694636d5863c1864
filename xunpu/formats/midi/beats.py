"""Finding the beats and bars of music that was played without a click."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from xunpu.formats.hints import Hints
from xunpu.models import Array
from xunpu.score import Metre

_FRAME = 0.01  # seconds
_USUAL_BEAT = 0.6  # seconds
_STEADINESS = 45.0  # what a change of pace costs, against the weight of the notes on the beat


@dataclass(frozen=True)
class Pulse:
    seconds: Array  # of each beat; the first is a downbeat, perhaps before the music starts
    metre: Metre

    def quarters(self, seconds: Array) -> Array:
        beat = float(self.metre.quarters / len(self.metre.beats))
        return np.interp(seconds, self.seconds, np.arange(len(self.seconds)) * beat)


def fits_grid(onsets: Array) -> bool:
    """Whether onsets, in quarters, lie near sixteenths or triplets far oftener than by chance."""
    onsets = np.unique(onsets)

    def share_near(division: int, tolerance: float) -> float:
        return float(np.mean(np.abs(onsets - np.rint(onsets * division) / division) < tolerance))

    chance_and_share = [
        (0.24, share_near(24, 0.005)),
        (0.4, share_near(4, 0.05)),
        (0.36, share_near(3, 0.06)),
    ]
    return any(share > chance + 0.5 * (1 - chance) for chance, share in chance_and_share)


def find_pulse(
    onsets: Array, ends: Array, pitches: Array, velocities: Array, hints: Hints
) -> Pulse:
    """All times are in seconds. Long, low and loud notes speak for a beat."""
    weights = np.sqrt(np.clip(ends - onsets, 0.05, 1.5)) * (0.5 + velocities / 127)
    weights *= 1 + np.clip((60 - pitches) / 16, 0, 1)
    frames = np.rint((onsets - onsets.min()) / _FRAME).astype(int)
    accent = np.bincount(frames, weights, frames.max() + 12)
    accent = np.convolve(accent, np.exp(-0.5 * (np.arange(-5, 6) / 2) ** 2), "same")
    accent = accent / (accent.std() + 1e-9)
    if hints.tempo:
        metre = hints.metre or Metre(4, 4)
        period = 60 / hints.tempo * float(metre.quarters / len(metre.beats)) / _FRAME
    else:
        period = _beat_period(accent)
    beats = _track(accent, period)
    seconds = onsets.min() + beats * _FRAME
    metre, phase = _bars(accent[beats], _divides_in_three(onsets, seconds), hints)
    step, count = period * _FRAME, len(metre.beats)
    needed = int(np.ceil((seconds[0] - onsets.min()) / step - 0.15))
    before = needed + (-phase - needed) % count
    after = int((ends.max() - seconds[-1]) / step) + 2
    lead = seconds[0] + step * np.arange(-before, 0)
    return Pulse(np.concatenate([lead, seconds, seconds[-1] + step * np.arange(1, after)]), metre)


def _beat_period(accent: Array) -> float:
    lags = np.arange(28, 150)
    padded = np.concatenate([accent - accent.mean(), np.zeros(4 * lags[-1])])
    likeness = np.fft.irfft(np.abs(np.fft.rfft(padded)) ** 2, len(padded))
    support = likeness[lags] + 0.5 * likeness[2 * lags] + 0.25 * likeness[lags // 2]
    preference = np.exp(-0.5 * (np.log2(lags * _FRAME / _USUAL_BEAT) / 0.8) ** 2)
    return float(lags[np.argmax((support - support.min()) * preference)])


def _track(accent: Array, period: float) -> Array:
    """The frames of the best path of beats, by dynamic programming (Ellis, 2007)."""
    gaps = np.arange(max(1, round(period * 0.6)), round(period * 1.7) + 1)
    penalty = _STEADINESS * np.log(gaps / period) ** 2
    total = np.concatenate([np.zeros(gaps[-1]), accent])
    previous = np.zeros(len(accent), int)
    for frame in range(len(accent)):
        options = total[frame + gaps[-1] - gaps] - penalty
        total[frame + gaps[-1]] += options.max()
        previous[frame] = frame - gaps[options.argmax()]
    tail = total[-min(len(accent), round(period)) :]
    beats = [len(accent) - len(tail) + int(tail.argmax())]
    while previous[beats[-1]] >= 0:
        beats.append(previous[beats[-1]])
    return np.array(beats[::-1])


def _divides_in_three(onsets: Array, beats: Array) -> bool:
    phase = np.interp(onsets, beats, np.arange(len(beats))) % 1
    thirds = np.sum(np.abs(np.abs(phase - 0.5) - 1 / 6) < 0.05)
    return bool(thirds > 4 + 3 * np.sum(np.abs(phase - 0.5) < 0.06))


def _bars(accents: Array, is_compound: bool, hints: Hints) -> tuple[Metre, int]:
    """The metre, and which of the first beats is a downbeat."""
    simple, compound = [Metre(4, 4), Metre(3, 4)], [Metre(6, 8), Metre(9, 8)]
    metres = [hints.metre] if hints.metre else compound if is_compound else simple

    def stress(metre: Metre, phase: int) -> float:
        on = accents[phase :: len(metre.beats)]
        return float(on.mean() - accents.mean()) + 0.15 * (phase == 0) if len(on) else -np.inf

    options = [(metre, phase) for metre in metres for phase in range(len(metre.beats))]
    metre, phase = max(options, key=lambda option: stress(*option))
    if hints.pickup is not None:
        phase = int(hints.pickup / Fraction(metre.quarters, len(metre.beats)))
    return metre, phase
