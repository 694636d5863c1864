"""The signs that are added to the notes: slurs, dynamics, hairpins, pedal and octave lines."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from graphomr.decode.layout import PageBar, systems_of
from graphomr.decode.notes import SURE_MARK, symbol_of
from graphomr.graph import Node, Relation, SymbolGraph
from graphomr.symbols import STAFF_SPACE
from xunpu.score import Direction, Measure, Note, StaffId

_PEDAL = {"pedal-down": "start", "pedal-up": "stop"}
_JUMPS = ("segno", "coda")
_CLEAR = 0.36  # the strength of a pedal sign or a dynamic
_BEFORE_THE_BARLINE = 1.5 * STAFF_SPACE
_LONGEST_SLUR = 9  # measures


def with_expression(
    graph: SymbolGraph, bars: list[PageBar], measures: list[Measure]
) -> list[Measure]:
    marker = _Marker(graph, bars, measures)
    for system in systems_of(bars):
        for place in bars[system[0]].symbols:
            for index in system:
                for node in bars[index].symbols[place]:
                    marker.direct(node, index, system, place)
    marker.slur()
    return [
        replace(
            m,
            notes=tuple(marker.notes[note.id] for note in m.notes),
            directions=tuple(marker.directions[index]),
        )
        for index, m in enumerate(measures)
    ]


def _is_in_its_place(sign: Node) -> bool:
    """A pedal stands under its staff, and a segno or a coda over it."""
    step = int(sign.best("step"))
    if sign.best() in _PEDAL:
        return sign.strength > _CLEAR and step < 0
    return sign.best() in _JUMPS and sign.strength > SURE_MARK and step > 9


class _Marker:
    def __init__(self, graph: SymbolGraph, bars: list[PageBar], measures: list[Measure]) -> None:
        self._graph, self._bars, self._measures = graph, bars, measures
        self.notes = {note.id: note for measure in measures for note in measure.notes}
        self.directions: dict[int, list[Direction]] = defaultdict(list)
        self._index = {note.id: i for i, measure in enumerate(measures) for note in measure.notes}
        self._is_pedal_down = False

    def _placed(self, index: int) -> Iterator[tuple[Node, Note]]:
        return (
            (node, n) for n in self._measures[index].notes if (node := symbol_of(self._graph, n))
        )

    def _onset(self, index: int, x: float, part: int) -> Fraction:
        """Of the part's note or rest nearest to `x`."""
        options = (
            (abs(node.centre[0] - x), n.onset) for node, n in self._placed(index) if n.part == part
        )
        return min(options, default=(0, Fraction(0)))[1]

    def _nearer_bar(self, index: int, system: range, x: float, part: int) -> int:
        """This or the next, since a dynamic often begins before its note's barline."""
        if index + 1 not in system or self._bars[index].node.box[2] - x > _BEFORE_THE_BARLINE:
            return index
        options = (
            (abs(node.centre[0] - x), own)
            for own in (index, index + 1)
            for node, note in self._placed(own)
            if note.part == part and note.pitch
        )
        return min(options, default=(0, index))[1]

    def _say(self, index: int, direction: Direction) -> None:
        if direction not in self.directions[index]:
            self.directions[index].append(direction)

    def _jump(self, sign: Node, index: int, system: range, place: StaffId) -> None:
        """A segno or coda over a barline marks that, whichever side its centre falls on."""
        x, box = sign.centre[0], self._bars[index].node.box
        last = max(i for i in system if self._bars[i].node.box == box)  # of a multi-bar rest
        if box[2] - x > _BEFORE_THE_BARLINE:
            onset = self._onset(index, x, place[0])
        elif last + 1 in system:
            index, onset = last + 1, Fraction(0)
        else:
            index, onset = last, self._measures[last].length
        self._say(index, Direction(onset, "jump", sign.best(), *place))

    def direct(self, node: Node, index: int, system: range, place: StaffId) -> None:
        left, _, right, _ = node.box

        def say(kind: str, text: str, x: float) -> None:
            self._say(index, Direction(self._onset(index, x, place[0]), kind, text, *place))

        if node.type == "dynamic" and node.strength > _CLEAR:
            index = self._nearer_bar(index, system, node.centre[0], place[0])
            say("dynamic", node.best(), node.centre[0])
        elif node.type == "sign" and _is_in_its_place(node):
            if node.best() in _JUMPS:
                self._jump(node, index, system, place)
            elif node.best() == "pedal-down" or self._is_pedal_down:
                say("pedal", _PEDAL[node.best()], node.centre[0])
                self._is_pedal_down = node.best() == "pedal-down"
        elif node.type in ("hairpin", "octave"):
            kind = "wedge" if node.type == "hairpin" else "octave"
            say(kind, node.best(), left + STAFF_SPACE / 2)
            last = max(
                i for i in system if i <= index or self._bars[i].node.box[0] < right - STAFF_SPACE
            )
            later = [
                n.onset
                for symbol, n in self._placed(last)
                if symbol.box[0] > right and n.part == place[0]
            ]
            end = min(later, default=self._measures[last].length)
            self.directions[last].append(Direction(end, kind, "stop", *place))

    def slur(self) -> None:
        """A voice carries one slur at a time, so of nested slurs the inner ones are kept."""
        taken: dict[tuple[int, int], list[tuple[_Time, _Time]]] = defaultdict(list)
        slurs = sorted(self._slurs(), key=lambda ends: self._length(*ends))
        for first, last in slurs:
            start, end, spans = self._time(first), self._time(last), taken[first.part, first.voice]
            if (
                start < end
                and first.part == last.part
                and all(end <= a or b <= start for a, b in spans)
            ):
                spans.append((start, end))
                for note, mark in (first, "slur-start"), (last, "slur-stop"):
                    note = self.notes[note.id]
                    self.notes[note.id] = replace(note, marks=(*note.marks, mark))

    def _time(self, note: Note) -> "_Time":
        return self._index[note.id], note.onset, note.grace or 999

    def _length(self, first: Note, last: Note) -> tuple[int, Fraction]:
        return self._index[last.id] - self._index[first.id], last.onset - first.onset

    def _slurs(self) -> Iterator[tuple[Note, Note]]:
        hanging: dict[tuple[int, int], Note] = {}  # run out at the end of a system
        for bar in self._bars:
            for curve in (node for place in bar.symbols for node in bar.of_type(place, "curve")):
                first, last = (
                    self._end_of(curve, r) for r in (Relation.STARTS_AT, Relation.ENDS_AT)
                )
                if first and not self._graph.targets(curve, Relation.ENDS_AT):
                    hanging[first.part, first.staff] = first
                elif last and not self._graph.targets(curve, Relation.STARTS_AT):
                    first = hanging.pop((last.part, last.staff), None)
                if (
                    first
                    and last
                    and self._length(first, last)[0] < _LONGEST_SLUR
                    and not self._is_tie(first, last)
                ):
                    yield first, last

    def _end_of(self, curve: Node, relation: Relation) -> Note | None:
        return next(
            (self.notes.get(head.id) for head in self._graph.targets(curve, relation)), None
        )

    def _is_tie(self, first: Note, last: Note) -> bool:
        ends_bar = first.end == self._measures[self._index[first.id]].length
        meets = self._time(last)[:2] == (
            (self._index[first.id] + 1, 0) if ends_bar else (self._index[first.id], first.end)
        )
        return meets and (first.tie_start or last.tie_stop)


_Time = tuple[int, Fraction, int]  # measure, onset, and place among the grace notes
