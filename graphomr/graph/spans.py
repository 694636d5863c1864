"""Adding a sheet's curves, hairpins, octave lines and words to the graph."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from graphomr.detect.drawn_lines import DrawnLine, Point, find_curves, find_hairpins, line_end
from graphomr.detect.network import Detected, Detection
from graphomr.detect.text import Word
from graphomr.graph.model import Node, Relation, SymbolGraph
from graphomr.page.staves import Staff
from graphomr.symbols import STAFF_SPACE, Box

_FURTHEST = 9.5  # staff spaces from a middle line at which a mark still belongs to its staff
_WORST_END = 4.5
_LIKE_8VA = re.compile(r"[SsBgv][vau]{0,2}b?\W*")  # what the text reader may take it for
_SURELY_READ = 0.9
_BEFORE_THE_STAFF = 4 * STAFF_SPACE
# Staff spaces by which the upper of two staves is favoured:
_WORDS_LEAN = 2.5
_HAIRPIN_LEAN = 3
_OCTAVE_LEAN = -4
_NEAREST_OCTAVE = 2.8  # staff spaces from the middle line
_BEFORE_THE_EIGHT = 1.5 * STAFF_SPACE
_FAINTEST_HEAD = 0.3
# A curve's ends. Costs are about in staff spaces.
_AT_THE_END = 1.2 * STAFF_SPACE
_RUNNING_OFF = 1.5
_SAME_CHORD = 0.7
_FURTHEST_HEAD = 3 * STAFF_SPACE
_WRONG_SIDE, _FAR_FROM_THE_HEAD = 1.5, 0.1
_GAP_SAY = 0.7
_CHANGE_OF_STAFF = 1.5


@dataclass(frozen=True)
class StaffWithNode:
    """A staff, as traced and as it stands in the graph."""

    staff: Staff
    node: Node
    measures: list[Node]
    heads: list[Node]  # of its whole system
    is_lowest: bool

    def spaces_below(self, x: float, y: float) -> float:
        return (y - self.staff.middle(x)) / STAFF_SPACE


def _is_syllable_at(word: Word, x: float, y: float) -> bool:
    """A held syllable, with its line, looks like an octave sign."""
    left, top, right, bottom = word.box
    is_word = (
        word.text[0].isalpha() and word.chance > _SURELY_READ and not _LIKE_8VA.fullmatch(word.text)
    )
    return is_word and left < x < right and top < y < bottom


class SpanBuilder:
    def __init__(self, graph: SymbolGraph, page: int, rows: list[StaffWithNode]) -> None:
        self._graph, self._page, self._rows = graph, page, rows

    def _row_at(self, x: float, y: float, lean: float = 0.0) -> StaffWithNode | None:
        """The nearest staff; between two of one system, `lean` favours the upper."""

        def distance(row: StaffWithNode) -> float:
            below = row.spaces_below(x, y)
            return abs(below) - lean * (below > 0 and not row.is_lowest)

        beside = [
            r
            for r in self._rows
            if r.staff.left - _BEFORE_THE_STAFF < x < r.staff.right + STAFF_SPACE
        ]
        return min((row for row in beside if distance(row) < _FURTHEST), key=distance, default=None)

    def _add(
        self, type_: str, box: Box, row: StaffWithNode | None, **readings: dict[str, float]
    ) -> Node:
        left, top, _, bottom = box
        readings["step"] = {str(round(row.staff.step(left, (top + bottom) / 2)) if row else 0): 1.0}
        node = self._graph.add_new(type_, self._page, box, left, 1.0, **readings)
        if row:
            started = [m for m in row.measures if m.box[0] < left + STAFF_SPACE] or row.measures[:1]
            self._graph.relate(node, Relation.ON_STAFF, row.node)
            self._graph.relate(node, Relation.IN_MEASURE, started[-1])
        return node

    def _add_line(self, type_: str, line: DrawnLine, row: StaffWithNode) -> Node:
        ys = line.start[1], line.middle[1], line.end[1]
        box = line.start[0], min(ys), line.end[0], max(ys)
        return self._add(type_, box, row, kind={line.kind: 1.0})

    def add_words(self, words: Sequence[Word]) -> None:
        for word in words:
            left, top, _, bottom = word.box
            row = self._row_at(left, (top + bottom) / 2, lean=_WORDS_LEAN)
            self._add("text", word.box, row, text={word.text: round(word.chance, 3)})

    def add_lines(self, detected: Detected) -> None:
        for line in find_hairpins(detected):
            if row := self._row_at(*line.middle, lean=_HAIRPIN_LEAN):
                self._add_line("hairpin", line, row)
        for line in find_curves(detected):
            if row := self._row_at(*line.start):
                self._curve(line, row)

    def add_octave_lines(
        self, detections: Sequence[Detection], detected: Detected, words: Sequence[Word]
    ) -> None:
        for sign in detections:
            is_eight = (sign.family, sign.kind) in (("sign", "octave"), ("numeral", "8"))
            if is_eight and not any(_is_syllable_at(word, sign.x, sign.y) for word in words):
                self._octave_line(detected, sign.x, sign.y)

    def _octave_line(self, detected: Detected, x: float, y: float) -> None:
        row = self._row_at(x, y, lean=_OCTAVE_LEAN)
        if not row or abs(row.spaces_below(x, y)) < _NEAREST_OCTAVE:
            return
        heads = self._graph.sources(row.node, Relation.ON_STAFF, "head")
        if end := line_end(detected, x, y):
            under = [
                h for h in heads if x - _BEFORE_THE_EIGHT < h.centre[0] < end + 0.5 * STAFF_SPACE
            ]
            if under and not self._graph.sources(under[-1], Relation.SHIFTS):
                kind = "8vb" if row.spaces_below(x, y) > 0 else "8va"
                line = self._add("octave", (x - 6, y - 6, end, y + 6), row, kind={kind: 1.0})
                for head in under:
                    self._graph.relate(line, Relation.SHIFTS, head)

    def _curve(self, line: DrawnLine, row: StaffWithNode) -> None:
        """One that runs in from the system before, or out to the next, has one end only."""
        heads = [head for head in row.heads if head.strength > _FAINTEST_HEAD]
        if not heads:
            return
        starts, ends = (self._ends(point, line.kind, heads) for point in (line.start, line.end))
        if line.start[0] < min(head.box[0] for head in heads) - 0.5 * STAFF_SPACE:
            starts = [(0.0, None)]
        if line.end[0] > row.staff.right - _AT_THE_END:
            ends.append((_RUNNING_OFF, None))
        pairs = [
            (a + b + (self._unlikeness(first, last) if first and last else 0), first, last)
            for a, first in starts
            for b, last in ends
            if (first.column + _SAME_CHORD < last.column if first and last else first or last)
        ]
        if pairs:
            _, first, last = min(pairs, key=lambda pair: pair[0])
            curve = self._add_line("curve", line, row)
            for relation, head in (Relation.STARTS_AT, first), (Relation.ENDS_AT, last):
                if head:
                    self._graph.relate(curve, relation, head)

    def _ends(self, point: Point, side: str, heads: list[Node]) -> list[tuple[float, Node | None]]:
        """The heads at which, or at whose stems, a curve may end, each with its misfit."""
        x, y = point
        options: list[tuple[float, Node | None]] = []
        for head in (head for head in heads if abs(head.centre[0] - x) < _FURTHEST_HEAD):
            _, top, _, bottom = next(iter(self._graph.sources(head, Relation.STEM_OF)), head).box
            beyond = (head.centre[1] - y) * (1 if side == "above" else -1)
            gap = (
                max(top - y, y - bottom, 0)
                + _WRONG_SIDE * max(0, -beyond)
                + _FAR_FROM_THE_HEAD * abs(beyond)
            )
            options.append(((abs(head.centre[0] - x) + _GAP_SAY * gap) / STAFF_SPACE, head))
        return [option for option in options if option[0] < _WORST_END]

    def _unlikeness(self, first: Node, last: Node) -> float:
        staves = [self._graph.targets(head, Relation.ON_STAFF) for head in (first, last)]
        return _CHANGE_OF_STAFF * (staves[0] != staves[1])
