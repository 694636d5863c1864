"""Which beat of its bar each beat is and, where the chords are given, of which bar.

A forward filter over positions. They lie on rings: one bar of each length that the music may
have or, with a chart, the whole chart in each of those lengths.
"""

from typing import NamedTuple

import numpy as np

from continuation.live.briefing import Briefing
from continuation.live.listening.outputs import PLACES
from continuation.live.triads import NO_CHORD, SHARED_TONES, triad_of
from xunpu.inference import Array
from xunpu.score import Chord

_LENGTH_CHANCES = {4: 1.0, 3: 0.3, 2: 0.03}
# Without a tempo, the clock may tick twice or half as fast as the chart is counted.
_SPEED_CHANCES = {1.0: 1.0, 0.5: 0.03, 2.0: 0.03}
_LOST, _LOST_WHEN_TOLD = 1e-3, 1e-5  # the chance, at each beat, of being anywhere else
_TRUST_IN_PLACES, _TRUST_IN_PLACES_WHEN_TOLD = 0.6, 0.03
# A melody is misheard as other chords, so they count for less where the count alone is enough.
_TRUST_IN_CHORDS, _TRUST_IN_CHORDS_IN_TEMPO = 0.5, 0.2
_STARTED_ON_ONE = 1.1  # at each beat, the odds for bars that go on from the first sound
_LEAST_CHANCE = 0.02
_ANOTHER_METRE = 0.1  # what a downbeat counts that the network puts in a bar of another length
_UPBEAT_CHANCE = 0.01  # that the first sound is some beats before the chart, and no one said so
_IS_DOWNBEAT = np.array([place == 0 for _, place in PLACES])
# The network's answers hold the odds of each metre, which would count again at every beat.
_RARITIES = np.array([1.0 if length == 4 else 3.0 for length, _ in PLACES])
# (heard, charted): a chord is easily taken for one with which it shares two tones.
_ALIKE = np.pad(np.array([0.1, 0.15, 0.4, 1.0])[SHARED_TONES], (0, 1), constant_values=0.3)


class BeatInBar(NamedTuple):
    place: int  # 0 for a downbeat
    bar_length: int
    chord: Chord | None  # the chart's


def _rings(told: Briefing) -> list[tuple[list[BeatInBar], float]]:
    """Each with its chance beforehand."""
    bar_length, chart, knows_tempo = told.bar_length, told.chart, told.tempo or told.counts_in
    rings = []
    for length, chance in ({bar_length: 1.0} if bar_length else _LENGTH_CHANCES).items():
        bars = chart.beats(length) if chart else [(None,) * length]
        ring = [
            BeatInBar(place, len(bar), chord) for bar in bars for place, chord in enumerate(bar)
        ]
        for speed, odds in _SPEED_CHANCES.items() if chart and not knows_tempo else [(1.0, 1.0)]:
            chords = (ring[int(n * speed) % len(ring)].chord for n in range(2 * len(ring)))
            rounds = ring * (2 if speed < 1 else 1)
            moved = [at._replace(chord=chord) for at, chord in zip(rounds, chords, strict=False)]
            rings.append((moved, chance * odds))
    return rings


class BarCounter:
    def __init__(self, told: Briefing) -> None:
        rings, chart, is_counted_in = _rings(told), told.chart, told.counts_in
        self._positions = [position for ring, _ in rings for position in ring]
        sizes = np.array([len(ring) for ring, _ in rings])
        # For each position: the size of its ring, and where that begins.
        self._sizes = np.repeat(sizes, sizes)
        self._firsts = np.repeat(sizes.cumsum() - sizes, sizes)
        self._chances = np.repeat([chance for _, chance in rings], sizes) / self._sizes
        self._chances /= self._chances.sum()
        self._places, self._lengths = np.array([position[:2] for position in self._positions]).T
        self._triads = np.array([triad_of(position.chord) for position in self._positions])
        bars = zip(self._lengths.tolist(), self._places.tolist(), strict=True)
        self._classes = np.array([PLACES.index(bar) if bar in PLACES else -1 for bar in bars])
        self._is_told = is_counted_in or bool(chart and not chart.has_upbeat)
        is_in_tempo = self._is_told and (told.tempo or is_counted_in)
        self._trust_in_chords = _TRUST_IN_CHORDS_IN_TEMPO if is_in_tempo else _TRUST_IN_CHORDS
        self._trust_in_places = _TRUST_IN_PLACES_WHEN_TOLD if self._is_told else _TRUST_IN_PLACES
        self._has_chords = self._triads.min() < NO_CHORD
        self._lost = _LOST_WHEN_TOLD if self._is_told or self._has_chords else _LOST
        self._opening = self._chances
        if is_counted_in or chart:
            early = 0 if is_counted_in else _UPBEAT_CHANCE if self._is_told else 1
            to_go = (self._firsts - np.arange(len(self._firsts))) % self._sizes
            starts = np.where(to_go == 0, 1, early * (to_go <= self._lengths))
            self._opening = self._chances * self._sizes * starts
        self.restart()

    def restart(self, *, is_cut: bool = False) -> None:
        """The next beat to be counted is the first. If the music `is_cut`, it may be any."""
        self._belief = self._opening / self._opening.sum()
        self._counted, self._on_one = 0, 1.0 if is_cut else _STARTED_ON_ONE

    def count(self, places: Array, chords: Array) -> None:
        """One more beat has been heard out, with these chances of `PLACES` and of triads."""
        downbeat = places[_IS_DOWNBEAT].sum()
        in_any_metre = np.where(self._places, (1 - downbeat) / self._lengths, downbeat)
        in_its_metre = np.append(places * _RARITIES, 0)[self._classes]
        fits = in_its_metre + _ANOTHER_METRE * in_any_metre + _LEAST_CHANCE
        belief = self._belief * fits**self._trust_in_places
        belief[self._places == self._counted % self._lengths] *= self._on_one
        self._counted += 1
        if self._has_chords:
            belief *= (chords @ _ALIKE)[self._triads] ** self._trust_in_chords
        self._belief = belief[self._moved(-1)] / belief.sum() + self._lost * self._chances

    def position(self, ahead: int) -> BeatInBar:
        """Of the beat so many after the next one to be counted."""
        return self._positions[self._moved(ahead)[self._belief.argmax()]]

    def _moved(self, beats: int) -> Array:
        return self._firsts + (np.arange(len(self._firsts)) - self._firsts + beats) % self._sizes
