"""The parts of the score, and which staff of each system plays which."""

from dataclasses import dataclass
from statistics import fmean

from graphomr.graph import Node, Relation, SymbolGraph
from xunpu.score import Part

Place = tuple[int, int]  # part, and staff within it

_QUARTET = (("Violin I", 40), ("Violin II", 40), ("Viola", 41), ("Cello", 42))
_VOICE = 53


@dataclass(frozen=True)
class Bar:
    """One measure on the page, with the symbols on each staff from left to right."""

    node: Node
    symbols: dict[Place, list[Node]]
    opens_system: bool

    def of_type(self, place: Place, type_: str, strength: float = 0.0) -> list[Node]:
        return [n for n in self.symbols.get(place, []) if n.type == type_ and n.strength > strength]

    def first_event(self) -> float:
        """The column of the first note or rest."""
        events = [n for nodes in self.symbols.values() for n in nodes if n.type in ("head", "rest")]
        return min((node.column for node in events if node.strength > 0.45), default=float("inf"))

    def is_closed_by_sign(self) -> bool:
        return self.node.best("closing") != "single"


def read_layout(graph: SymbolGraph) -> tuple[tuple[Part, ...], list[Bar]]:
    systems = {s: graph.sources(s, Relation.IN_SYSTEM, "staff") for s in graph.nodes("system")}
    parts = _parts(list(systems.values()))
    places = places_of(parts)
    bars = []
    for system, staves in systems.items():
        # A system with fewer staves has nearly always lost its singer, at the top.
        place_of = dict(zip(reversed(staves), reversed(places), strict=False))
        for index, measure in enumerate(graph.sources(system, Relation.IN_SYSTEM, "measure")):
            symbols: dict[Place, list[Node]] = {place_of[staff]: [] for staff in staves}
            for node in sorted(graph.sources(measure, Relation.IN_MEASURE), key=lambda n: n.column):
                symbols[place_of[graph.targets(node, Relation.ON_STAFF)[0]]].append(node)
            bars.append(Bar(measure, symbols, index == 0))
    return parts, bars


def places_of(parts: tuple[Part, ...]) -> list[Place]:
    return [(index, staff + 1) for index, part in enumerate(parts) for staff in range(part.staves)]


def _parts(systems: list[list[Node]]) -> tuple[Part, ...]:
    count = max(map(len, systems))
    full = [staves for staves in systems if len(staves) == count]
    braced = [fmean(staves[row].chance("braced", 1) for staves in full) for row in range(count)]
    sizes = [1]
    for row in range(count - 1):
        # With three staves or fewer, the lowest two are a keyboard's on little evidence.
        needed = 0.2 if row == count - 2 and count <= 3 else 0.55
        if braced[row] > needed and braced[row] >= braced[row + 1] and sizes[-1] == 1:
            sizes[-1] += 1
        else:
            sizes.append(1)
    if sizes == [1] * 4:
        return tuple(Part(name, 1, program) for name, program in _QUARTET)
    if sizes == [1, 2]:
        return Part("Voice", 1, _VOICE), Part()
    return tuple(Part() if size > 1 else Part(f"Part {n}", 1) for n, size in enumerate(sizes, 1))
