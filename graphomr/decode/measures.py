"""Each bar's rhythm, metre, keys and pitches, put together as a measure."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from graphomr.decode.doubts import (
    Symptoms,
    certain_doubts,
    likely_doubts,
    symptoms_of,
)
from graphomr.decode.events import SeenEvent, events_of
from graphomr.decode.instruments import is_tenor, transposition_of
from graphomr.decode.layout import PageBar, places_of
from graphomr.decode.metres import Readings, choose_metres
from graphomr.decode.notes import notes_of
from graphomr.decode.pitches import PitchReader
from graphomr.decode.repeats import read_endings, with_barlines
from graphomr.decode.rhythm import TICKS, RhythmReading, read_rhythm
from graphomr.decode.signatures import read_signatures
from graphomr.decode.staves import staff_by_staff
from graphomr.decode.tuplets import in_a_habit, offer_tuplets
from graphomr.graph import Node, Relation, SymbolGraph
from xunpu.notation.staves import voice_number
from xunpu.score import Clef, Measure, Metre, Note, Part, StaffId
from xunpu.score.hints import Hints

# What a reading costs more for not filling its bar, and for that where a short bar is in order.
_WRONG_LENGTH, _UPBEAT = 7.0, 0.8
_AS_GOOD = 0.5  # a full bar that costs so little more than the best needs no second search
_FINEST_UPBEAT = Fraction(1, 8)  # of a quarter
_A_HABIT = 4  # notes in tuplets, beyond which the next bar is expected to have some
_STRAINED = 8.0  # a reading that costs more is no example to the next bar
_FAINT_NUMERAL = 0.25
_MOST_VOICES = 64
_HALF, _WHOLE, _BREVE = 2, 4, 8  # quarters


class ReadMeasure(NamedTuple):
    measure: Measure  # without its number, ties, marks and words
    symptoms: Symptoms
    reasons: tuple[str, ...]  # to doubt it


def read_measures(
    graph: SymbolGraph, parts: tuple[Part, ...], bars: list[PageBar], hints: Hints
) -> Iterator[ReadMeasure]:
    """Also records in the graph which symbols sound together."""
    events = [_events(graph, bar) for bar in bars]
    free = [read_rhythm(own) for own in events]
    metres = choose_metres(bars, free, hints.metre)
    signatures = _signatures(graph, bars, parts, hints)
    tenors = {index for index, part in enumerate(parts) if is_tenor(part.name)}
    places, endings = places_of(parts), read_endings(bars)
    pitches = PitchReader(graph, bars, tenors)
    split = _split_by_systems(bars, free, [metre for metre, _ in metres])
    before, has_habit = None, False
    for index, (bar, (metre, is_printed)) in enumerate(zip(bars, metres, strict=True)):
        may_be_short = _may_be_short(bars, index) or index in endings or index in split
        if has_habit:
            in_a_habit(events[index])
        reading = _best_reading(events[index], free[index], metre, may_be_short)
        if metre.quarters > _WHOLE:
            reading = _with_whole_rests(graph, bar, metre, reading)
        has_habit = _sets_a_habit(reading)
        _record_onsets(graph, reading)
        clefs = _read_pitches(bar, reading, places, signatures[index], pitches)
        length, notes = reading.length or metre.quarters, notes_of(graph, bar, reading, pitches)
        notes += _bar_rests(bar, notes, places, length)
        measure = Measure(
            bar.node.id, "", length, metre, signatures[index], tuple(notes), (), clefs
        )
        measure = with_barlines(replace(measure, metre_printed=is_printed), bars, index, endings)
        symptoms = symptoms_of(graph, bar, reading, measure)
        certain = certain_doubts(graph, reading, measure, before, may_be_short)
        yield ReadMeasure(measure, symptoms, (*bar.cautions, *certain, *likely_doubts(symptoms)))
        before = measure


def _signatures(
    graph: SymbolGraph, bars: list[PageBar], parts: tuple[Part, ...], hints: Hints
) -> list[tuple[int, ...]]:
    """A key that is given stands wherever the opening signature was read."""
    found = read_signatures(graph, bars, len(parts))
    if not hints.key:
        return found
    # The key is the one that sounds, and says nothing of a clarinet's signature in a full score.
    keeps_own = [len(parts) > 1 and transposition_of(part.name, None)[1] % 12 for part in parts]
    given = tuple(
        own if keeps else hints.key.signature
        for own, keeps in zip(found[0], keeps_own, strict=True)
    )
    return [given if own == found[0] else own for own in found]


def _sets_a_habit(reading: RhythmReading) -> bool:
    in_tuplets = sum(bool(timed.value and timed.value.tuplet) for timed in reading.events)
    return in_tuplets > _A_HABIT and reading.cost < _STRAINED


def _events(graph: SymbolGraph, bar: PageBar, bar_rest: int = _WHOLE) -> list[SeenEvent]:
    events = [] if bar.is_long_rest else _without_bar_rests(events_of(graph, bar), bar_rest)
    offer_tuplets(
        events, [n for place in bar.symbols for n in bar.of_type(place, "numeral", _FAINT_NUMERAL)]
    )
    return events


def _without_bar_rests(events: list[SeenEvent], bar_rest: int) -> list[SeenEvent]:
    """A rest of so many quarters fills any bar; so does a like sign alone on its staff."""

    def is_bar_rest(event: SeenEvent) -> bool:
        if not event.is_rest:
            return False
        others = [
            e for e in events if e.place == event.place and e is not event and e.absence_cost > 0
        ]
        return event.values[0][0].base >= (bar_rest if others else _HALF)

    return [event for event in events if not is_bar_rest(event)]


def _with_whole_rests(
    graph: SymbolGraph, bar: PageBar, metre: Metre, without: RhythmReading
) -> RhythmReading:
    """In 3/2 and longer metres, a whole rest beside notes may last just its four quarters."""
    if not any(rest.best() == "whole" for p in bar.symbols for rest in bar.of_type(p, "rest")):
        return without
    full = read_rhythm(_events(graph, bar, _BREVE), metre.quarters).get(metre.quarters)
    has_one = full and any(
        timed.event.is_rest and timed.value and timed.value.base == _WHOLE for timed in full.events
    )
    to_beat = without.cost + _WRONG_LENGTH * (without.length != metre.quarters)
    return full if full and has_one and full.cost < to_beat else without


def _may_be_short(bars: list[PageBar], index: int) -> bool:
    """A pickup, the bar that completes it, or either half of a bar split by a sign."""
    bar = bars[index]
    opens = (
        index == 0 or bars[index - 1].is_closed_by_sign() or bar.node.best("opening") != "single"
    )
    return opens or bar.is_closed_by_sign()


def _split_by_systems(bars: list[PageBar], free: list[Readings], metres: list[Metre]) -> set[int]:
    """Both halves of each bar that is broken at a system's end, as a hymn's are with its lines."""
    lengths = [min(readings.values(), key=lambda r: r.cost).length for readings in free]
    return {
        half
        for index, bar in enumerate(bars)
        if index and bar.opens_system and lengths[index] and lengths[index - 1]
        if lengths[index - 1] + lengths[index] == metres[index].quarters
        for half in (index - 1, index)
    }


def _best_reading(
    events: list[SeenEvent], free: Readings, metre: Metre, may_be_short: bool
) -> RhythmReading:
    def total(reading: RhythmReading) -> float:
        if reading.length == metre.quarters:
            return reading.cost
        is_upbeat = (
            may_be_short
            and reading.length < metre.quarters
            and reading.length % _FINEST_UPBEAT == 0
        )
        return reading.cost + (_UPBEAT if is_upbeat else _WRONG_LENGTH)

    best = min(free.values(), key=total)
    if best.length != metre.quarters or best.cost > min(r.cost for r in free.values()) + _AS_GOOD:
        best = min([best, *read_rhythm(events, metre.quarters).values()], key=total)
    return staff_by_staff(events, metre.quarters, total(best)) or best


def _record_onsets(graph: SymbolGraph, reading: RhythmReading) -> None:
    together: dict[int, list[Node]] = defaultdict(list)
    for timed in reading.events:
        if timed.onset is not None:
            together[timed.onset].append(timed.event.nodes[0])
    for nodes in together.values():
        for first, second in pairwise(dict.fromkeys(nodes)):
            graph.relate(first, Relation.SOUNDS_WITH, second)


def _onset_at(reading: RhythmReading, column: float, place: StaffId | None = None) -> Fraction:
    """Of the first event from this column on; past the last, the bar's end."""
    later = (
        t for t in reading.events if t.event.column > column and place in (None, t.event.place)
    )
    return next((Fraction(t.onset, TICKS) for t in later if t.onset is not None), reading.length)


def _read_pitches(
    bar: PageBar,
    reading: RhythmReading,
    places: list[StaffId],
    signatures: tuple[int, ...],
    pitches: PitchReader,
) -> tuple[Clef, ...]:
    heads = {n for t in reading.events if t.value for n in t.event.nodes if n.type == "head"}
    clefs = {}
    for place in places:
        for column, clef in pitches.read(bar, place, heads, signatures[place[0]]):
            onset = Fraction(0) if column < bar.first_event() else _onset_at(reading, column, place)
            clefs[place, onset] = replace(clef, part=place[0], staff=place[1], onset=onset)
    return tuple(clefs.values())


def _bar_rests(
    bar: PageBar, notes: list[Note], places: list[StaffId], length: Fraction
) -> list[Note]:
    rests = []
    for part, staff in places:
        if not any((note.part, note.staff) == (part, staff) for note in notes):
            taken = {note.voice for note in notes if note.part == part}
            voice = min(set(range(voice_number(staff), _MOST_VOICES + 1)) - taken)
            rests.append(
                Note(
                    f"{bar.node.id}.{part}.{staff}",
                    Fraction(0),
                    length,
                    part=part,
                    staff=staff,
                    voice=voice,
                )
            )
    return rests
