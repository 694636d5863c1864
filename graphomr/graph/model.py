"""Nodes and their relations."""

from dataclasses import dataclass, field
from enum import StrEnum

from graphomr.symbols import STAFF_SPACE, Box


class Relation(StrEnum):
    IN_SYSTEM = "in_system"  # staff or measure -> system
    ON_STAFF = "on_staff"  # symbol -> staff
    IN_MEASURE = "in_measure"  # symbol -> measure
    STEM_OF = "stem_of"  # stem -> head
    BEAMED_WITH = "beamed_with"  # stem -> the next stem
    ACCIDENTAL_OF = "accidental_of"  # accidental -> head
    DOT_OF = "dot_of"  # dot -> head or rest
    MARK_OF = "mark_of"  # articulation, ornament or tuplet numeral -> head or rest
    TIED_TO = "tied_to"  # head -> later head
    STARTS_AT = "starts_at"  # curve -> head
    ENDS_AT = "ends_at"  # curve -> head
    SHIFTS = "shifts"  # octave line -> head
    SOUNDS_WITH = "sounds_with"  # head or rest -> another that the decoder starts with it


@dataclass(frozen=True, eq=False)
class Node:
    """A system, staff, measure, stem, curve, hairpin, octave, simile, text, or of `FAMILIES`."""

    id: str
    type: str
    page: int
    box: Box
    column: float = 0.0  # in staff spaces, the same for symbols that stand above each other
    strength: float = 1.0  # how sure the network is that it is there
    readings: dict[str, dict[str, float]] = field(default_factory=dict)  # attribute, value, chance

    @property
    def centre(self) -> tuple[float, float]:
        return (self.box[0] + self.box[2]) / 2, (self.box[1] + self.box[3]) / 2

    def best(self, attribute: str = "kind") -> str:
        return max(self.readings[attribute].items(), key=lambda item: item[1])[0]

    def chance(self, attribute: str, *values: object) -> float:
        return sum(self.readings.get(attribute, {}).get(str(value), 0.0) for value in values)


Edge = tuple[Node, Relation, Node]


class SymbolGraph:
    """Nodes and edges keep the order in which they were added, which is reading order."""

    def __init__(self) -> None:
        self.pages: list[list[list[float]]] = []  # each image's 2 x 3 matrix to its sheet
        self.page_numbers: list[int] = []  # each sheet's among all pages given, covers included
        # By those numbers: music of which few or no staves were found.
        self.unread_pages: list[int] = []
        self._nodes: dict[str, Node] = {}
        self._edges: dict[Edge, None] = {}
        self._targets: dict[tuple[str, Relation], list[Node]] = {}
        self._sources: dict[tuple[str, Relation], list[Node]] = {}

    def page_number(self, node: Node) -> int:
        """As the user counts. A node's own `page` counts only the sheets that were read."""
        return dict(enumerate(self.page_numbers, 1)).get(node.page, node.page)

    def add(self, node: Node) -> Node:
        self._nodes[node.id] = node
        return node

    def add_new(
        self,
        type_: str,
        page: int,
        box: Box,
        x: float = 0,
        strength: float = 1,
        **readings: dict[str, float],
    ) -> Node:
        """`x` is its column, in pixels."""
        left, top, right, bottom = (round(float(side), 1) for side in box)
        name, column = f"{type_}{len(self._nodes)}", round(float(x) / STAFF_SPACE, 2)
        return self.add(
            Node(
                name, type_, page, (left, top, right, bottom), column, round(strength, 3), readings
            )
        )

    def relate(self, source: Node, relation: Relation, target: Node) -> None:
        if (source, relation, target) not in self._edges:
            self._edges[source, relation, target] = None
            self._targets.setdefault((source.id, relation), []).append(target)
            self._sources.setdefault((target.id, relation), []).append(source)

    def get(self, name: str) -> Node | None:
        return self._nodes.get(name)

    def nodes(self, *types: str) -> list[Node]:
        return [node for node in self._nodes.values() if not types or node.type in types]

    def edges(self) -> list[Edge]:
        return list(self._edges)

    def targets(self, node: Node, relation: Relation) -> list[Node]:
        return list(self._targets.get((node.id, relation), ()))

    def sources(self, node: Node, relation: Relation, *types: str) -> list[Node]:
        found = self._sources.get((node.id, relation), ())
        return [source for source in found if not types or source.type in types]
