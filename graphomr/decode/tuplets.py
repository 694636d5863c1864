"""The tuplets that may start at each chord or rest: under a numeral, or unmarked."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from statistics import fmean

from graphomr.decode.events import Ratio, SeenEvent, Tuplet
from graphomr.graph import Node
from graphomr.symbols import STAFF_SPACE

TRIPLET = 3, 2
# Numeral -> the ratios that it stands for, the usual one first.
_RATIOS: dict[int, tuple[Ratio, ...]] = {
    2: ((2, 3),), 3: (TRIPLET,), 4: ((4, 3),), 5: ((5, 4), (5, 6), (5, 3)), 6: ((6, 4),),
    7: ((7, 4), (7, 6), (7, 8)), 8: ((8, 6),), 9: ((9, 8), (9, 6)),
}  # fmt: skip
_LONGEST = 12  # chords and rests under one numeral
_SAME_COLUMN, _FURTHEST_NUMERAL = 0.8, 4.5  # staff spaces
_FAINT = 0.1  # a lesser chance of a numeral is not followed up
_NO_FINGERING = 0.2  # the chance that what looks like one counts the notes that it stands amid

# Costs. A tuplet under its numeral is likelier than none, unless it could be a fingering.
_SURELY_MARKED, _BARELY_MARKED, _OTHER_RATIO, _PART_OF_A_BEAM = -2.0, 3.0, 1.2, 0.6
_BEAMED_IN_THREES, _ADDS_UP_TO_THREE, _UNBEAMED, _AGAINST_THE_BEAMS = 1.0, 1.7, 3.0, 4.5
_LONG_NOTES = 8.0  # no engraver leaves the numeral off a triplet of those
_ODD_RUN = 2.5
HABIT = 0.4  # the share of its cost that an unmarked triplet has straight after another
_MOST_MARKED = 3  # tuplets that are tried from one event
_SLACK, _SLACK_SHARE = 0.8, 0.1  # of a numeral's place: spaces, and of the group's width
_MOST_SLACKS = 1.5
_STRENGTH_GAIN = 1.8
_RARE_NUMERAL = 1.5
_LOOKS_SAY = 0.63  # the share of an unmarked triplet's cost that its look can take off
_NEARLY_AS_LIKELY = 1.5  # a cost; a note may seem to have the dot of the voice beside it
_EVEN_RUNS = (6, 8, 12, 16, 24, 32)


def offer_tuplets(events: Sequence[SeenEvent], numerals: Sequence[Node]) -> None:
    """`events` are a bar's, from left to right."""
    timed = [event for event in events if event.absence_cost > 0 and event.grace_cost > 0]
    digits = [numeral for numeral in numerals if numeral.chance("kind", *_RATIOS) > _FAINT]
    for event in events:
        later = [other for other in timed if other.column > event.column + _SAME_COLUMN]
        event.tuplets = [*_unmarked(event, [e for e in later if e.place == event.place])]
        runs = _runs(event, later) if any(n.column > event.column for n in numerals) else ()
        groups = dict.fromkeys(run[:n] for run in runs for n in range(2, len(run) + 1))
        marked = [
            tuplet
            for group in groups
            for numeral in (numerals if len(group) == 3 or list(group) == event.beam else digits)
            for tuplet in _marked(group, numeral)
        ]
        event.tuplets += sorted(marked, key=lambda tuplet: tuplet.cost)[:_MOST_MARKED]


def _length(group: Sequence[SeenEvent]) -> Fraction:
    return sum((event.values[0][0].quarters for event in group), Fraction(0))


def _is_so_many(length: Fraction, count: int) -> bool:
    """Whether it is `count` times some plain value."""
    unit = length / count
    return (unit.numerator * unit.denominator).bit_count() == 1


def _beam_from(first: SeenEvent, later: Sequence[SeenEvent]) -> list[SeenEvent]:
    """Its own, or the one that a rest leads to."""
    if not first.is_rest:
        return first.beam
    following = (event for event in later if event.column < later[0].column + _SAME_COLUMN)
    return next((event.beam for event in following if event.beam), [])


def _runs(first: SeenEvent, later: Sequence[SeenEvent]) -> Iterator[tuple[SeenEvent, ...]]:
    """What may follow an event in its voice: all on its staff, or one way of stems, or a beam."""
    own = [event for event in later if event.place == first.place]
    options = [own, *([e for e in own if e.direction in ("", way)] for way in ("up", "down"))]
    if beam := _beam_from(first, own):
        options.append([e for e in later if e in beam or (e.is_rest and e in own)])
    for option in options:
        run = first, *option[:_LONGEST]
        together = (
            n for n, (a, b) in enumerate(pairwise(run), 1) if b.column - a.column < _SAME_COLUMN
        )
        yield run[: next(together, None)]


def _marked(group: Sequence[SeenEvent], numeral: Node) -> Iterator[Tuplet]:
    """A numeral stands at the middle of its tuplet, near the heads or the stems' ends."""
    first, last = group[0], group[-1]
    misplaced = abs(numeral.column - (first.column + last.column) / 2)
    misplaced /= _SLACK + _SLACK_SHARE * (last.column - first.column)
    if misplaced > _MOST_SLACKS or _spaces_away(numeral, group) > _FURTHEST_NUMERAL:
        return
    length = _length(group)
    cuts_a_beam = first in first.beam[1:] or last in last.beam[:-1]
    for count, ratios in _RATIOS.items():
        chance = numeral.chance("kind", count)
        if count == len(group) and not cuts_a_beam:
            chance += _NO_FINGERING * numeral.chance("kind", "fingering")
        chance *= min(1.0, _STRENGTH_GAIN * numeral.strength)
        if chance > _FAINT and _is_so_many(length, count):
            cost = _BARELY_MARKED + chance**0.5 * (_SURELY_MARKED - _BARELY_MARKED)
            cost += misplaced**2 + _PART_OF_A_BEAM * cuts_a_beam
            cost += _RARE_NUMERAL * (count not in (3, 6))  # fingerings are far commoner than these
            for ratio in ratios:
                sounding = length * ratio[1] / ratio[0]
                yield Tuplet(ratio, cost + _OTHER_RATIO * (ratio != ratios[0]), sounding)


def _spaces_away(numeral: Node, group: Sequence[SeenEvent]) -> float:
    boxes = [node.box for event in group for node in (*event.nodes, event.stem) if node]
    top, bottom, y = min(box[1] for box in boxes), max(box[3] for box in boxes), numeral.centre[1]
    return max(top - y, y - bottom) / STAFF_SPACE


def in_a_habit(events: Sequence[SeenEvent]) -> None:
    """Make unmarked triplets likelier, as they are after a bar that had some."""
    for event in events:
        event.tuplets = [
            t if t.quarters else t._replace(cost=t.cost * HABIT) for t in event.tuplets
        ]


def _unmarked(first: SeenEvent, later: Sequence[SeenEvent]) -> Iterator[Tuplet]:
    group = first.beam or [first, *later[:2]]
    looks = fmean(node.chance("tuplet", 1) for event in group for node in event.nodes)
    yield Tuplet(TRIPLET, _triplet_cost(first, later) * (1 - _LOOKS_SAY * looks))
    size = len(first.beam)
    if size >= 5 and size not in _EVEN_RUNS and first is first.beam[0]:
        yield Tuplet((size, 1 << (size.bit_length() - 1)), _ODD_RUN)


def _triplet_cost(first: SeenEvent, later: Sequence[SeenEvent]) -> float:
    """By how well the beams, with the rests beside them, group notes in threes."""
    if first in first.beam[1:]:
        return _ADDS_UP_TO_THREE if _starts_three_within_its_beam(first) else _AGAINST_THE_BEAMS
    beam = _beam_from(first, later)
    if not beam:
        three = [first, *later[:2]]
        return _LONG_NOTES if all(event.values[0][0].base >= 1 for event in three) else _UNBEAMED
    rests = (event for event in later if event.is_rest and event.column < beam[-1].column)
    group = [*{first, *beam, *rests}]
    if len(group) % 3 == 0 and _are_alike(group):
        return _BEAMED_IN_THREES
    after = [event for event in later if event.column > beam[-1].column][:1]
    with_rest = group + [event for event in after if event.is_rest]
    is_three = any(_is_so_many(_length(own), 3) for own in (group, with_rest))
    starts_with_three = first in beam and _opens_with_three(beam)
    return _ADDS_UP_TO_THREE if is_three or starts_with_three else _AGAINST_THE_BEAMS


def _are_alike(events: Sequence[SeenEvent]) -> bool:
    likely = (
        {value for value, cost in event.values if cost < _NEARLY_AS_LIKELY} for event in events
    )
    return bool(set.intersection(*likely))


def _opens_with_three(beam: Sequence[SeenEvent]) -> bool:
    return len(beam) > 3 and _are_alike(beam[:3]) and _length(beam[3:4]) != _length(beam[:1])


def _starts_three_within_its_beam(event: SeenEvent) -> bool:
    alike = (list(run) for _, run in groupby(event.beam, lambda own: own.values[0][0]))
    opens_a_run = any(run[0] is event and len(run) % 3 == 0 for run in alike)
    return opens_a_run or len(event.beam) % 3 == event.beam.index(event) % 3 == 0
