"""Chord symbols: the user's, which new bars obey, and those that new bars print."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import cycle, pairwise
from typing import NamedTuple

from continuation.encoding.events import BarSpan, in_ticks
from continuation.encoding.labels import Labels
from continuation.encoding.passage import EncodedBar, chords_of
from continuation.encoding.plan import slot_ranges
from continuation.task import NewBar
from structure.model.symbols import printed_chords
from xunpu.errors import OptionError
from xunpu.notation.rhythm import GRID
from xunpu.score import Chord, Direction, Measure, Score
from xunpu.score.chords import parse_chart
from xunpu.score.concert import fifths_to_sounding

_LONG_CLOSE = 4  # bars, for which the last chord of any piece may be held


class PlacedChord(NamedTuple):
    measure: int  # counted from 1
    onset: Fraction
    chord: Chord  # as it sounds


def symbols_in(measure: Measure) -> list[Direction]:
    return [direction for direction in measure.directions if direction.kind == "chord"]


def _part_with_symbols(score: Score) -> int:
    return next((d.part for measure in score.measures for d in symbols_in(measure)), 0)


def with_chart(score: Score, measures: range, chart: str) -> Score:
    """With a chart's chords, as they sound, in place of the symbols of these measures.

    An upbeat counts as no bar of the chart.
    """
    bars, result = parse_chart(chart), list(score.measures)
    full = [index for index in measures if not score.lead_in(index)]
    if len(bars) > len(full):
        raise OptionError(f"there are chords for {len(bars)} bars, but only {len(full)} to write")
    part = _part_with_symbols(score)
    shift = -fifths_to_sounding(score, part)
    for index, chords in zip(full, cycle(bars), strict=False):
        measure = result[index]
        timed = zip(_onsets(measure, len(chords)), chords, [0, *chords], strict=False)
        symbols = [
            Direction.of_chord(onset, chord and chord.transposed(shift), part)
            for onset, chord, before in timed
            if chord != before and onset < measure.length
        ]
        others = (direction for direction in measure.directions if direction.kind != "chord")
        result[index] = replace(measure, directions=(*others, *symbols))
    return replace(score, measures=tuple(result))


def _onsets(measure: Measure, count: int) -> list[Fraction]:
    """On beats where there are enough; of an uneven share, the first chords have the more."""
    beats = measure.metre.beats
    if count <= len(beats):
        return [beats[-(-index * len(beats) // count)] for index in range(count)]
    if (measure.metre.quarters * 2 / count).denominator > 1:
        raise OptionError(f"{count} chords don't share a bar of {measure.metre} evenly")
    return [measure.metre.quarters * index / count for index in range(count)]


def is_charted_to_the_end(score: Score) -> bool:
    """Whether the last symbol is meant for all that follows it, or the symbols just break off."""
    starts = score.starts()
    charted = [bisect_right(starts, time) for time, _ in printed_chords(score)]
    longest = max([_LONG_CLOSE, *(after - before for before, after in pairwise(charted))])
    return bool(charted) and all(m.is_silent for m in score.measures[charted[-1] - 1 + longest :])


def with_chart_inside(score: Score, measures: range, chart: str) -> Score:
    """As `with_chart`, but a chord that was held on beyond these measures is named again."""
    new, later = with_chart(score, measures, chart), score.measures[measures.stop :]
    held, last = (_last_symbol(own.measures[: measures.stop]) for own in (score, new))
    if not (later and held and last) or held.chord == last.chord:
        return new
    is_named = any(not symbol.onset for symbol in symbols_in(later[0]))
    if is_named or not (_last_symbol(later) or is_charted_to_the_end(score)):
        return new
    after = replace(later[0], directions=(replace(held, onset=Fraction(0)), *later[0].directions))
    return replace(new, measures=(*new.measures[: measures.stop], after, *later[1:]))


def _last_symbol(measures: Sequence[Measure]) -> Direction | None:
    symbols = next(filter(None, map(symbols_in, reversed(measures))), [])
    return max(symbols, key=lambda symbol: symbol.onset, default=None)


def obeying_symbols(bars: Sequence[NewBar], score: Score, to_the_end: bool) -> list[NewBar]:
    """With the score's symbols as their chords. A symbol holds until the next; but after the
    last, the chords are free again from the next bar on, unless it holds `to_the_end`."""
    printed = [(in_ticks(time), chord) for time, chord in printed_chords(score)]
    times, result = [time for time, _ in printed], []
    slots = chords_of([bar.span for bar in bars], Labels([], printed, {}))
    for bar, chords in zip(bars, slots, strict=True):
        span = bar.span
        first, last = bisect_right(times, span.start) - 1, bisect_right(times, span.end - 1)
        is_over = not times or (times[-1] < span.downbeat and not to_the_end)
        own = [
            (max(time - span.downbeat, span.first), c) for time, c in printed[max(first, 0) : last]
        ]
        if is_over or not any(chord for _, chord in own):
            result.append(bar)
            continue
        options = tuple((chord,) if chord else () for chord in chords)
        result.append(replace(bar, symbols=tuple(own), chords=options))
    return result


def with_planned_symbols(
    score: Score, asked: Sequence[NewBar], bars: Sequence[EncodedBar]
) -> Score:
    """With a symbol at each change of chord, in the bars for which the user gave none."""
    measures, starts = list(score.measures), score.starts()
    part = _part_with_symbols(score)
    shift = -fifths_to_sounding(score, part)
    earlier = [c for time, c in printed_chords(score) if in_ticks(time) < bars[0].span.start]
    in_force = earlier[-1] if earlier else None
    for new, bar in zip(asked, bars, strict=True):
        index = bar.span.measure
        for time, chord in [] if new.symbols else _changes(bar.span, bar.plan.chords, in_force):
            onset = Fraction(time, GRID) - starts[index]
            symbol = Direction.of_chord(max(onset, Fraction(0)), chord.transposed(shift), part)
            measures[index] = replace(
                measures[index], directions=(*measures[index].directions, symbol)
            )
            in_force = chord
        in_force = new.symbols[-1][1] if new.symbols else in_force
    return replace(score, measures=tuple(measures))


def planned_chords(
    score: Score, asked: Sequence[NewBar], bars: Sequence[EncodedBar]
) -> tuple[PlacedChord, ...]:
    """The chord that each new bar opens with, and each change within it."""
    starts, placed = score.starts(), []
    for new, bar in zip(asked, bars, strict=True):
        span = bar.span
        given = [(span.downbeat + position, chord) for position, chord in new.symbols if chord]
        for time, chord in given or _changes(span, bar.plan.chords, None):
            onset = max(Fraction(time, GRID) - starts[span.measure], Fraction(0))
            placed.append(PlacedChord(span.measure + 1, onset, chord))
    return tuple(placed)


def sounding_chords(score: Score) -> tuple[PlacedChord, ...]:
    starts = score.starts()
    timed = [(bisect_right(starts, time), time, chord) for time, chord in printed_chords(score)]
    return tuple(
        PlacedChord(at, time - starts[at - 1], chord) for at, time, chord in timed if chord
    )


def _changes(
    span: BarSpan, chords: Sequence[Chord | None], in_force: Chord | None
) -> Iterator[tuple[int, Chord]]:
    for slot, chord in zip(slot_ranges(span), chords, strict=True):
        if slot and chord and chord != in_force:
            yield span.downbeat + slot.start, chord
            in_force = chord
