"""The chords and rests of a bar, each with the values that it might have."""

from dataclasses import dataclass, field
from fractions import Fraction
from math import log
from statistics import fmean, median
from typing import NamedTuple

from graphomr.decode.layout import PageBar
from graphomr.graph import Node, Relation, SymbolGraph
from xunpu.score import StaffId, Value

Ratio = tuple[int, int]

SURE = 0.33  # the strength at which a symbol is as likely there as not
_BLACK_NEEDS = 0.25  # more than that: a real black head is seldom faint, and a blot looks like one
_SMALL_NEEDS = 0.5  # of that, for a grace note
_UNLIKELY = 5.5  # readings that cost more than this above the best are not tried
_SURELY_FULL_SIZED = 2.5  # as a cost
_SAME_COLUMN = 0.55  # staff spaces
_GRACE_WITHIN = 4.5  # staff spaces before the next note
_OPEN_HEADS = {"half": 2, "whole": 4, "breve": 8}
_RESTS = {"quarter": Fraction(1)} | {name: Fraction(n) for name, n in _OPEN_HEADS.items()}
_SAME_STACK = 1.9  # staff spaces between whole notes of one chord
_ABSENCE_COST = 16  # for each unit of strength
_TIP_SAY, _SURE_TIP, _USUAL_SUPPORT = 1.5, 0.6, 0.6
_CHORD_LEEWAY = 0.03  # a chord's other heads may be a little fainter
_HALF_HEAD = 0.58  # staff spaces
# Chances of the unlikely: a beam that is none, an open head that is beamed, or is black.
_FALSE_BEAM = 0.02
_OPEN_UNDER_BEAM = 0.01
_UNSEEN_BLACK = 0.02
_CLEAR_DOT = 0.6
_FAR_DOT, _UNSEEN_DOT = 0.03, 0.001  # chances
_HEADS_SAY, _DOTS_SAY, _MISSED_DOT = 0.65, 0.6, 0.06
_OTHER_VOICES_DOT = 0.3  # a cost
_VALUES_TRIED = 4
_BEAMS_SAY, _OWN_SAY = 0.75, 0.25  # in whether a note is small
_RESTS |= {str(n): Fraction(4, n) for n in (8, 16, 32, 64, 128)}


class Tuplet(NamedTuple):
    ratio: Ratio
    cost: float
    quarters: Fraction | None = None  # how long it lasts, which only a numeral tells


@dataclass(eq=False)
class SeenEvent:
    """Costs are negative log-probabilities, less that of the likeliest reading."""

    nodes: list[Node]  # its heads, or the rest
    place: StaffId
    column: float
    direction: str
    values: list[tuple[Value, float]]
    stem: Node | None = None
    grace_cost: float = 99.0  # below 0 if it looks like a grace note
    absence_cost: float = 99.0  # below 0 if it looks like a blot
    beam: list["SeenEvent"] = field(default_factory=list)  # all the events under its beam
    tuplets: list[Tuplet] = field(default_factory=list)  # that may start here
    is_cue: bool = False

    @property
    def is_rest(self) -> bool:
        return self.nodes[0].type == "rest"


def _cost(chance: float) -> float:
    return -log(max(chance, 1e-4))


def events_of(graph: SymbolGraph, bar: PageBar) -> list[SeenEvent]:
    """From left to right."""
    own = {place: nodes for place, nodes in bar.symbols.items() if not bar.of_type(place, "simile")}
    place_of = {node: place for place, nodes in own.items() for node in nodes}
    chords: dict[Node, list[Node]] = {}  # by stem, or by the first of a stack of whole notes
    events = []
    for node, place in place_of.items():
        if node.type == "rest":
            bases = {base: node.chance("kind", kind) for kind, base in _RESTS.items()}
            events.append(SeenEvent([node], place, node.column, "", _values(graph, [node], bases)))
        elif node.type == "head":
            stacks = (
                k
                for k in chords
                if place_of.get(k) == place and abs(k.column - node.column) < _SAME_STACK
            )
            for key in graph.sources(node, Relation.STEM_OF) or [next(stacks, node)]:
                chords.setdefault(key, []).append(node)
    events += [_chord(graph, key, heads, place_of) for key, heads in chords.items()]
    for event in events:
        support = (
            _TIP_SAY * min(event.stem.strength, _SURE_TIP) - _USUAL_SUPPORT if event.stem else 0
        )
        event.absence_cost = _ABSENCE_COST * max(map(margin_of, event.nodes)) + 2 * support
    events.sort(key=lambda event: event.column)
    _join_beams(graph, events)
    _find_cues(events)
    return events


def margin_of(node: Node) -> float:
    """By how much a head or rest is stronger than one that is as likely there as not."""
    size = _SMALL_NEEDS if node.chance("grace", 1) > 0.5 else 1
    return node.strength - SURE - _BLACK_NEEDS * size * node.chance("kind", "black")


def _chord(
    graph: SymbolGraph, key: Node, heads: list[Node], place_of: dict[Node, StaffId]
) -> SeenEvent:
    surest = max(heads, key=margin_of)
    heads = [head for head in heads if margin_of(head) > -_CHORD_LEEWAY or head is surest]
    stem = key if key.type == "stem" else None
    bases = {
        Fraction(n): fmean(h.chance("kind", kind) for h in heads) for kind, n in _OPEN_HEADS.items()
    }
    column, direction = median(head.column for head in heads), ""
    if stem:
        black = fmean(head.chance("kind", "black") for head in heads)
        is_shared = any(len(graph.sources(head, Relation.STEM_OF)) > 1 for head in heads)
        is_beamed = graph.targets(stem, Relation.BEAMED_WITH) + graph.sources(
            stem, Relation.BEAMED_WITH
        )
        plain = stem.chance("beams", 0) * (_FALSE_BEAM if is_beamed else 1)
        bases = {base: chance * (plain + _OPEN_UNDER_BEAM) for base, chance in bases.items()}
        bases[Fraction(1)] = black * plain
        # An open head that two voices share is a short note's as well.
        bases |= {
            Fraction(1, 2**n): max(black, _UNSEEN_BLACK, is_shared) * stem.chance("beams", n)
            for n in range(1, 6)
        }
        direction = stem.best("direction")
        column = stem.column + (-_HALF_HEAD if direction == "up" else _HALF_HEAD)
    small = fmean(head.chance("grace", 1) for head in heads)
    place = place_of[max(heads, key=lambda h: h.centre[1] * (-1 if direction == "up" else 1))]
    values = _values(graph, heads, bases)
    return SeenEvent(heads, place, column, direction, values, stem, _cost(small) - _cost(1 - small))


def _values(
    graph: SymbolGraph, nodes: list[Node], bases: dict[Fraction, float]
) -> list[tuple[Value, float]]:
    seen = [len(graph.sources(node, Relation.DOT_OF)) for node in nodes]
    is_shared = any(len(graph.sources(node, Relation.STEM_OF)) > 1 for node in nodes)
    is_clear = any(
        d.strength > _CLEAR_DOT for n in nodes for d in graph.sources(n, Relation.DOT_OF)
    )
    dots = []
    for count in range(3):
        by_heads = fmean(node.chance("dots", count) for node in nodes)
        by_dots = fmean(number == count for number in seen)
        # A head doesn't see a dot that stands far from it, as in old prints.
        unseen = _FAR_DOT if count and by_dots and is_clear else _UNSEEN_DOT
        dots.append(
            _HEADS_SAY * _cost(by_heads + unseen) + _DOTS_SAY * _cost(by_dots + _MISSED_DOT)
        )
    if is_shared:  # the dot may be the other voice's
        dots[0] = min(dots[0], min(dots) + _OTHER_VOICES_DOT)
    options = (
        (_cost(chance) + dots[n], base, n) for base, chance in bases.items() for n in range(3)
    )
    ranked = sorted(options, key=lambda option: option[0])[:_VALUES_TRIED]
    best = ranked[0][0]
    return [(Value(base, n), cost - best) for cost, base, n in ranked if cost - best < _UNLIKELY]


def _join_beams(graph: SymbolGraph, events: list[SeenEvent]) -> None:
    by_stem = {event.stem: event for event in events if event.stem}
    for stem, event in sorted(by_stem.items(), key=lambda item: item[0].column):
        for before in graph.sources(stem, Relation.BEAMED_WITH):
            if earlier := by_stem.get(before):
                earlier.beam = earlier.beam or [earlier]
                earlier.beam.append(event)
                event.beam = earlier.beam
    for event in events:
        if event.beam and event is event.beam[0]:  # notes under one beam are all small, or none is
            shared = fmean(member.grace_cost for member in event.beam)
            for member in event.beam:
                member.grace_cost = _BEAMS_SAY * shared + _OWN_SAY * member.grace_cost


def _find_cues(events: list[SeenEvent]) -> None:
    """Grace notes stand before a full-sized one. Small notes under one, or alone, keep time."""
    for place in {event.place for event in events}:
        own = [event for event in events if event.place == place and event.absence_cost > 0]
        notes = [event for event in own if not event.is_rest]
        small = [event for event in notes if event.grace_cost < 0]
        hosts = [event.column for event in notes if event.grace_cost > _SURELY_FULL_SIZED]
        in_column = {e for e in small if any(abs(e.column - host) < _SAME_COLUMN for host in hosts)}
        is_resting = any(event.is_rest and event.values[0][0].base == 4 for event in own)
        for event in small:
            group = event.beam or [event]
            is_alongside = 2 * len(in_column.intersection(group)) >= len(group)
            is_alongside |= bool(in_column) and event.values[0][0].base >= 1
            leads_nowhere = not event.beam and not any(
                0 < note.column - event.column < _GRACE_WITHIN for note in notes
            )
            if len(small) == len(notes) or is_alongside or leads_nowhere:
                event.grace_cost, event.is_cue = _SURELY_FULL_SIZED, is_resting and not hosts
