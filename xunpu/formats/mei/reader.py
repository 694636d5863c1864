"""An MEI file to `Score`. Its movements follow one another."""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction

from xunpu import limits
from xunpu.formats.bars import (
    check_length,
    notice_of,
    with_bar_rests,
    with_ids,
    with_worded_jumps,
)
from xunpu.formats.expansion import played_in
from xunpu.formats.mei.controls import ControlReader, EmptyMeasure, rate_of
from xunpu.formats.mei.document import load, text_of
from xunpu.formats.mei.layers import Context, LayerReader, OpenNote
from xunpu.formats.mei.lengths import spanned_tuplets
from xunpu.formats.mei.movements import expanded_order, scores_of
from xunpu.formats.mei.pitches import settled
from xunpu.formats.mei.staves import Staves
from xunpu.formats.musicxml.names import first_real
from xunpu.formats.signs import passes_of, tempo_mark
from xunpu.formats.verses import with_words_joined
from xunpu.notation.accidentals import with_accidentals
from xunpu.notation.staves import voice_number
from xunpu.score import Direction, Measure, Metre, Score
from xunpu.score.model import numbered
from xunpu.score.repeats import with_endings_up_to_repeats
from xunpu.xml import Element

_ZERO = Fraction(0)
_BARLINES = {"end": "light-heavy", "dbl": "light-light", "dashed": "dashed", "dotted": "dotted",
             "invis": "none", "heavy": "heavy", "dblheavy": "heavy-heavy"}  # fmt: skip
_OPENS, _CLOSES = ("rptstart", "rptboth"), ("rptend", "rptboth")


def read_mei(data: bytes) -> Score:
    root = load(data)
    staves = Staves(root)
    measures: list[Measure] = []
    notices: list[str] = []
    left_out: list[str] = []
    for element in scores_of(root):
        reader = _Movement(element, staves, left_out)
        own = with_worded_jumps(with_endings_up_to_repeats(reader.measures()))
        movement = Score(tuple(staves.parts), tuple(with_words_joined(own)))
        if next(element.iter("expansion"), None) is not None:
            movement = played_in(movement, expanded_order(element, reader.elements))
        measures += _kept_apart(list(movement.measures)) if measures else movement.measures
        limits.check(len(measures), limits.MEASURES, "measures")
        notices += movement.notices
    parts = staves.parts
    limits.check(len(measures) * len(parts), limits.NOTES, "notes")
    for index, measure in enumerate(measures):
        signatures = measure.signatures + (0,) * (len(parts) - len(measure.signatures))
        notes = with_accidentals(with_bar_rests(measure.notes, parts, measure.length), signatures)
        measures[index] = replace(measure, signatures=signatures, notes=notes)
    drums = {note.part for measure in measures for note in measure.notes if note.drum is not None}
    parts = [replace(part, is_drums=index in drums) for index, part in enumerate(parts)]
    score = Score(tuple(parts), with_ids(measures), _title(root), _composer(root))
    return score.noting(*dict.fromkeys(notices), *notice_of("Left out", left_out))


def _title(root: Element) -> str:
    titles = [*root.iterfind(".//meiHead//title"), *root.iterfind(".//pgHead//*[@type='title']")]
    own_words = (" ".join((title.text or "").split()) or text_of(title) for title in titles)
    return first_real(own_words)


def _composer(root: Element) -> str:
    paths = ("composer", "*[@role='composer']", "*[@role='creator']")
    stated = [name for path in paths for name in root.iterfind(f".//meiHead//{path}")]
    return first_real(map(text_of, [*stated, *root.iterfind(".//pgHead//*[@type='composer']")]))


def _kept_apart(measures: list[Measure]) -> list[Measure]:
    """A later movement, whose repeats and da capo go back only to its own start."""
    if not measures:
        return []
    has_da_capo = False
    for index, measure in enumerate(measures):
        if any((d.kind, d.text) == ("jump", "dacapo") for d in measure.directions):
            has_da_capo = True
            directions = (
                replace(d, text="dalsegno") if (d.kind, d.text) == ("jump", "dacapo") else d
                for d in measure.directions
            )
            measures[index] = replace(measure, directions=tuple(directions))
    first = measures[0]
    segno = (Direction(_ZERO, "jump", "segno"),) * has_da_capo
    first_sign = next((m for m in measures if m.repeat_start or m.repeat_times), None)
    opens = first.repeat_start or bool(first_sign and not first_sign.repeat_start)
    measures[0] = replace(
        first, directions=(*segno, *first.directions), repeat_start=opens, new_system=True
    )
    return measures


class _Movement:
    def __init__(self, score: Element, staves: Staves, left_out: list[str]) -> None:
        self.elements: list[Element] = []  # of its measures
        self._staves, self._left_out = staves, left_out
        self._bars: list[EmptyMeasure] = []
        self._by_id: dict[str, list[OpenNote]] = {}
        self._layers: dict[tuple[str, int], dict[int, list[OpenNote]]] = defaultdict(dict)  # by bar
        self._tempo: list[Direction] = []
        self._repeat_follows = False
        self._notes = 0
        staves.start_movement(score)
        self._walk(score, ())

    def measures(self) -> list[Measure]:
        ControlReader(self._bars, self._by_id, self._left_out).read_all()
        measures = [
            replace(
                bar.measure, notes=tuple(notes), directions=tuple(dict.fromkeys(bar.directions))
            )
            for bar, notes in zip(self._bars, settled(b.heads for b in self._bars), strict=True)
        ]
        if not any(measure.number for measure in measures):
            return list(numbered(measures))
        for index, measure in enumerate(measures):
            if not measure.number:
                number = f"{measures[index - 1].number}a" if index else "0"
                measures[index] = replace(measure, number=number)
        return measures

    def _walk(self, parent: Element, ending: tuple[int, ...]) -> None:
        endings_in_a_row = 0
        for element in parent:
            if element.tag == "measure":
                self._measure(element, ending)
            elif element.tag in ("scoreDef", "staffDef"):
                self._define(element)
            elif element.tag == "ending":
                endings_in_a_row += 1
                # Some programs count a movement's endings in `n`, and say which it is in `label`.
                passes = passes_of(element.get("label", "")) or passes_of(element.get("n", ""))
                self._walk(element, passes or (endings_in_a_row,))
            else:
                self._walk(element, ending)
            if element.tag in ("measure", "section"):
                endings_in_a_row = 0

    def _define(self, definition: Element) -> None:
        self._staves.define(definition)
        rate = rate_of(definition, (self._staves.metre or Metre(4, 4)).unit)
        self._tempo = tempo_mark(_ZERO, rate, printed=False) or self._tempo

    def _measure(self, element: Element, ending: tuple[int, ...]) -> None:
        staves = self._staves
        for definition in element.iterchildren("scoreDef", "staffDef"):
            self._define(definition)
        layers = self._read_layers(element)
        heads = [head for layer in layers for head in layer.heads]
        self._notes += len(heads)
        limits.check(self._notes, limits.NOTES, "notes")
        metre = staves.metre or Metre(4, 4)
        length = max((layer.now for layer in layers), default=_ZERO) or metre.quarters
        check_length(length)
        top = {staff.part: staff for staff in staves.by_number.values() if staff.number == 1}
        left, right = element.get("left", ""), element.get("right", "")
        if self._bars and left in _CLOSES:
            self._bars[-1].measure = replace(self._bars[-1].measure, repeat_times=2)
        measure = Measure(
            *("", element.get("n", "").strip(), length, metre),
            tuple(top[part].sharps if part in top else 0 for part in range(len(staves.parts))),
            clefs=staves.new_clefs(),
            barline=_BARLINES.get(right, ""),
            repeat_start=self._repeat_follows or left in _OPENS,
            repeat_times=2 * (right in _CLOSES),
            ending=ending,
            metre_printed=staves.metre is not None,
            mode=next((staff.mode for staff in top.values()), ""),
        )
        controls = [child for child in element if child.tag not in ("staff", "staffDef")]
        self.elements.append(element)
        self._bars.append(EmptyMeasure(measure, heads, staves.by_number, controls, self._tempo))
        self._tempo, self._repeat_follows = [], right in _OPENS

    def _read_layers(self, measure: Element) -> list[LayerReader]:
        index, tuplets = len(self._bars), spanned_tuplets(measure)
        context = Context(self._staves, index, tuplets, self._by_id, self._left_out)
        readers = []
        for position, element in enumerate(measure.iterchildren("staff"), 1):
            name = element.get("n") or str(position)
            staff = self._staves.numbered(name)
            for definition in element.iterchildren("staffDef"):
                self._staves.define(definition, staff)
            for rank, layer in enumerate(element.iterchildren("layer"), 1):
                past = self._layers[name, rank]
                reader = LayerReader(context, staff, voice_number(staff.number, rank), past)
                reader.read(layer)
                past[index] = reader.heads
                readers.append(reader)
        return readers
