"""Where chord symbols fall, when a file piles several onto one long note."""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from math import ceil

from xunpu.score import Direction, Measure


def with_symbols_spread(measure: Measure) -> Measure:
    """They share the time up to the next note or symbol, by beats if there are enough."""
    piles: dict[tuple[int, int, Fraction], dict[Direction, None]] = defaultdict(dict)
    for symbol in (d for d in measure.directions if d.kind == "chord"):
        piles[symbol.part, symbol.staff, symbol.onset][symbol] = None
    beat = measure.metre.quarters / len(measure.metre.beats)
    moved = {}
    for (part, staff, onset), pile in piles.items():
        if len(pile) == 1:
            continue
        places = [*piles, *((note.part, note.staff, note.onset) for note in measure.notes)]
        later = (time for p, s, time in places if (p, s) == (part, staff) and time > onset)
        share = (min(later, default=measure.length) - onset) / len(pile)
        for index, symbol in enumerate(pile):
            wait = ceil(index * share / beat) * beat if share >= beat else index * share
            moved[symbol] = replace(symbol, onset=onset + max(wait, Fraction(0)))
    if not moved:
        return measure
    return replace(measure, directions=tuple(moved.get(d, d) for d in measure.directions))
