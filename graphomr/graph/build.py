"""Adding a sheet's systems and symbols to the graph."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from graphomr.detection import Detection, Sighting
from graphomr.graph.attachments import attach_all
from graphomr.graph.model import Box, Node, Relation, SymbolGraph
from graphomr.graph.placing import STEPS, Placed, place
from graphomr.graph.stems import beam_chances, find_beams, find_stems
from graphomr.page.systems import Barline, System
from graphomr.symbols import ACCIDENTALS, FAMILIES, STAFF_SPACE
from xunpu.models import Array

# Family -> half the width and height of its box, in staff spaces.
_HALF_SIZES = {
    "head": (0.65, 0.5),
    "rest": (0.6, 1.2),
    "accidental": (0.45, 1.2),
    "dot": (0.25, 0.25),
    "clef": (1.3, 2.0),
    "metre": (0.8, 1.0),
    "dynamic": (1.2, 1.0),
}
_ATTRIBUTES_OF = {
    "head": ("dots", "grace", "tie_start", "tie_stop", "tuplet"),
    "rest": ("dots", "tuplet"),
}


def _reading(values: Sequence[object], chances: Array) -> dict[str, float]:
    pairs = zip(values, chances.tolist(), strict=True)
    return {str(value): round(chance, 3) for value, chance in pairs if chance > 0.002}


def add_sheet(graph: SymbolGraph, page: int, systems: list[System], sighting: Sighting) -> None:
    placed = place(sighting.detections, [staff for system in systems for staff in system.staves])
    tips = [item.detection for item in placed if item.detection.family == "tip"]
    for system in systems:
        own = [p for p in placed if p.staff in system.staves and p.detection.family != "tip"]
        if any(p.detection.family in ("head", "rest") and p.detection.strength > 0.4 for p in own):
            _SystemBuilder(graph, page, system).build(own, tips, sighting)


class _SystemBuilder:
    def __init__(self, graph: SymbolGraph, page: int, system: System) -> None:
        self._graph, self._page, self._system = graph, page, system

    def _add(
        self,
        type_: str,
        box: Box,
        column: float = 0,
        strength: float = 1,
        **readings: dict[str, float],
    ) -> Node:
        left, top, right, bottom = (round(float(side), 1) for side in box)
        name, column = f"{type_}{len(self._graph)}", round(column / STAFF_SPACE, 2)
        return self._graph.add(
            Node(
                name,
                type_,
                self._page,
                (left, top, right, bottom),
                column,
                round(strength, 3),
                readings,
            )
        )

    def _box(self, left: float, right: float, first_row: int = 0, last_row: int = -1) -> Box:
        top, bottom, x = (
            self._system.staves[first_row],
            self._system.staves[last_row],
            (left + right) / 2,
        )
        return left, top.middle(x) - 2 * top.space(x), right, bottom.middle(x) + 2 * bottom.space(x)

    def build(self, placed: list[Placed], tips: list[Detection], sighting: Sighting) -> None:
        graph, system = self._graph, self._system
        left, right = min(s.left for s in system.staves), max(s.right for s in system.staves)
        whole = self._add("system", self._box(left, right))
        staves = []
        for row, (staff, braced) in enumerate(zip(system.staves, system.braced, strict=True)):
            box, reading = (
                self._box(staff.left, staff.right, row, row),
                np.array([1 - braced, braced]),
            )
            staves.append(self._add("staff", box, braced=_reading((0, 1), reading)))
        nodes = {item.detection: self._symbol(item) for item in placed}
        measures = self._measures(list(nodes.values()), left, right)
        for node in (*staves, *measures):
            graph.relate(node, Relation.IN_SYSTEM, whole)
        for item in placed:
            node = nodes[item.detection]
            graph.relate(node, Relation.ON_STAFF, staves[system.staves.index(item.staff)])
            index = bisect_right(measures, node.column, key=lambda measure: measure.column) - 1
            if measures and node.column * STAFF_SPACE < measures[-1].box[2]:
                graph.relate(node, Relation.IN_MEASURE, measures[max(index, 0)])
        self._stems(nodes, tips, sighting)
        attach_all(graph, list(nodes.values()))

    def _symbol(self, item: Placed) -> Node:
        found = item.detection
        readings = {"kind": _reading(FAMILIES[found.family], found.chances["kind"])}
        for name in _ATTRIBUTES_OF.get(found.family, ()):
            readings[name] = _reading(range(len(found.chances[name])), found.chances[name])
        if item.steps is None:
            readings["step"] = {str(round(item.staff.step(found.x, found.y))): 1.0}
        else:
            readings["step"] = _reading(STEPS.tolist(), item.steps)
            readings["accidental"] = _reading(("none", *ACCIDENTALS), found.chances["accidental"])
        dx, dy = (STAFF_SPACE * half for half in _HALF_SIZES.get(found.family, (0.6, 0.6)))
        column = self._system.column(self._system.staves.index(item.staff), found.x)
        box = found.x - dx, found.y - dy, found.x + dx, found.y + dy
        return self._add(found.family, box, column, found.strength, **readings)

    def _measures(self, symbols: list[Node], left: float, right: float) -> list[Node]:
        """A stretch without notes, as before an opening repeat sign, joins the next measure."""
        events = [
            n.column * STAFF_SPACE
            for n in symbols
            if n.type in ("head", "rest") and n.strength > 0.33
        ]
        kinds = FAMILIES["barline"]
        measures: list[Node] = []
        plain = np.eye(len(kinds))[0]
        start, previous = left, Barline(left, plain)
        for barline in (*self._system.barlines, Barline(right + STAFF_SPACE, plain)):
            is_blank = measures and barline.x - previous.x > 10 * STAFF_SPACE and barline.x < right
            if is_blank or any(previous.x < x < barline.x for x in events):
                sides = {
                    "opening": _reading(kinds, previous.chances),
                    "closing": _reading(kinds, barline.chances),
                }
                measures.append(
                    self._add("measure", self._box(start, barline.x), start, 1.0, **sides)
                )
                start = barline.x
            previous = barline
        return measures

    def _stems(
        self, nodes: dict[Detection, Node], tips: list[Detection], sighting: Sighting
    ) -> None:
        heads = [found for found in nodes if found.family == "head"]
        _, top, _, bottom = self._box(0, self._system.staves[0].right)
        near = [tip for tip in tips if top - 14 * STAFF_SPACE < tip.y < bottom + 14 * STAFF_SPACE]
        stems, stem_nodes = find_stems(heads, near, sighting), {}
        for stem in stems:
            ys, chances = [stem.y, *(head.y for head in stem.heads)], beam_chances(stem)
            head = nodes[stem.heads[0]]
            stem_nodes[stem] = self._add(
                *("stem", (stem.x - 1, min(ys), stem.x + 1, max(ys))),
                *(
                    head.column * STAFF_SPACE + stem.x - head.centre[0],
                    stem.tip.strength if stem.tip else 0.0,
                ),
                direction={"up" if stem.direction < 0 else "down": 1.0},
                beams=_reading(range(len(chances)), chances),
            )
            for found in stem.heads:
                self._graph.relate(stem_nodes[stem], Relation.STEM_OF, nodes[found])
        for first, second in find_beams(stems, sighting):
            self._graph.relate(stem_nodes[first], Relation.BEAMED_WITH, stem_nodes[second])
