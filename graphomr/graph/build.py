"""Adding a sheet's systems and symbols to the graph."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from graphomr.detect.drawn_lines import bracket_share, long_rest
from graphomr.detect.network import Detected, Detection
from graphomr.detect.reader import read_box
from graphomr.detect.signs import find_endings, has_sixth_line
from graphomr.detect.systems import Barline, System
from graphomr.detect.text import Word
from graphomr.graph.attachments import attach_all
from graphomr.graph.beams import Beams
from graphomr.graph.model import Node, Relation, SymbolGraph
from graphomr.graph.placing import OnStaff, place, without_trills_letters
from graphomr.graph.spans import SpanBuilder, StaffWithNode
from graphomr.graph.stems import beam_chances, find_stems
from graphomr.graph.steps import STEPS
from graphomr.graph.ties import trace_ties
from graphomr.symbols import ACCIDENTALS, FAMILIES, STAFF_SPACE, Box
from xunpu.inference import Array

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
_WIDEST_COURTESY = 14 * STAFF_SPACE
# On a small staff every head looks like a grace note, so its odds of being one count for less.
_SMALL_STAFF, _SMALL_AND_GRACE = 0.87 * STAFF_SPACE, 0.02
_ATTRIBUTES_OF = {
    "head": ("dots", "grace", "tie_start", "tie_stop", "tuplet"),
    "rest": ("dots", "tuplet"),
}
_LEAST_KEPT = 0.002  # of a reading's chances
_USUAL_HALF_SIZE = (0.6, 0.6)
# Strengths: of a sign, of a note that makes a system, and of one beyond doubt.
_FAINT = 0.3
_CLEAR = 0.4
_SURE = 0.6
_PRESENT = 0.33  # as likely there as not
_SAME_SIGN = 1.5  # staff spaces
_NARROWEST_BAR = 4 * STAFF_SPACE
_NARROWEST_BLANK_BAR = 10 * STAFF_SPACE
_MOST_IN_LONG_REST = 4  # symbols that its bar and number may be taken for
_BRACKET_WITHIN = 15 * STAFF_SPACE  # of a bar's end
_ON_A_BARLINE = STAFF_SPACE  # of a sign that repeats two bars
_HOOK_BEFORE, _HOOK_AFTER = 1.5 * STAFF_SPACE, 2.5 * STAFF_SPACE  # an ending's, from its barline
_REST_NUMBER_ABOVE = 3.5 * STAFF_SPACE
_FURTHEST_TIP = 14 * STAFF_SPACE  # from its system


def _reading(values: Sequence[object], chances: Array) -> dict[str, float]:
    pairs = zip(values, chances.tolist(), strict=True)
    return {str(value): round(chance, 3) for value, chance in pairs if chance > _LEAST_KEPT}


def add_sheet(
    graph: SymbolGraph,
    page: int,
    systems: list[System],
    detected: Detected,
    words: Sequence[Word] = (),
) -> None:
    detections = without_trills_letters(detected.detections)
    staves = [staff for system in systems for staff in system.staves]
    placed = place(detections, detected.ink, staves, words)
    tips = [item.detection for item in placed if item.detection.family == "tip"]
    rows: list[StaffWithNode] = []
    beams = Beams(detected)
    for system in systems:
        own = [p for p in placed if p.staff in system.staves and p.detection.family != "tip"]
        if any(
            p.detection.family in ("head", "rest") and p.detection.strength > _CLEAR for p in own
        ):
            rows += _SystemBuilder(graph, page, system, detected).build(own, tips, beams)
    for row in rows:
        trace_ties(graph, row.node, detected)
    spans = SpanBuilder(graph, page, [row for row in rows if row.measures])
    spans.add_lines(detected)
    spans.add_octave_lines(detections, detected, words)
    spans.add_words(words)


def _is_courtesy(symbols: list[Node], left: float, right: float) -> bool:
    """Whether what follows a system's last barline only warns of the next: a metre, or a custos."""
    after = [node for node in symbols if node.column * STAFF_SPACE > left]
    signs = [
        node
        for node in after
        if node.strength > _FAINT
        and (
            node.type == "metre"
            or node.chance("kind", "key-sharp", "key-flat", "key-natural") > 0.5
        )
    ]
    is_explained = all(
        any(abs(sign.column - node.column) < _SAME_SIGN for sign in signs)
        for node in after
        if node.type in ("head", "rest") and node.strength > _SURE
    )
    return right - left < (_WIDEST_COURTESY if signs and is_explained else _NARROWEST_BAR)


class _SystemBuilder:
    def __init__(self, graph: SymbolGraph, page: int, system: System, detected: Detected) -> None:
        self._graph, self._page, self._system, self._detected = graph, page, system, detected

    def _add(
        self, type_: str, box: Box, x: float = 0, strength: float = 1, **readings: dict[str, float]
    ) -> Node:
        return self._graph.add_new(type_, self._page, box, x, strength, **readings)

    def _box(self, left: float, right: float, first_row: int = 0, last_row: int = -1) -> Box:
        top, bottom, x = (
            self._system.staves[first_row],
            self._system.staves[last_row],
            (left + right) / 2,
        )
        return left, top.middle(x) - 2 * top.space(x), right, bottom.middle(x) + 2 * bottom.space(x)

    def build(
        self, placed: list[OnStaff], tips: list[Detection], beams: Beams
    ) -> list[StaffWithNode]:
        graph, system = self._graph, self._system
        left, right = min(s.left for s in system.staves), max(s.right for s in system.staves)
        whole = self._add("system", self._box(left, right))
        staves = []
        for row, staff in enumerate(system.staves):
            joins = {"braced": system.braced[row], "barred": system.barred[row]}
            readings = {name: _reading((0, 1), np.array([1 - c, c])) for name, c in joins.items()}
            readings["lines"] = {"6" if has_sixth_line(self._detected.ink, staff) else "5": 1.0}
            box = self._box(staff.left, staff.right, row, row)
            staves.append(self._add("staff", box, 0, 1, **readings))
        nodes = {item.detection: self._symbol(item) for item in placed}
        similes = self._similes(placed)
        measures = self._measures([*nodes.values(), *similes], left, right)
        self._number_endings(measures, list(nodes.values()))
        for node in (*staves, *measures):
            graph.relate(node, Relation.IN_SYSTEM, whole)
        rows = {nodes[item.detection]: system.staves.index(item.staff) for item in placed}
        for node, row in (rows | similes).items():
            graph.relate(node, Relation.ON_STAFF, staves[row])
            index = bisect_right(measures, node.column, key=lambda measure: measure.column) - 1
            # A segno or coda may stand over the last barline.
            is_jump = node.chance("kind", "segno", "coda") > 0.5
            if measures and (is_jump or node.column * STAFF_SPACE < measures[-1].box[2]):
                graph.relate(node, Relation.IN_MEASURE, measures[max(index, 0)])
        self._stems(nodes, tips, beams)
        attach_all(graph, list(nodes.values()))
        heads = [node for node in nodes.values() if node.type == "head"]
        return [
            StaffWithNode(staff, node, measures, heads, node is staves[-1])
            for staff, node in zip(system.staves, staves, strict=True)
        ]

    def _symbol(self, item: OnStaff) -> Node:
        found = item.detection
        readings = {"kind": _reading(FAMILIES[found.family], found.chances["kind"])}
        if found.kind == "tremolo":
            strokes = found.chances["beams"][1:]
            readings["strokes"] = _reading(range(1, len(strokes) + 1), strokes / strokes.sum())
        for name in _ATTRIBUTES_OF.get(found.family, ()):
            readings[name] = _reading(range(len(found.chances[name])), found.chances[name])
        if found.family == "head" and item.staff.space(found.x) < _SMALL_STAFF:
            odds = found.chances["grace"] * (1, _SMALL_AND_GRACE)
            readings["grace"] = _reading((0, 1), odds / odds.sum())
        if item.steps is None:
            readings["step"] = {str(round(item.staff.step(found.x, found.y))): 1.0}
        else:
            readings["step"] = _reading(STEPS.tolist(), item.steps)
            readings["accidental"] = _reading(("none", *ACCIDENTALS), found.chances["accidental"])
        dx, dy = (STAFF_SPACE * half for half in _HALF_SIZES.get(found.family, _USUAL_HALF_SIZE))
        column = self._system.column(self._system.staves.index(item.staff), found.x)
        box = found.x - dx, found.y - dy, found.x + dx, found.y + dy
        return self._add(found.family, box, column, found.strength, **readings)

    def _measures(self, symbols: list[Node], left: float, right: float) -> list[Node]:
        """A stretch without notes, as before an opening repeat sign, joins the next measure."""
        events = [
            n.column * STAFF_SPACE
            for n in symbols
            if n.type in ("head", "rest", "simile") and n.strength > _PRESENT
        ]
        notes = [
            n.column * STAFF_SPACE for n in symbols if n.type == "head" and n.strength > _PRESENT
        ]
        kinds = FAMILIES["barline"]
        measures: list[Node] = []
        plain = np.eye(len(kinds))[0]
        start, previous = left, Barline(left, plain)
        for barline in (*self._system.barlines, Barline(right + STAFF_SPACE, plain)):
            is_blank = (
                measures and barline.x - previous.x > _NARROWEST_BLANK_BAR and barline.x < right
            )
            count = sum(previous.x < x < barline.x for x in events)
            if measures and barline.x > right and _is_courtesy(symbols, previous.x, right):
                break
            is_silent = not any(previous.x < x < barline.x for x in notes)
            rested = (
                self._bars_of_rest(previous.x, barline.x, is_silent)
                if count < _MOST_IN_LONG_REST
                else 0
            )
            if is_blank or count or rested:
                share = bracket_share(
                    self._detected,
                    self._system.staves[0],
                    max(start, barline.x - _BRACKET_WITHIN),
                    barline.x,
                )
                readings = {
                    "opening": _reading(kinds, previous.chances),
                    "closing": _reading(kinds, barline.chances),
                    "bracketed": _reading((0, 1), np.array([1 - share, share])),
                    "bars_of_rest": {str(rested): 1.0},
                }
                measures.append(
                    self._add("measure", self._box(start, barline.x), start, 1.0, **readings)
                )
                start = barline.x
            previous = barline
        return measures

    def _similes(self, placed: list[OnStaff]) -> dict[Node, int]:
        """The bar-repeat signs, each with its row. One on a barline stands for two bars."""
        found: dict[Node, int] = {}
        for row, staff in enumerate(self._system.staves):
            edges = [staff.left, *(barline.x for barline in self._system.barlines)]
            own = [item.detection for item in placed if item.staff is staff]
            notes = [d.x for d in own if d.family == "head" and d.strength > _SURE]
            empty = [(a, b) for a, b in pairwise(edges) if not any(a < x < b for x in notes)]
            signs = (d for d in own if d.kind == "simile" and d.strength > _PRESENT)
            for sign in (d for d in signs if 0 < staff.step(d.x, d.y) < 8):
                bars = [(a, b) for a, b in empty if a - _ON_A_BARLINE < sign.x < b + _ON_A_BARLINE]
                found |= {self._simile(row, (a + b) / 2, min(len(bars), 2)): row for a, b in bars}
        return found

    def _simile(self, row: int, x: float, bars: int) -> Node:
        box = self._box(x - STAFF_SPACE, x + STAFF_SPACE, row, row)
        return self._add("simile", box, x, bars={str(bars): 1.0})

    def _number_endings(self, measures: list[Node], symbols: list[Node]) -> None:
        staff = self._system.staves[0]
        above = [
            other.box[3] + STAFF_SPACE
            for other in self._graph.nodes("staff")
            if other.page == self._page and other.box[3] < staff.middles.min()
            if other.box[2] > staff.left
        ]
        starts = [(m.box[0] - _HOOK_BEFORE, m.box[0] + _HOOK_AFTER) for m in measures]
        # In a system's first bar, the bracket may start after the clef and the key.
        first = min((node.box[2] for node in symbols if node.type in ("head", "rest")), default=0)
        starts += [(staff.left, first)] * bool(measures)
        for ending in find_endings(self._detected.ink, staff, max(above, default=0), starts):
            under = [m for m in measures if m.box[2] > ending.left + 2 * STAFF_SPACE]
            count = max(1, sum(measure.centre[0] < ending.right for measure in under))
            for measure in under[:1]:
                measure.readings["ending"] = {",".join(map(str, ending.passes)): 1.0}
                measure.readings["bars_of_ending"] = {str(count): 1.0}

    def _bars_of_rest(self, left: float, right: float, is_silent: bool) -> int:
        """The number over a multi-bar rest; 0 if there is no such rest, or no legible number."""
        staff, ink = self._system.staves[0], self._detected.ink
        if right - left < _NARROWEST_BAR:
            return 0
        # In a single part, short ones may be a few blocks between the lines, with no long bar.
        is_part = is_silent and len(self._system.staves) == 1 and left > staff.left
        if not (x := long_rest(ink, staff, left, right) or is_part * (left + right) / 2):
            return 0
        top = staff.middle(x) - 2 * staff.space(x)
        box = x - 2 * STAFF_SPACE, max(top - _REST_NUMBER_ABOVE, 0), x + 2 * STAFF_SPACE, top - 3
        text = read_box(ink, *box)
        return int(text) if text.isdecimal() and len(text) <= 3 else 0

    def _stems(self, nodes: dict[Detection, Node], tips: list[Detection], beams: Beams) -> None:
        heads = [found for found in nodes if found.family == "head"]
        _, top, _, bottom = self._box(0, self._system.staves[0].right)
        near = [tip for tip in tips if top - _FURTHEST_TIP < tip.y < bottom + _FURTHEST_TIP]
        stems, stem_nodes = find_stems(heads, near, self._detected), {}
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
        for first, second in beams.pairs(stems):
            self._graph.relate(stem_nodes[first], Relation.BEAMED_WITH, stem_nodes[second])
