"""Finding the beats and bars of music that was played without a click."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np

from xunpu.errors import InputError
from xunpu.inference import Array, load_network, sigmoid
from xunpu.score import Metre
from xunpu.score.hints import Hints

WEIGHTS = Path(__file__).parent / "weights"
FRAME, FEATURES = 0.025, 16  # seconds, and the numbers that describe each frame
_PERIODS = np.arange(9, 90)  # frames to a beat
_STEADINESS = 40.0  # what a change of pace costs, against the evidence for the beats
_SMALL_BENDS, _WORST_BEND = 0.08, 0.35  # so that a waver is not free, and a new tempo is possible
_EAGERNESS = 0.4  # added to each beat's log-odds, since the network is unsure of silent ones
_USUAL_BEAT, _SLOWEST_BEAT = 0.65, 1.55  # seconds; a slower pulse is counted in its parts
_HABIT, _SURE = 1.5, 40.0  # how firmly a usual tempo is kept to, and a known one
_SLIP = 6.0  # the cost of a bar in which a beat was gained or lost
_LONGEST = 4 * 3600  # seconds
_SHORTEST_HELD, _LONGEST_HELD = 0.03, 3  # seconds
_HARMONY_REACHES = (8, 18, 40, 80)  # frames
_SURELY_NO_BEAT = -4  # in log-odds: a beat may fall in a rest
_LEAST_STRESSED, _LEAST_UNSTRESSED = 0.01, 0.03  # chances
_EARLY = 0.15  # of a beat, by which the first note may come before it
_NEAR_A_THIRD = 0.05  # of a beat
_NEAR_A_HALF = 0.06


@dataclass(frozen=True)
class Pulse:
    seconds: Array  # of each beat; the first is a downbeat, perhaps before the music starts
    metre: Metre

    def quarters(self, seconds: Array) -> Array:
        beat = float(self.metre.quarters / len(self.metre.beats))
        return np.interp(seconds, self.seconds, np.arange(len(self.seconds)) * beat)


def frames_of(onsets: Array, ends: Array, pitches: Array, velocities: Array, count: int) -> Array:
    """What the network hears: (count, FEATURES). Times are in seconds, and onsets not negative."""
    at, held = (
        np.minimum(np.rint(onsets / FRAME).astype(int), count - 1),
        np.clip(ends - onsets, _SHORTEST_HELD, _LONGEST_HELD),
    )
    frames, chroma, bass = np.zeros((count, FEATURES)), np.zeros((count, 12)), np.zeros(count)
    if not len(at):
        return frames
    loudness = (velocities - velocities.mean()) / 20
    band = np.clip((pitches - pitches.mean() + 24) // 12, 0, 3).astype(int)
    for first, values in (0, np.ones(len(at))), (4, np.log(held / _SHORTEST_HELD) / 2):
        np.maximum.at(frames, (at, first + band), values)
    np.maximum.at(frames[:, 8], at, np.maximum(loudness + 2, 0) / 2)
    np.maximum.at(bass, at, (110 - pitches) / 40)
    np.add.at(chroma, (at, pitches.astype(int) % 12), np.sqrt(held))
    released = np.bincount(np.minimum(ends / FRAME, count).astype(int), minlength=count + 1)[:count]
    frames[:, 9:12] = np.column_stack(
        [bass, np.log1p(np.bincount(at, minlength=count)), np.log1p(released)]
    )
    # How much the harmony changes here, over shorter and longer stretches.
    totals, steps = (
        np.cumsum(np.vstack([np.zeros(12), chroma]), 0),
        np.maximum(np.arange(count) - 1, 0),
    )
    for column, reach in enumerate(_HARMONY_REACHES, 12):
        before = totals[steps] - totals[np.maximum(steps - reach, 0)]
        after = totals[np.minimum(steps + reach, count)] - totals[steps]
        sizes = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1) + 1e-3
        frames[:, column] = 2 * (1 - (before * after).sum(1) / sizes) * (bass > 0)
    return frames


def find_pulse(
    onsets: Array, ends: Array, pitches: Array, velocities: Array, hints: Hints
) -> Pulse:
    """All times are in seconds."""
    if np.ptp(onsets) > _LONGEST:
        raise InputError(f"the playing lasts more than {_LONGEST // 3600} hours")
    origin = onsets.min() - 2 * FRAME
    count = int((onsets.max() - origin) / FRAME) + 3
    frames = frames_of(onsets - origin, ends - origin, pitches, velocities, count)
    odds = load_network(WEIGHTS / "beats.onnx")(frames=frames.astype(np.float32))["odds"]

    def tracked(period: float, insistence: float) -> tuple[Array, Array]:
        habit = insistence * np.log(_PERIODS * FRAME / period) ** 2
        beats = _track(np.maximum(odds[:, 0], _SURELY_NO_BEAT) + _EAGERNESS, habit)
        return beats, _on_the_notes(origin + beats * FRAME, np.sort(onsets))

    if hints.tempo:
        metre = hints.metre or Metre(4, 4)
        beats, seconds = tracked(60 / hints.tempo * float(metre.quarters / len(metre.beats)), _SURE)
    else:
        beats, seconds = tracked(_USUAL_BEAT, _HABIT)
        if (period := np.ptp(seconds) / max(len(seconds) - 1, 1)) > _SLOWEST_BEAT:
            beats, seconds = tracked(
                period / (3 if _divides_in_three(onsets, seconds) else 2), _SURE
            )
    # The odds of a downbeat, given that there is a beat.
    beat, downbeat = sigmoid(odds[beats]).T
    stress = np.log(
        (downbeat + _LEAST_STRESSED) / (np.maximum(beat - downbeat, 0) + _LEAST_UNSTRESSED)
    )
    metre, firsts = _bars(stress, _divides_in_three(onsets, seconds), hints)
    step, size = float(np.median(np.diff(seconds))) if len(seconds) > 1 else 0.5, len(metre.beats)
    # A bar that gained or lost a beat is spread over the usual number.
    even = [np.linspace(first, last, size, endpoint=False) for first, last in pairwise(firsts)]
    places = np.concatenate([np.arange(firsts[0]), *even, np.arange(firsts[-1], len(seconds))])
    seconds = np.interp(places.astype(float), np.arange(len(seconds)), seconds)
    needed = max(0, int(np.ceil((seconds[0] - onsets.min()) / step - _EARLY)))
    lead = seconds[0] + step * np.arange(-needed - (-firsts[0] - needed) % size, 0)
    tail = seconds[-1] + step * np.arange(1, int((ends.max() - seconds[-1]) / step) + 2)
    return Pulse(np.concatenate([lead, seconds, tail]), metre)


def _track(gains: Array, habit: Array) -> Array:
    """The frames of the best path of beats, whose state is a beat and the period that led to it."""
    bends = np.abs(np.log(_PERIODS[:, None] / _PERIODS))
    unsteadiness = np.minimum(bends**2 + _SMALL_BENDS * bends, _WORST_BEND)
    costs = (_STEADINESS * unsteadiness + habit[:, None]).astype(np.float32)
    longest, shortest = _PERIODS[-1], _PERIODS[0]
    totals = np.zeros((longest + len(gains), len(_PERIODS)), np.float32)
    came_by = np.zeros((len(gains), len(_PERIODS)), np.uint8)
    # Frames nearer than the shortest period don't depend on each other.
    for frames in np.split(np.arange(len(gains)), range(shortest, len(gains), shortest)):
        options = totals[longest + frames[:, None] - _PERIODS]  # (frames, period, the one before)
        options -= costs
        came_by[frames] = best = options.argmax(2)
        best_totals = np.take_along_axis(options, best[..., None], 2)[..., 0]
        totals[longest + frames] = best_totals + gains[frames, None]
    # The last beat lies less than its own period before the end.
    back = np.arange(min(longest, len(gains)))[::-1, None]
    closing = np.where(back < _PERIODS, totals[-len(back) :], -np.inf)
    place, period = np.unravel_index(closing.argmax(), closing.shape)
    beats = [len(gains) - len(back) + int(place)]
    while beats[-1] >= _PERIODS[period]:
        beats.append(beats[-1] - _PERIODS[period])
        period = came_by[beats[-2], period]
    return np.array(beats[::-1])


def _on_the_notes(beats: Array, onsets: Array) -> Array:
    nearest = onsets[np.searchsorted((onsets[1:] + onsets[:-1]) / 2, beats)]
    return np.where(np.abs(nearest - beats) < 2 * FRAME, nearest, beats)


def _divides_in_three(onsets: Array, beats: Array) -> bool:
    phase = np.interp(onsets, beats, np.arange(len(beats))) % 1
    thirds = np.sum(np.abs(np.abs(phase - 0.5) - 1 / 6) < _NEAR_A_THIRD)
    return bool(thirds > 4 + 3 * np.sum(np.abs(phase - 0.5) < _NEAR_A_HALF))


def _bars(stress: Array, is_compound: bool, hints: Hints) -> tuple[Metre, list[int]]:
    """The metre, and which beats are downbeats."""
    counts = (6, 9, 12) if is_compound else (4, 3, 2)
    metres = (
        [hints.metre]
        if hints.metre
        else [Metre(count, 8 if is_compound else 4) for count in counts]
    )
    options = []
    for metre in metres:
        size = len(metre.beats)
        upbeat = (
            None if hints.pickup is None else int(hints.pickup / Fraction(metre.quarters, size))
        )
        totals, before = np.full(len(stress), -np.inf), np.full(len(stress), -1)
        for beat, gain in enumerate(stress):
            ways = [
                (totals[beat - n] - _SLIP * (n != size), beat - n)
                for n in (size, size - 1, size + 1)
                if 0 < n <= beat
            ]
            ways += [(0.5 * (not beat), -1)] * (beat < size and upbeat in (None, beat))
            total, before[beat] = max(ways, default=(-np.inf, -1))
            totals[beat] = total + gain
        firsts = [max(len(stress) - size, 0) + int(totals[-size:].argmax())]
        while before[firsts[-1]] >= 0:
            firsts.append(int(before[firsts[-1]]))
        options.append((totals[firsts[0]], metre, firsts[::-1]))
    return max(options, key=lambda option: option[0])[1:]
