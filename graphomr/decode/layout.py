"""The parts of the score, and which staff of each system plays which."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations, islice, pairwise
from statistics import fmean

from graphomr.graph import Node, Relation, SymbolGraph
from xunpu.errors import InputError
from xunpu.score import Part

Place = tuple[int, int]  # part, and staff within it

_QUARTET = (("Violin I", 40), ("Violin II", 40), ("Viola", 41), ("Cello", 42))
_VOICE = 53
_UNSUPPORTED = {"tab": "tablature", "percussion": "percussion notation"}
_MOST_OPTIONS = 5000


@dataclass(frozen=True)
class Bar:
    """One measure on the page, with the symbols on each staff from left to right."""

    node: Node
    system: Node
    symbols: dict[Place, list[Node]]
    opens_system: bool
    cautions: tuple[str, ...] = ()

    @property
    def is_long_rest(self) -> bool:
        return self.node.best("bars_of_rest") != "0"

    def of_type(self, place: Place, type_: str, strength: float = 0.0) -> list[Node]:
        return [n for n in self.symbols.get(place, []) if n.type == type_ and n.strength > strength]

    def first_event(self) -> float:
        """The column of the first note or rest."""
        events = [n for nodes in self.symbols.values() for n in nodes if n.type in ("head", "rest")]
        return min((node.column for node in events if node.strength > 0.45), default=float("inf"))

    def is_closed_by_sign(self) -> bool:
        return self.node.best("closing") != "single"


def read_layout(graph: SymbolGraph) -> tuple[tuple[Part, ...], list[Bar], list[str]]:
    """The parts, the bars, and notices of what was left out."""
    systems = {s: graph.sources(s, Relation.IN_SYSTEM, "staff") for s in graph.nodes("system")}
    clefs = {staff: _opening_clef(graph, staff) for staves in systems.values() for staff in staves}
    unread = [clef for clef in clefs.values() if clef in _UNSUPPORTED]
    kinds = set(unread) if len(unread) > len(systems) / 2 else set()
    unsupported = " and ".join(_UNSUPPORTED[kind] for kind in sorted(kinds))
    kept = {
        system: [s for s in staves if clefs[s] not in kinds and not _is_ossia(s, staves)]
        for system, staves in systems.items()
    }
    kept = {
        s: staves
        for s, staves in kept.items()
        if staves and graph.sources(s, Relation.IN_SYSTEM, "measure")
    }
    if not kept:
        raise InputError(
            f"{unsupported} cannot be read" if kinds else "no notes found on the staves"
        )
    parts = _parts(list(kept.values()))
    places = places_of(parts)
    full = [staves for staves in kept.values() if len(staves) == len(places)]
    usual = [Counter(clefs[staff] for staff in row) for row in zip(*full, strict=True)]
    bars = []
    for system, staves in kept.items():
        place_of = dict(zip(staves, _likeliest_places(staves, places, clefs, usual), strict=True))
        ossias = [s for s in systems[system] if s not in staves and clefs[s] not in kinds]
        for index, measure in enumerate(graph.sources(system, Relation.IN_SYSTEM, "measure")):
            symbols: dict[Place, list[Node]] = {place: [] for place in place_of.values()}
            for node in sorted(graph.sources(measure, Relation.IN_MEASURE), key=lambda n: n.column):
                for staff in set(graph.targets(node, Relation.ON_STAFF)) & place_of.keys():
                    symbols[place_of[staff]].append(node)
            cautions = ["this system has fewer staves than others"] * (
                not index and len(staves) < len(places)
            )
            if any(staff.box[0] < measure.centre[0] < staff.box[2] for staff in ossias):
                cautions.append("a short extra staff, such as an ossia, was left out")
            bars += _unfolded(Bar(measure, system, symbols, index == 0, tuple(cautions)))
    return parts, bars, [f"The staves of {unsupported} were left out."] * bool(kinds)


def _opening_clef(graph: SymbolGraph, staff: Node) -> str:
    clefs = [
        c for c in graph.sources(staff, Relation.ON_STAFF, "clef") if c.box[0] < staff.box[0] + 60
    ]
    return max(clefs, key=lambda clef: clef.strength).best() if clefs else ""


def _is_ossia(staff: Node, staves: list[Node]) -> bool:
    widest = max(other.box[2] - other.box[0] for other in staves)
    return len(staves) > 2 and staff.box[2] - staff.box[0] < 0.6 * widest


def _likeliest_places(
    staves: list[Node], places: list[Place], clefs: dict[Node, str], usual: list[Counter[str]]
) -> list[Place]:
    """By clefs and braces; of equal choices the lowest parts, since it is singers who rest."""

    def fit(rows: tuple[int, ...]) -> float:
        total = sum(
            usual[row][clefs[s]] / usual[row].total() for s, row in zip(staves, rows, strict=True)
        )
        for staff, (upper, lower) in zip(staves, pairwise(rows), strict=False):
            total += 3 * staff.chance("braced", int(places[upper][0] == places[lower][0]))
        return total + 0.01 * sum(rows)

    options = islice(combinations(range(len(places)), len(staves)), _MOST_OPTIONS)
    return [places[row] for row in max(options, key=fit)]


def _unfolded(bar: Bar) -> list[Bar]:
    """A multi-bar rest as so many bars."""
    node, plain = bar.node, {"single": 1.0}
    count = max(int(node.best("bars_of_rest")), 1)
    bars = [bar]
    for number in range(1, count):
        before, readings = bars[-1].node, node.readings | {"opening": plain}
        bars[-1] = replace(
            bars[-1], node=replace(before, readings=before.readings | {"closing": plain})
        )
        bars.append(
            Bar(
                replace(node, id=f"{node.id}+{number}", readings=readings),
                bar.system,
                {p: [] for p in bar.symbols},
                False,
            )
        )
    return bars


def systems_of(bars: list[Bar]) -> list[range]:
    """The indices of each system's bars."""
    starts = [index for index, bar in enumerate(bars) if bar.opens_system]
    return [range(first, last) for first, last in pairwise([*starts, len(bars)])]


def places_of(parts: tuple[Part, ...]) -> list[Place]:
    return [(index, staff + 1) for index, part in enumerate(parts) for staff in range(part.staves)]


def _parts(systems: list[list[Node]]) -> tuple[Part, ...]:
    count = max(map(len, systems))
    full = [staves for staves in systems if len(staves) == count]
    braced = [fmean(staves[row].chance("braced", 1) for staves in full) for row in range(count)]
    if count > 2:  # what joins every staff to the next is a bracket or a barline, and no brace
        braced = [max(chance - min(braced[:-1]), 0) for chance in braced]
    sizes = [1]
    for row in range(count - 1):
        # With three staves or fewer, the lowest two are a keyboard's on little evidence.
        needed = 0.2 if row == count - 2 and count <= 3 else 0.45
        if braced[row] > needed and braced[row] >= braced[row + 1] and sizes[-1] == 1:
            sizes[-1] += 1
        else:
            sizes.append(1)
    if sizes == [1] * 4:
        return tuple(Part(name, 1, program) for name, program in _QUARTET)
    if sizes == [1, 2]:
        return Part("Voice", 1, _VOICE), Part()
    return tuple(Part() if size > 1 else Part(f"Part {n}", 1) for n, size in enumerate(sizes, 1))
