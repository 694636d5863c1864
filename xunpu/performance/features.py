"""What the expression network is told of each tone. The divisors bring each column near to 1."""

import numpy as np

from xunpu.inference import Array
from xunpu.performance.timeline import Timeline
from xunpu.score import Tone

FEATURES = 26
SHORT_MARKS = {"staccato", "staccatissimo"}
_MIDDLE_PITCH = 64
_SHORTEST_SECONDS, _SHORTEST_QUARTERS = 0.03, 0.05  # added, so that a grace note has a logarithm
_SILENCE_AFTER = 4  # quarters, that are taken to follow the last attack
# How many tones on each side a value is compared with:
_REGISTER_REACH, _LENGTH_REACH = 30, 20
_MOTIF_REACH, _PHRASE_REACH, _WAIT_REACH = 4, 24, 6  # of the melody
_TEXTURE_REACHES = 6, 60


def features_of(timeline: Timeline) -> Array:
    """(tones, FEATURES). The network sees each tone's neighbours too, and so hears phrases end."""
    tones = _Tones(timeline)
    columns = [
        *_place_in_the_texture(tones),
        *_lengths(tones),
        *_place_in_the_bar(tones, timeline),
        tones.length == 0,
        [bool(SHORT_MARKS & set(tone.marks)) for tone in timeline.tones],
        *_course_of_the_melody(tones),
        _thickening(tones),
    ]
    return np.column_stack(columns).astype(np.float32)


class _Tones:
    """As columns. Times are in quarters."""

    def __init__(self, timeline: Timeline) -> None:
        tones = timeline.tones
        self.onset = np.array([float(tone.onset) for tone in tones])
        self.length = np.array([float(tone.duration) for tone in tones])
        self.pitch = np.array([tone.midi for tone in tones])
        self.is_on_top_staff = np.array([tone.staff == 1 for tone in tones])
        self.is_melody = _melody(tones)
        times, tempos = np.array(timeline.tempos).T
        self.seconds_a_quarter = 60 / tempos[np.searchsorted(times, self.onset, "right") - 1]
        passed = np.searchsorted(timeline.starts, self.onset, "right")
        self.bar = np.minimum(passed, len(timeline.measures)) - 1
        self.bar_length = np.array([float(m.metre.quarters) for m in timeline.measures])[self.bar]
        self.attacks, self.attack, sizes = np.unique(
            self.onset, return_inverse=True, return_counts=True
        )
        self.chord_size = sizes[self.attack]


def _melody(tones: list[Tone]) -> Array:
    """The tones that are the highest sounding when they start."""
    is_melody, top = np.zeros(len(tones), bool), None
    for index in sorted(range(len(tones)), key=lambda i: (float(tones[i].onset), -tones[i].midi)):
        tone = tones[index]
        is_free = top is None or top.end <= tone.onset or top.midi < tone.midi
        if is_free and tone.staff == 1 and tone.duration and not tone.is_drum:
            is_melody[index], top = True, tone
    return is_melody


def moving_mean(values: Array, reach: int) -> Array:
    width = 2 * reach + 1
    return np.convolve(np.pad(values, reach, "symmetric"), np.ones(width), "valid") / width


def _above_the_usual(values: Array, reach: int) -> Array:
    return values - moving_mean(values, reach)


def _place_in_the_texture(tones: _Tones) -> list[Array]:
    lowest, highest = np.full(len(tones.attacks), np.inf), np.zeros(len(tones.attacks))
    np.minimum.at(lowest, tones.attack, tones.pitch)
    np.maximum.at(highest, tones.attack, tones.pitch)
    return [
        tones.is_melody,
        tones.pitch == lowest[tones.attack],
        tones.pitch == highest[tones.attack],
        tones.is_on_top_staff,
        (tones.pitch - _MIDDLE_PITCH) / 16,
        _above_the_usual(tones.pitch, _REGISTER_REACH) / 12,
        np.log(tones.chord_size),
    ]


def _lengths(tones: _Tones) -> list[Array]:
    """Its own, the times since the last attack and until the next, and its bar's."""
    attacks = tones.attacks
    gaps = np.diff(attacks, prepend=attacks[0] - 1, append=attacks[-1] + _SILENCE_AFTER)
    times = tones.length, gaps[:-1][tones.attack], gaps[1:][tones.attack]
    return [
        *(np.log(time * tones.seconds_a_quarter + _SHORTEST_SECONDS) + 1 for time in times),
        _above_the_usual(np.log(tones.length + _SHORTEST_QUARTERS), _LENGTH_REACH),
        np.log(tones.bar_length * tones.seconds_a_quarter),
    ]


def _place_in_the_bar(tones: _Tones, timeline: Timeline) -> list[Array]:
    starts = np.array(timeline.starts)
    place = tones.onset - np.array(timeline.downbeats)[tones.bar]
    beat = tones.bar_length / np.array([len(m.metre.beats) for m in timeline.measures])[tones.bar]
    passed = (tones.onset - starts[tones.bar]) / np.diff(starts)[tones.bar]
    is_on = [np.isclose(place % unit, 0) for unit in (tones.bar_length, beat, beat / 2)]
    return [*is_on, passed, np.sin(np.pi * passed)]


def _course_of_the_melody(tones: _Tones) -> list[Array]:
    """Of its latest note: its height, the steps to and from it, its length, and any rest after."""
    line = np.flatnonzero(tones.is_melody) if tones.is_melody.any() else np.zeros(1, int)
    tune = tones.pitch[line]
    waits = np.diff(tones.onset[line], append=tones.onset[-1] + _SILENCE_AFTER)
    steps = np.clip(np.diff(tune, prepend=tune[0], append=tune[-1]) / 5, -2, 2)
    columns = [
        *(_above_the_usual(tune, reach) / 6 for reach in (_MOTIF_REACH, _PHRASE_REACH)),
        steps[:-1],
        steps[1:],
        _above_the_usual(np.log(waits + _SHORTEST_QUARTERS), _WAIT_REACH),
        waits > tones.length[line] + 0.01,
    ]
    latest = np.maximum(np.searchsorted(tones.onset[line], tones.onset, "right") - 1, 0)
    return [column[latest] for column in columns]


def _thickening(tones: _Tones) -> Array:
    near, far = (moving_mean(tones.chord_size, reach) for reach in _TEXTURE_REACHES)
    return np.log(near / far)
