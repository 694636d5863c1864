"""From half a second of sound to the beats and chords of the chunk that is to be played next."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from continuation.live.briefing import Briefing
from continuation.live.listening import changes, features, outputs
from continuation.live.listening.bars import BarCounter, BeatInBar
from continuation.live.listening.clock import Clock
from continuation.live.listening.entry import attack_times, counted_in
from continuation.live.listening.hearing import CHUNK, CHUNK_STEPS, Heard
from continuation.live.triads import NO_CHORD, TONES, chord_of
from xunpu.inference import Array, softmax
from xunpu.score import Chord

# In seconds:
LISTENS_FIRST = 2.0
_RECOUNTED = 7.0  # while the tempo settles, the beats since the first sound are counted afresh
_AT_ONCE = 0.5  # a recording that sounds so soon may have been cut from the middle of a bar
_LONGEST_REST = 1.5  # through which the part plays on
_NEW_TAKE = 5.0  # of silence, after which the player is taken to start again from the top

_TRUST_IN_CHANGES, _TRUST_IN_COMING = 1.0, 0.3  # the two guesses at a chord, which overlap
_SAFE = 0.8  # a tone's chance of being in the chord, as a share of the likeliest tone's
_NEW_CHORD = 1.3  # times the chance of the one that was last named
_IS_MUSIC = 0.5  # the chance from which a sound is taken for music
_BEFORE, _AFTER = 0.3, 0.4  # of a beat: when its place in the bar is heard


@dataclass(frozen=True, slots=True)
class Beat:
    time: float
    period: float
    place: int  # 0 for a downbeat
    bar_length: int
    chord: Chord | None
    chord_lasts: int = 1  # beats from this one, before the chord is likely to change
    doubted: frozenset[int] = frozenset()  # pitch classes of the chord that are better not played


@dataclass(frozen=True)
class Cue:
    """All that the player is told of a chunk."""

    start: float
    beats: tuple[Beat, ...]  # those that fall in it
    is_playing: bool
    growth: Array  # of the frames up to `start` - CHUNK, which is the present

    @cached_property
    def accents(self) -> Array:
        return features.accents(self.growth)


class Listener:
    def __init__(self, briefing: Briefing) -> None:
        self._briefing, self._changes = briefing, changes.ChordForecaster()
        self._quiet = _NEW_TAKE
        self._begin_take(0.0)

    def _begin_take(self, now: float) -> None:
        told = self._briefing
        self._starts_on_a_beat = bool(told.chart and not told.chart.has_upbeat)
        self._clock = Clock(told.tempo, will_be_anchored=self._starts_on_a_beat)
        self._counter = BarCounter(told)
        self._chords: deque[Array] = deque(maxlen=changes.MEMORY)  # of each counted beat
        self._waited_from = self._uncounted = now
        self._first: float | None = None  # the player's first sound, or beat one
        self._last_played: float | None = None

    def listen(self, heard: Heard) -> Cue:
        is_only_noise = self._first is not None and heard.music[-CHUNK_STEPS:].max() < _IS_MUSIC
        self._quiet = 0.0 if heard.is_sounding and not is_only_noise else self._quiet + CHUNK
        if self._quiet == _NEW_TAKE:
            self._begin_take(heard.now)
        self._clock.observe(heard)
        if self._briefing.counts_in:
            self._await_the_count(heard)
        elif self._first is None:
            self._await_the_music(heard)
        if self._first is not None:
            self._count(heard, self._first)
        is_playing = self._first is not None and self._quiet < _LONGEST_REST
        if not is_playing:
            self._last_played = None
        beats = self._commit(heard) if is_playing else ()
        return Cue(heard.now + CHUNK, beats, is_playing, heard.growth)

    def _await_the_music(self, heard: Heard) -> None:
        if self._quiet >= _LONGEST_REST:
            self._waited_from = heard.now
        times = heard.step_times(outputs.CHORD_TIME)
        music = times[(heard.music > _IS_MUSIC) & (times > self._waited_from)]
        is_music_now = heard.is_sounding and heard.music[-CHUNK_STEPS:].mean() >= _IS_MUSIC
        if not is_music_now or not len(music):
            return
        attacks = attack_times(heard, max(self._waited_from, music[0] - CHUNK), soft_ones=True)
        first = min([*attacks[:1], music[0] + CHUNK])  # strings and voices may have no attack
        if heard.now - first > LISTENS_FIRST - CHUNK / 2:
            self._first = first
            if self._starts_on_a_beat:
                self._clock.anchor(first, heard.now)

    def _await_the_count(self, heard: Heard) -> None:
        """Until beat one has passed, the count alone sets the clock."""
        if self._first is not None and heard.now > self._first + CHUNK:
            return
        attacks = attack_times(heard, self._waited_from)
        if count := counted_in(attacks, self._briefing.bar_length or 0, self._briefing.tempo):
            self._first, period = count
            self._clock = Clock(60 / period, will_be_anchored=True)
            for beats in range(3):
                self._clock.anchor(self._first - beats * period, heard.now)
            self._quiet = 0.0
            if self._last_played is not None and self._last_played < self._first - period / 2:
                self._last_played = None  # nothing was played, so there is nothing to glide from

    def _count(self, heard: Heard, first: float) -> None:
        """Count each beat that has been heard to its end."""
        clock = self._clock
        if heard.now < first + _RECOUNTED:
            self._counter.restart(is_cut=first < _AT_ONCE)
            self._chords.clear()
            self._uncounted = first
            clock.lean_towards(first)
        self._uncounted = clock.nearest_beat(self._uncounted)
        while (beat := self._uncounted) + clock.period < heard.now + outputs.CHORD_TIME:
            around = beat - _BEFORE * clock.period, beat + _AFTER * clock.period
            places = _mean_between(heard.place, heard.step_times(outputs.PHASE_TIME), *around)
            times = heard.step_times(outputs.CHORD_TIME)
            self._chords.append(_mean_between(heard.chord, times, beat, beat + clock.period))
            self._counter.count(places, self._chords[-1])
            self._uncounted += clock.period

    def _commit(self, heard: Heard) -> tuple[Beat, ...]:
        clock, start, beats = self._clock, heard.now + CHUNK, []
        if self._last_played is None:
            soonest = max(start + clock.period / 2, self._first or 0)
            self._last_played = clock.nearest_beat(soonest) - clock.period
        while (time := max(clock.beat_after(self._last_played), start)) < start + CHUNK:
            beats.append(self._beat_at(time, heard))
            self._last_played = time
        return tuple(beats)

    def _beat_at(self, time: float, heard: Heard) -> Beat:
        period = self._clock.period
        ahead = round((time - self._uncounted) / period)
        place, length, chord = position = self._counter.position(ahead)
        if self._briefing.chart:
            later = (self._counter.position(ahead + n).chord for n in range(1, length - place))
            lasts = next((n for n, other in enumerate(later, 1) if other != chord), length - place)
            return Beat(time, period, place, length, chord, lasts)
        chances = self._foreseen(heard, time, ahead, position)
        triad = int(chances.argmax())
        tones = np.bincount(TONES.ravel(), chances.repeat(3))[TONES[triad]]
        doubted = frozenset(TONES[triad, tones < _SAFE * tones.max()].tolist())
        lasts = (2 if length == 4 and place < 2 else length) - place
        return Beat(time, period, place, length, chord_of(triad), lasts, doubted)

    def _foreseen(self, heard: Heard, time: float, ahead: int, position: BeatInBar) -> Array:
        """The chances of the 24 triads: by the chords so far, and by the sound of the moment."""
        chords = np.array([*self._chords, heard.chord[-1]])
        by_changes = self._changes.foresee(chords, ahead, *position[:2], self._clock.period)
        middle = time + self._clock.period / 2 - heard.now
        coming = heard.coming[-1, np.abs(np.array(outputs.COMING_TIMES) - middle).argmin()]
        by_sound = np.log(coming[:NO_CHORD] + 1e-4)
        return softmax(_TRUST_IN_CHANGES * by_changes + _TRUST_IN_COMING * by_sound)


def _mean_between(rows: Array, times: Array, start: float, end: float) -> Array:
    first, last = np.searchsorted(times, [start, end]).clip(0, len(times) - 1)
    return rows[first : max(last, first + 1)].mean(0)


def named_chords(heard: Heard, last: int) -> list[tuple[float, int]]:
    """Where in this chunk another triad than `last` is heard to start."""
    found = []
    times = heard.step_times(outputs.CHORD_TIME)[-CHUNK_STEPS:] - 0.5 / features.STEPS_A_SECOND
    for time, chances in zip(times.tolist(), heard.chord[-CHUNK_STEPS:], strict=True):
        triad = int(chances.argmax()) if chances.max() > _NEW_CHORD * chances[last] else last
        triad = triad if heard.is_sounding else NO_CHORD
        if triad != last:
            found.append((max(time, 0.0), last := triad))
    return found
