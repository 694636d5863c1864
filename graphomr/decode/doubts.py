"""Doubts: the bars that a person should compare with the page, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

from graphomr.decode.layout import Bar
from graphomr.decode.pitches import accidental_chances
from graphomr.decode.rhythm import Reading
from graphomr.graph import Relation, SymbolGraph
from graphomr.graph.model import Box
from xunpu.score import Metre


@dataclass(frozen=True)
class Doubt:
    measure: int  # its position in the score, from 1
    bar: str  # its printed number
    reason: str
    page: int  # from 1
    box: Box


def reasons_to_doubt(
    graph: SymbolGraph, bar: Bar, reading: Reading, metre: Metre, may_be_short: bool
) -> Iterator[str]:
    if reading.length > metre.quarters or (reading.length < metre.quarters and not may_be_short):
        yield metre.complaint(reading.length)
    elif reading.short_staves:
        yield "one staff ends before the other" + "s" * (len(bar.symbols) > 2)
    kept = [timed for timed in reading.events if timed.value]
    if any(t.value and t.value.tuplet and not t.event.has_numeral for t in kept):
        yield "a tuplet was assumed where no numeral was seen"
    for timed in kept:
        likeliest = timed.event.values[0][0]
        assert timed.value
        if (timed.value.base, timed.value.dots) != (likeliest.base, likeliest.dots):
            yield "a value was read against its looks, to make the bar add up"
        if (timed.onset is None) != (timed.event.grace_cost < 0):
            yield "a note may or may not be a grace note"
    if any(timed.value is None and timed.event.absence_cost > -0.5 for timed in reading.events):
        yield "something like a note or rest was left out"
    for node in (node for timed in kept for node in timed.event.nodes):
        if node.strength < 0.4:
            yield f"a {'rest' if node.type == 'rest' else 'notehead'} is faint"
        if node.type == "head" and max(node.readings["step"].values()) < 0.85:
            yield "a note's line or space is unclear"
        if node.type == "head" and max(accidental_chances(graph, node).values()) < 0.65:
            yield "an accidental is unclear"
    signs = [
        sign
        for timed in kept
        for sign in graph.sources(timed.event.nodes[0], Relation.MARK_OF, "mark")
    ]
    if any(sign.best() == "tremolo" and sign.strength > 0.36 for sign in signs):
        yield "a tremolo's strokes were not counted"
    if any(
        0.22 < clef.strength < 0.38 for place in bar.symbols for clef in bar.of_type(place, "clef")
    ):
        yield "a clef is unclear"
