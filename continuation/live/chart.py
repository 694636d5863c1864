"""A chord chart, typed or from a lead sheet, with its key and the beats of its metre."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, pairwise

import numpy as np

from continuation.live.triads import TONES, triad_of
from structure.model.symbols import printed_chords
from xunpu.errors import InputError, OptionError
from xunpu.score import Chord, Key, Measure, Metre, Score
from xunpu.score.chords import parse_chart
from xunpu.score.concert import concert_key
from xunpu.score.pitch import nearest_spelling
from xunpu.score.repeats import playing_order

ChartBar = tuple[Chord | None, ...]  # chords that share it equally
_MOST_BEATS = 7
_NEARLY_HALF = 0.49  # of a beat: a chord that comes any later belongs to the next
_HOME_CHORD, _FIRST_CHORD = 0.5, 0.3  # what they count for a key, beside a tone that is in it


def beat_of(metre: Metre) -> Fraction:
    """In quarters. Cut time is counted in four, and 3/8 in three."""
    if (metre.count, metre.unit) == (2, 2):
        return Fraction(1)
    if metre.count == 3:
        return Fraction(4, metre.unit)
    lengths = {after - start for start, after in pairwise([*metre.beats, metre.quarters])}
    if len(lengths) > 1 or not 2 <= len(metre.beats) <= _MOST_BEATS:
        raise OptionError(
            f"{metre} cannot be followed: a bar needs 2 to {_MOST_BEATS} beats of one length"
        )
    return lengths.pop()


def beats_in(metre: Metre) -> int:
    return int(metre.quarters / beat_of(metre))


@dataclass(frozen=True)
class Chart:
    """Bars of chords, which go round."""

    bars: tuple[ChartBar, ...]
    key: Key
    metre: Metre | None = None  # if there is one, the bars have a chord for each beat
    has_upbeat: bool = False

    @classmethod
    def parse(cls, text: str) -> "Chart":
        """Such as "C | Am | F G". Chords whose key would need over seven signs are respelled."""
        bars = parse_chart(text)
        chords = [chord for bar in bars for chord in bar if chord]
        if not chords:
            raise OptionError("give the chords like 'C | Am | F G'")
        key = key_of(chords)
        turns = round((np.median([chord.root for chord in chords]) - key.tonic) / 12)
        if abs(key.signature + 12 * turns) <= 7:
            key, turns = replace(key, tonic=key.tonic + 12 * turns), 0
        return cls(tuple(tuple(c and c.transposed(-12 * turns) for c in bar) for bar in bars), key)

    @classmethod
    def of_lead_sheet(cls, score: Score) -> "Chart":
        """Its chord symbols as they sound, with repeats taken and without the upbeat."""
        measures = tuple(score.measures[index] for index in playing_order(score.measures))
        symbols = printed_chords(replace(score, measures=measures))
        if not any(chord for _, chord in symbols):
            raise InputError("it has no chord symbols")
        metre, beat = measures[0].metre, beat_of(measures[0].metre)
        has_upbeat = len(measures) > 1 and measures[0].length < metre.quarters
        onsets = [float(onset) for onset, _ in symbols]
        chords = [None, *(chord for _, chord in symbols)]
        bars: list[ChartBar] = []
        for start, end in pairwise(_barlines(measures, has_upbeat, beat)):
            beats = np.arange(round((end - start) / beat))
            moments = float(start) + float(beat) * (beats + _NEARLY_HALF)
            if len(beats):
                bars.append(tuple(chords[index] for index in np.searchsorted(onsets, moments)))
        return cls(tuple(bars), concert_key(score.parts, measures[0]), metre, has_upbeat)

    def beats(self, bar_length: int) -> list[ChartBar]:
        """Each bar with a chord for each beat. A lead sheet keeps its own bars."""
        if self.metre:
            return list(self.bars)
        places = range(bar_length)
        return [tuple(bar[n * len(bar) // bar_length] for n in places) for bar in self.bars]


def _barlines(measures: Sequence[Measure], has_upbeat: bool, beat: Fraction) -> list[Fraction]:
    """In quarters, from the first downbeat to where the last bar would be full.

    The two halves of a bar that a repeat sign divides are one bar.
    """
    starts = accumulate((measure.length for measure in measures), initial=Fraction(0))
    lines: list[Fraction] = []
    full = Fraction(0)  # where the latest bar ends, if it is filled
    for measure, start in list(zip(measures, starts, strict=False))[has_upbeat:]:
        if not lines or start + measure.length > full:
            lines.append(start)
            full = start + max(measure.length, measure.metre.quarters, beat)
    return [*lines, full]


def key_of(chords: Iterable[Chord]) -> Key:
    """The one that holds most of their triads' tones, and in a tie the first chord's."""
    triads = np.array([triad_of(chord) for chord in chords], int)

    def fit(home: int) -> float:
        # A minor key has both of its sevenths.
        scale = (0, 2, 3, 5, 7, 8, 10, 11) if home >= 12 else Key(0).scale
        inside = np.isin((TONES[triads] - home) % 12, scale).sum()
        at_home = (triads == home).sum() + _FIRST_CHORD / _HOME_CHORD * (triads[:1] == home).sum()
        return float(inside + _HOME_CHORD * at_home)

    is_minor, tonic = divmod(max(range(len(TONES)), key=fit), 12)
    return Key(nearest_spelling(tonic, 3 * is_minor - 0.4), "minor" if is_minor else "major")
