"""The bars of the score, each with the symbols of every staff that is read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from graphomr.decode.parts import cast
from graphomr.decode.text.names import names_of
from graphomr.graph import Node, Relation, SymbolGraph
from graphomr.symbols import STAFF_SPACE
from xunpu.errors import InputError
from xunpu.score import Part, StaffId

_UNSUPPORTED = {"tab": "tablature", "percussion": "percussion notation"}
_OSSIA_WIDTH = 0.6  # of its system's
_CLEAR = 0.45
_COURTESY_WITHIN = 3 * STAFF_SPACE  # of the closing barline


@dataclass(frozen=True)
class PageBar:
    """One measure on the page, with the symbols on each staff from left to right."""

    node: Node
    system: Node
    staves: dict[StaffId, Node]
    symbols: dict[StaffId, list[Node]]
    opens_system: bool
    cautions: tuple[str, ...] = ()

    @property
    def is_long_rest(self) -> bool:
        return self.node.best("bars_of_rest") != "0"

    def of_type(self, place: StaffId, type_: str, strength: float = 0.0) -> list[Node]:
        return [n for n in self.symbols.get(place, []) if n.type == type_ and n.strength > strength]

    def first_event(self) -> float:
        """The column of the first note or rest."""
        events = [n for nodes in self.symbols.values() for n in nodes if n.type in ("head", "rest")]
        return min((node.column for node in events if node.strength > _CLEAR), default=float("inf"))

    def end_of_signatures(self, part: int) -> float:
        """In pixels, where the music starts in a bar in which the part has no notes."""
        left, _, right, _ = self.node.box
        ends = (
            sign.box[2]
            for type_ in ("clef", "accidental", "metre")
            for sign in self.of_type((part, 1), type_, _CLEAR)
        )
        return max((end for end in ends if end < right - _COURTESY_WITHIN), default=left)

    def is_closed_by_sign(self) -> bool:
        return self.node.best("closing") != "single"


def read_layout(graph: SymbolGraph) -> tuple[tuple[Part, ...], list[PageBar], list[str]]:
    """The parts, the bars, and notices of what was left out."""
    systems = {system: _staves_of(graph, system) for system in graph.nodes("system")}
    clefs = {staff: _opening_clef(graph, staff) for staves in systems.values() for staff in staves}
    unread = [clef for clef in clefs.values() if clef in _UNSUPPORTED]
    kinds = set(unread) if len(unread) > len(systems) / 2 else set()
    unsupported = " and ".join(_UNSUPPORTED[kind] for kind in sorted(kinds))
    kept, ossias = {}, {}
    for system, staves in systems.items():
        readable = [staff for staff in staves if clefs[staff] not in kinds]
        ossias[system] = [staff for staff in readable if _is_ossia(staff, staves)]
        main = [staff for staff in readable if staff not in ossias[system]]
        if main and graph.sources(system, Relation.IN_SYSTEM, "measure"):
            kept[system] = main
    if not kept:
        cause = f"{unsupported} cannot be read" if kinds else "no notes found on the staves"
        raise InputError(cause)
    parts, places = cast(graph, list(kept.values()), clefs)
    bars: list[PageBar] = []
    for system, staves in kept.items():
        own = {places[staff]: staff for staff in staves}
        is_guess = len(staves) < len(places_of(parts)) and not _is_plain(graph, own, parts)
        bars += _bars_of(graph, system, own, ossias[system], is_guess)
    return parts, bars, [f"The staves of {unsupported} were left out."] if kinds else []


def _bars_of(
    graph: SymbolGraph,
    system: Node,
    staves: dict[StaffId, Node],
    ossias: list[Node],
    are_players_guessed: bool,
) -> Iterator[PageBar]:
    place_of = {staff: place for place, staff in staves.items()}
    for index, measure in enumerate(graph.sources(system, Relation.IN_SYSTEM, "measure")):
        symbols: dict[StaffId, list[Node]] = {place: [] for place in staves}
        for node in sorted(graph.sources(measure, Relation.IN_MEASURE), key=lambda n: n.column):
            for staff in set(graph.targets(node, Relation.ON_STAFF)) & place_of.keys():
                symbols[place_of[staff]].append(node)
        cautions = []
        if are_players_guessed and not index:
            cautions.append("this system has fewer staves than others")
        if any(staff.box[0] < measure.centre[0] < staff.box[2] for staff in ossias):
            cautions.append("a short extra staff, such as an ossia, was left out")
        yield from _unfolded(PageBar(measure, system, staves, symbols, not index, tuple(cautions)))


def _staves_of(graph: SymbolGraph, system: Node) -> list[Node]:
    """Less any scrap of ruled lines without a clef or a note, such as a piece of tablature."""
    return [
        staff
        for staff in graph.sources(system, Relation.IN_SYSTEM, "staff")
        if staff.box[2] - staff.box[0] > (system.box[2] - system.box[0]) / 2
        or any(n.strength > 0.5 for n in graph.sources(staff, Relation.ON_STAFF, "clef", "head"))
    ]


def _opening_clef(graph: SymbolGraph, staff: Node) -> str:
    if staff.chance("lines", 6):
        return "tab"
    clefs = [
        c for c in graph.sources(staff, Relation.ON_STAFF, "clef") if c.box[0] < staff.box[0] + 60
    ]
    return max(clefs, key=lambda clef: clef.strength).best() if clefs else ""


def _is_ossia(staff: Node, staves: list[Node]) -> bool:
    widest = max(other.box[2] - other.box[0] for other in staves)
    return len(staves) > 2 and staff.box[2] - staff.box[0] < _OSSIA_WIDTH * widest


def _is_plain(graph: SymbolGraph, staves: dict[StaffId, Node], parts: tuple[Part, ...]) -> bool:
    """Whether a system says who plays: by its names, or by being the keyboard's alone."""
    is_keyboard = len(staves) == 2 and all(parts[part].staves == 2 for part, _ in staves)
    return is_keyboard or len(names_of(graph, list(staves.values()))) == len(staves)


def _unfolded(bar: PageBar) -> list[PageBar]:
    """A multi-bar rest as so many bars."""
    node, plain = bar.node, {"single": 1.0}
    count = max(int(node.best("bars_of_rest")), 1)
    bars = [bar]
    for number in range(1, count):
        before, readings = bars[-1].node, node.readings | {"opening": plain}
        readings.pop("ending", None)
        bars[-1] = replace(
            bars[-1], node=replace(before, readings=before.readings | {"closing": plain})
        )
        bars.append(
            PageBar(
                replace(node, id=f"{node.id}+{number}", readings=readings),
                bar.system,
                bar.staves,
                {p: [] for p in bar.symbols},
                False,
            )
        )
    return bars


def systems_of(bars: list[PageBar]) -> list[range]:
    """The indices of each system's bars."""
    starts = [index for index, bar in enumerate(bars) if bar.opens_system]
    return [range(first, last) for first, last in pairwise([*starts, len(bars)])]


def places_of(parts: tuple[Part, ...]) -> list[StaffId]:
    return [(index, staff + 1) for index, part in enumerate(parts) for staff in range(part.staves)]
