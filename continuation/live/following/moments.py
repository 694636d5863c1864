"""A score as the moments at which notes begin, and the ways from each to the next."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate, pairwise

from xunpu.score import Score, Tone, tones_of
from xunpu.score.repeats import playing_order

_ORNAMENTS = ("trill", "shake", "turn", "mordent")  # in the names of marks


@dataclass
class Moment:
    quarters: float  # from the start, as written
    beat: float  # in units of the metre's denominator, from the first full bar
    measure: int  # from 1
    keys: frozenset[int]
    graces: frozenset[int]  # which come just before it
    ornaments: frozenset[int]  # which may come any number of times while it lasts
    held: frozenset[int]  # from earlier moments; such a key need not be struck again
    notes: dict[int, str]  # the id of each of `keys`
    ways: list[tuple[int, float]] = field(default_factory=list)  # moments next, and their distance


def moments_of(score: Score) -> list[Moment]:
    starts = score.starts()
    units = [Fraction(measure.metre.unit, 4) for measure in score.measures]
    lengths = [measure.length * unit for measure, unit in zip(score.measures, units, strict=True)]
    beats = list(accumulate(lengths, initial=-lengths[0] if score.lead_in(0) else Fraction(0)))
    together = defaultdict(list)
    for tone in tones_of(score.measures):
        if not tone.is_drum and tone.onset < starts[-1] and tone.note and not tone.note.is_cue:
            together[tone.onset].append(tone)
    onsets = sorted(together)
    moments: list[Moment] = []
    held: list[Tone] = []
    for onset in onsets:
        index = bisect_right(starts, onset) - 1
        beat = beats[index] + (onset - starts[index]) * units[index]
        held = [tone for tone in held if tone.end > onset]
        moments.append(_moment(together[onset], held, beat, index + 1))
        held += together[onset]
    for index, (moment, after) in enumerate(pairwise(moments), 1):
        moment.ways.append((index, after.quarters - moment.quarters))
    for left, reached in _jumps(score):
        last, first = bisect_left(onsets, starts[left]) - 1, bisect_left(onsets, starts[reached])
        if last >= 0 and first < len(onsets):
            distance = starts[left] - onsets[last] + onsets[first] - starts[reached]
            moments[last].ways.append((first, float(distance)))
    return moments


def _moment(tones: list[Tone], held: list[Tone], beat: Fraction, measure: int) -> Moment:
    return Moment(
        quarters=float(tones[0].onset),
        beat=float(beat),
        measure=measure,
        keys=frozenset(tone.midi for tone in tones if tone.duration),
        graces=frozenset(tone.midi for tone in tones if not tone.duration),
        ornaments=frozenset(key for tone in (*held, *tones) for key in _adorning(tone)),
        held=frozenset(tone.midi for tone in held),
        notes={tone.midi: tone.note.id for tone in tones if tone.note and tone.duration},
    )


def _jumps(score: Score) -> set[tuple[int, int]]:
    """From barline to barline, each as the index of the measure after it.

    A player may take any repeat, or leave it out and go straight to the last ending.
    """
    measures = score.measures
    jumps = {(left + 1, reached) for left, reached in pairwise(playing_order(measures))}
    for index, measure in enumerate(measures):
        if measure.ending and measure.repeat_times:
            opening = next((i for i in range(index, 0, -1) if not measures[i - 1].ending), 0)
            jumps.add((opening, index + 1))
    return {(left, reached) for left, reached in jumps if left != reached}


def _adorning(tone: Tone) -> range:
    """The keys of its ornament or tremolo."""
    if any(word in mark for mark in tone.marks for word in _ORNAMENTS):
        return range(tone.midi - 2, tone.midi + 3)
    return range(tone.midi, tone.midi + any(mark.startswith("tremolo") for mark in tone.marks))
