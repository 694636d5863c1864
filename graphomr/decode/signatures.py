"""Key signatures. Every system repeats them on every staff, so one misread sign is outvoted."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from graphomr.decode.layout import PageBar
from graphomr.decode.openings import may_open_a_piece
from graphomr.graph import Node, Relation, SymbolGraph
from xunpu.inference import Array
from xunpu.score import StaffId

_SIGNATURES = np.arange(-7, 8)
_NO_SIGNS = 7  # its place among them
_WIDEST = 14  # staff spaces that a clef and seven sharps take up
_OTHER_PARTS = 0.45  # their say: most parts share a key, but a clarinet's differs
_FAINTEST = 0.18
_LIKE_A_KEY_SIGN = 0.4
_STRENGTH_GAIN = 2.5
_FALSE_SIGN = 1.4  # against 1 for a sign that was missed
_CLEAR = 0.4
_BARE, _UNSURE = 0.5, 0.9  # misfits of no signature, under which a line has none, or may have none
# What a change of signature costs, and how that grows with the staves:
_AT_A_NEW_SYSTEM, _WITHIN_A_SYSTEM, _STAVES_POWER = 2.4, 1.3, 0.6
_ANNOUNCED = 0.7


def _is_in_a_key(sign: Node) -> bool:
    return sign.chance("kind", "key-sharp", "key-flat", "key-natural") > _LIKE_A_KEY_SIGN


def _misfits(graph: SymbolGraph, bar: PageBar, place: StaffId) -> Array | None:
    """How badly each signature fits the signs that open this staff's bar; None if it has none."""
    free = [
        s
        for s in bar.of_type(place, "accidental", _FAINTEST)
        if not graph.targets(s, Relation.ACCIDENTAL_OF) and -3 < int(s.best("step")) < 11
    ]
    keyed = list(filter(_is_in_a_key, free))
    early = [sign for sign in free if sign.column < bar.first_event()]
    if bar.opens_system:  # part of a clef or sign may have been taken for the first note
        signs = [
            s for s in free if s in early or (s in keyed and s.column < bar.node.column + _WIDEST)
        ]
    elif not (signs := [sign for sign in early if sign in keyed]):
        return None
    sharps, flats = (
        sum(
            min(1.0, _STRENGTH_GAIN * sign.strength) * sign.chance("kind", kind, f"key-{kind}")
            for sign in signs
        )
        for kind in ("sharp", "flat")
    )
    surplus = np.stack([np.maximum(_SIGNATURES, 0) - sharps, np.maximum(-_SIGNATURES, 0) - flats])
    # Missing a sign is likelier than seeing one that isn't there.
    return np.where(surplus > 0, surplus, -_FALSE_SIGN * surplus).sum(0)


def read_signatures(graph: SymbolGraph, bars: list[PageBar], parts: int) -> list[tuple[int, ...]]:
    """Each part's signature in each bar."""
    seen = [{place: _misfits(graph, bar, place) for place in bar.symbols} for bar in bars]
    _carry_first_line(graph, bars, seen)
    expected = [False, *(_announces_a_change(graph, *pair) for pair in pairwise(bars))]
    each_part = (_part_signatures(bars, seen, expected, part) for part in range(parts))
    return list(zip(*each_part, strict=True))


def _announces_a_change(graph: SymbolGraph, before: PageBar, bar: PageBar) -> bool:
    """By a double bar, or by a signature after a system's last barline."""
    if before.is_closed_by_sign() or not bar.opens_system:
        return before.is_closed_by_sign()
    return any(
        sign.box[0] > before.node.box[2] and sign.strength > _CLEAR and _is_in_a_key(sign)
        for staff in before.staves.values()
        for sign in graph.sources(staff, Relation.ON_STAFF, "accidental")
    )


def _carry_first_line(
    graph: SymbolGraph, bars: list[PageBar], seen: list[dict[StaffId, Array | None]]
) -> None:
    """Lead sheets often print the key only once.

    A change to C has naturals, or a double bar after a line that did print its key.
    """
    has_key, is_carried = not _is_bare(seen[0], _UNSURE), False
    for index, (before, bar) in enumerate(pairwise(bars), 1):
        if not bar.opens_system:
            continue
        if may_open_a_piece(before, bar):
            has_key, is_carried = not _is_bare(seen[index], _UNSURE), False
            continue
        is_carried = (
            has_key
            and len(bar.symbols) == 1
            and _is_bare(seen[index], _BARE)
            and (is_carried or not before.is_closed_by_sign())
            and before.node.best("closing") != "final"
            and not _has_loose_naturals(graph, (*before.staves.values(), *bar.staves.values()))
        )
        if is_carried:
            seen[index] = dict.fromkeys(seen[index])


def _is_bare(misfits: dict[StaffId, Array | None], most_signs: float) -> bool:
    return all(misfit is None or misfit[_NO_SIGNS] < most_signs for misfit in misfits.values())


def _has_loose_naturals(graph: SymbolGraph, staves: Iterable[Node]) -> bool:
    return any(
        sign.chance("kind", "natural", "key-natural") > 0.5 and sign.strength > _CLEAR
        for staff in staves
        for sign in graph.sources(staff, Relation.ON_STAFF, "accidental")
        if not graph.targets(sign, Relation.ACCIDENTAL_OF)
    )


def _part_signatures(
    bars: list[PageBar], seen: list[dict[StaffId, Array | None]], expected: list[bool], part: int
) -> list[int]:
    totals, trail = np.zeros(len(_SIGNATURES)), []
    for bar, misfits, is_expected in zip(bars, seen, expected, strict=True):
        found = {place: misfit for place, misfit in misfits.items() if misfit is not None}
        # Within a system, signs are printed only for a change; opening one, they may be misread.
        change = _AT_A_NEW_SYSTEM if bar.opens_system else _WITHIN_A_SYSTEM
        change *= len(misfits) ** _STAVES_POWER
        change = _ANNOUNCED if is_expected else change
        limit = totals.min() + (change if 2 * len(found) >= len(misfits) else 1e6)
        trail.append(np.where(totals <= limit, np.arange(len(totals)), totals.argmin()))
        totals = np.minimum(totals, limit)
        for place, misfit in found.items():
            weight = 1.0 if place[0] == part else _OTHER_PARTS / max(1, len(misfits) - 2)
            totals += weight * np.minimum(misfit, 3 if bar.opens_system else 2)
    path = [int(totals.argmin())]
    for came_from in reversed(trail[1:]):
        path.append(int(came_from[path[-1]]))
    return [int(_SIGNATURES[state]) for state in reversed(path)]
