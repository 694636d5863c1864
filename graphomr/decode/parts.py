"""The parts of the score, and which staff of each system plays which."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby, pairwise
from statistics import fmean

from graphomr.decode.instruments import instrument_in, is_keyboard, program_of
from graphomr.decode.text.lines import TextLine, has_letters, words_beside
from graphomr.decode.text.names import names_of
from graphomr.decode.text.terms import is_term
from graphomr.graph import Node, SymbolGraph
from xunpu.formats.instruments import ON_TWO_STAVES
from xunpu.score import Part, StaffId

_SAME_NAME, _OTHER_NAME, _BRACE, _NEW_PART = 6.0, -8.0, 3.0, -3.0  # what each counts in a match
_WORDS_OF_A_SINGER = 5  # under a staff, in a usual system
_SHORTEST_FULL_NAME = 6
_LOWER_ROW = 0.01  # which breaks ties
_BRACED = 0.45  # the chance from which two staves are one player's
_LIKELY_A_KEYBOARD = 0.2


@dataclass(eq=False)
class _Row:
    """One staff of the whole score, as it appears in each system."""

    staves: list[Node] = field(default_factory=list)
    clefs: Counter[str] = field(default_factory=Counter)
    name: TextLine | None = None


def cast(
    graph: SymbolGraph, systems: list[list[Node]], clefs: dict[Node, str]
) -> tuple[tuple[Part, ...], dict[Node, StaffId]]:
    """The parts, and each staff's place among them."""
    names = {staff: name for staves in systems for staff, name in names_of(graph, staves).items()}
    rows: list[_Row] = []
    for staves in sorted(systems, key=lambda staves: -len(staves)):
        rows = _merged(rows, staves, clefs, names)
    parts: list[Part] = []
    places: dict[Node, StaffId] = {}
    for group in _players(graph, rows):
        places |= {s: (len(parts), n) for n, row in enumerate(group, 1) for s in row.staves}
        parts.append(_part(group))
    return tuple(parts), places


def _part(rows: list[_Row]) -> Part:
    name = next((row.name.text for row in rows if row.name), "")
    if len(rows) > 1 and program_of(name) not in ON_TWO_STAVES:
        return Part()
    is_abbreviated = len(name.split()[-1]) < _SHORTEST_FULL_NAME if name else False
    return Part(name if is_abbreviated else name.rstrip("."), len(rows), program_of(name) or 0)


def _merged(
    rows: list[_Row], staves: list[Node], clefs: dict[Node, str], names: dict[Node, TextLine]
) -> list[_Row]:
    """With a system's staves on the rows that suit them, or on new ones if their names are new.

    Of equal choices the lowest rows are taken, since it is singers who rest.
    """

    def fit(staff: Node, index: int) -> float:
        row = rows[index]
        total = row.clefs[clefs[staff]] / row.clefs.total() + _LOWER_ROW * index
        total += _BRACE * (1 - abs(staff.chance("braced", 1) - _braced(row)))
        return total + _likeness(names.get(staff), row.name)

    @cache
    def best(first: int, first_row: int) -> tuple[float, tuple[int | None, ...]]:
        if first == len(staves):
            return 0.0, ()
        is_named = staves[first] in names and program_of(names[staves[first]].text) is not None
        total, rest = best(first + 1, first_row)
        options = [(total + (_NEW_PART if is_named else 10 * _NEW_PART), (None, *rest))]
        for index in range(first_row, len(rows)):
            total, rest = best(first + 1, index + 1)
            options.append((total + fit(staves[first], index), (index, *rest)))
        return max(options, key=lambda option: option[0])

    is_full = len(staves) == len(rows) and not all(staff in names for staff in staves)
    chosen = range(len(rows)) if is_full else best(0, 0)[1]
    merged, at = list(rows), 0
    for staff, index in zip(staves, chosen, strict=True):
        if index is None:
            merged.insert(at, _Row())
        else:
            at = merged.index(rows[index])
        row, at = merged[at], at + 1
        row.staves.append(staff)
        row.clefs[clefs[staff]] += 1
        if staff in names and (not row.name or len(names[staff].text) > len(row.name.text) + 2):
            row.name = names[staff]  # in full, as the first system has it
    return merged


def _likeness(name: TextLine | None, other: TextLine | None) -> float:
    if not name or not other or None in (program_of(name.text), program_of(other.text)):
        return 0
    if program_of(name.text) != program_of(other.text):
        return 0 if _may_abbreviate(name.text, other.text) else _OTHER_NAME
    is_same = instrument_in(name.text)[:3] == instrument_in(other.text)[:3]
    return _SAME_NAME * is_same + (name.text.split()[-1] == other.text.split()[-1])


def _may_abbreviate(*names: str) -> bool:
    """Whether one may be short for the other: "V." is a voice as well as a violin."""
    short, full = sorted((name.lower() for name in names), key=len)
    letters = ".*".join(filter(str.isalpha, short.rpartition(".")[0]))
    return bool(letters and has_letters(full, 5) and re.match(letters, full))


def _braced(row: _Row) -> float:
    return fmean(staff.chance("braced", 1) for staff in row.staves)


def _players(graph: SymbolGraph, rows: list[_Row]) -> list[list[_Row]]:
    """The rows, with a keyboard's two together."""
    braced = [_braced(row) for row in rows]
    if len(rows) > 2:  # what joins every staff to the next is a bracket or a barline, and no brace
        braced = [max(chance - min(braced[:-1]), 0) for chance in braced]
    for is_held, run in groupby(enumerate(list(braced)), key=lambda gap: gap[1] > _BRACED):
        gaps = [index for index, _ in run]
        if is_held and len(gaps) > 2:  # and so is what holds four staves or more
            braced[gaps[0] : gaps[-1] + 1] = [0] * len(gaps)
    groups = [[rows[0]]]
    for index, (upper, lower) in enumerate(pairwise(rows)):
        # With three staves or fewer, the lowest two are a keyboard's on little evidence.
        needed = _LIKELY_A_KEYBOARD if index == len(rows) - 2 and len(rows) <= 3 else _BRACED
        is_joined = braced[index] > needed and braced[index] >= braced[index + 1]
        if upper.name and lower.name:
            is_unknown = program_of(upper.name.text) is None
            is_one = is_keyboard(upper.name.text) or (is_unknown and is_joined)
            is_joined = upper.name == lower.name and is_one
        elif is_joined and _is_sung(graph, upper):
            is_joined = False
        if not is_joined or len(groups[-1]) > 1:
            groups.append([])
        groups[-1].append(lower)
    return groups


def _is_sung(graph: SymbolGraph, upper: _Row) -> bool:
    """Singers' barlines stop at each staff, to leave room for the words, even beside a brace."""
    words = [
        sum(
            has_letters(word.best("text"), 2) and not is_term(word.best("text"))
            for word in words_beside(graph, staff, is_below=True)
        )
        for staff in upper.staves
    ]
    barred = fmean(staff.chance("barred", 1) for staff in upper.staves)
    return fmean(words) >= _WORDS_OF_A_SINGER and barred < 0.5
