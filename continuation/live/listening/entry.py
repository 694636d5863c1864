"""Where the player starts: the first sound, or the end of a bar that is counted in."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from continuation.live.listening.features import FRAMES_A_SECOND
from continuation.live.listening.hearing import Heard
from xunpu.inference import Array

_OF_THE_STRONGEST, _OVER_THE_USUAL = 0.15, 4.0  # what an attack must reach
_SOFTEST, _OVER_THE_SILENCE = 0.3, 2.0  # a soft one: times that, and times the level before it
_APART = 4  # frames on each side that hold no stronger attack
_LATE = 0.03  # seconds from an attack to the end of the frame that shows it best
_COUNTED_PERIODS = 0.23, 1.5  # the shortest and the longest, in seconds
_UNEVEN = 0.2  # of a period, by which a counted beat may miss its time


def attack_times(heard: Heard, since: float, *, soft_ones: bool = False) -> Array:
    """Of the sounds that stand out; with `soft_ones`, also of those that only break a silence."""
    bands = np.pad(heard.bands, ((3, 0), (0, 0)))
    strengths = np.maximum(bands[3:] - np.maximum(bands[1:-2], bands[:-3]), 0).sum(1)
    times = heard.now - _LATE - np.arange(len(strengths))[::-1] / FRAMES_A_SECOND
    if heard.now * FRAMES_A_SECOND > len(strengths):
        strengths[:3] = 0  # the window's edge is no attack
    strengths[times < since - _LATE] = 0
    around = sliding_window_view(np.pad(strengths, _APART), 2 * _APART + 1).max(1)
    least = max(_OF_THE_STRONGEST * strengths.max(), _OVER_THE_USUAL * np.median(strengths), 1e-4)
    if soft_ones:
        out_of_silence = _OVER_THE_SILENCE * bands[:-3].sum(1)
        least = np.clip(out_of_silence, _SOFTEST * least, least)
    return np.asarray(times[(strengths == around) & (strengths > least)])


def counted_in(attacks: Array, count: int, tempo: float | None) -> tuple[float, float] | None:
    """Beat one and the period, as soon as two of `count` counted beats have been heard."""
    shortest, longest = _COUNTED_PERIODS
    for index, first in enumerate(attacks):
        later = attacks[index:] - first
        if not len(gaps := later[(later > shortest) & (later < longest)]):
            continue
        period = 60 / tempo if tempo else gaps[0]
        numbers, times = [0], [0.0]
        for time in later[1:]:
            number = round(time / period)
            if numbers[-1] < number < count and abs(time / period - number) < _UNEVEN:
                numbers.append(number)
                times.append(time)
                period = period if tempo else np.polyfit(numbers, times, 1)[0]
        start = first + np.mean(np.array(times) - period * np.array(numbers))
        return float(start + count * period), float(period)
    return None
