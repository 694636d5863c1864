"""Control events: what MEI writes beside the notes, and ties to them by id or by beat."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from xunpu.formats.mei.document import raw_text_of, target_of, text_of
from xunpu.formats.mei.layers import OpenNote, beam
from xunpu.formats.mei.lengths import value_of
from xunpu.formats.mei.staves import StaffState
from xunpu.formats.musicxml.names import DYNAMICS
from xunpu.formats.signs import chord_or_words, tempo_mark
from xunpu.score import Direction, Measure, Pitch
from xunpu.xml import Element, whole_number

MeasureAndOnset = tuple[int, Fraction]  # a measure's index, and an onset in it

_ZERO = Fraction(0)
_MARKS = {"trill": "trill-mark", "turn": "turn", "fermata": "fermata", "arpeg": "arpeggiate",
          "mordent": "mordent"}  # fmt: skip
_INVERTED = {("mordent", "upper"), ("mordent", "inv"), ("turn", "lower"), ("turn", "inv")}
_JUMPS = {"segno": "segno", "coda": "coda", "dalSegno": "dalsegno", "daCapo": "dacapo",
          "fine": "fine"}  # fmt: skip
# By SMuFL's and Unicode's characters.
_JUMP_GLYPHS = {"\ue047": "segno", "𝄋": "segno", "\ue048": "coda", "𝄌": "coda",
                "\ue045": "dalsegno", "𝄉": "dalsegno",
                "\ue046": "dacapo", "𝄊": "dacapo"}  # fmt: skip
_DYNAMIC_GLYPHS = dict(enumerate("p m f r s z".split(), 0xE520)) | dict(
    enumerate("pppp ppp pp mp mf pf ff fff ffff".split(), 0xE529)
)
_BEAT_GLYPHS = {"\ue1d3": 2, "\ueca3": 2, "𝅗𝅥": 2, "\ue1d5": 1, "\ueca5": 1, "♩": 1, "𝅘𝅥": 1,
                "\ue1d7": 0.5, "\ueca7": 0.5, "♪": 0.5}  # fmt: skip
_METRONOME = re.compile(rf"({'|'.join(_BEAT_GLYPHS)})\s*([.\ue1e7\uecb7]?)\s*=\D{{0,6}}(\d{{1,4}})")
_PEDALS = {"up": "stop", "down": "start", "half": "start", "bounce": "change"}


@dataclass
class EmptyMeasure:
    """A measure that still lacks its notes and directions."""

    measure: Measure
    heads: list[OpenNote]
    staves: dict[str | None, StaffState]
    controls: list[Element]
    directions: list[Direction] = field(default_factory=list)

    def struck_by(self, onset: Fraction, place: tuple[int, int]) -> list[OpenNote]:
        """The last notes to have begun on a staff by then."""
        heads = self._in_time_order.get(place, [])
        begun = bisect_right(heads, onset, key=_onset)
        first = bisect_left(heads, _onset(heads[begun - 1]), key=_onset) if begun else 0
        return heads[first:begun]

    @cached_property
    def _in_time_order(self) -> dict[tuple[int, int], list[OpenNote]]:
        staves: dict[tuple[int, int], list[OpenNote]] = {}
        for head in sorted((head for head in self.heads if not head.note.grace), key=_onset):
            staves.setdefault((head.note.part, head.note.staff), []).append(head)
        return staves


class ControlReader:
    def __init__(
        self, bars: list[EmptyMeasure], by_id: dict[str, list[OpenNote]], left_out: list[str]
    ) -> None:
        self._bars, self._by_id, self._left_out = bars, by_id, left_out

    def read_all(self) -> None:
        for index, bar in enumerate(self._bars):
            for event in bar.controls:
                self._read(event, index)

    def _read(self, event: Element, index: int) -> None:
        tag = event.tag
        if event.get("type") == "problem":  # a flag for the editors
            return
        if tag in ("tie", "slur", "phrase"):
            self._join(event, index)
        elif tag in _MARKS:
            is_inverted = (tag, event.get("form")) in _INVERTED
            for head in self._heads(event, index, "start")[:1]:
                head.marks.append("inverted-" * is_inverted + _MARKS[tag])
        elif tag == "beamSpan":
            listed = (self._by_id.get(target_of(name)) for name in event.get("plist", "").split())
            beam([heads[0] for heads in listed if heads and heads[0].bar == index])
        elif tag == "octave":
            self._octave(event, index)
        elif tag == "hairpin":
            if end := self._end(event, index):
                form = "diminuendo" if event.get("form") == "dim" else "crescendo"
                self._direct(event, index, self._start(event, index), "wedge", form)
                self._direct(event, index, end, "wedge", "stop")
        else:
            at, onset = self._start(event, index)
            part, staff = self._place(event, index)
            for direction in self._said(event, self._bars[at].measure):
                own_staff = 1 if direction.kind == "chord" else staff
                placed = replace(direction, onset=onset, part=part, staff=own_staff)
                self._bars[at].directions.append(placed)

    def _said(self, event: Element, measure: Measure) -> list[Direction]:
        tag, text, glyphs = event.tag, text_of(event), raw_text_of(event).strip()
        words = [Direction(_ZERO, "words", text, is_below=event.get("place") == "below")] * bool(
            text
        )
        if tag == "tempo":
            return _tempo(event, measure.metre.unit)
        if tag == "pedal":
            return [Direction(_ZERO, "pedal", _PEDALS.get(event.get("dir", ""), "change"))]
        if tag == "reh" and text:
            return [Direction(_ZERO, "rehearsal", text)]
        if tag == "harm" and event.find("fb") is not None:
            self._left_out.append("figured bass")
            return []
        if tag == "harm" and text:
            symbol = glyphs.translate({0xE260: "b", 0xE262: "#", 0xED60: "b", 0xED62: "#"})
            return [chord_or_words(_ZERO, " ".join(symbol.split()))]
        if tag in ("dynam", "dir") and (level := glyphs.translate(_DYNAMIC_GLYPHS)) in DYNAMICS:
            return [Direction(_ZERO, "dynamic", level)]
        if tag in ("repeatMark", "dir") and (jump := _jump(event, glyphs)):
            return [Direction(_ZERO, "jump", jump)]
        return words if tag in ("dir", "dynam", "repeatMark") else []

    def _join(self, event: Element, index: int) -> None:
        starts, ends = self._heads(event, index, "start"), self._heads(event, index, "end")
        if event.tag != "tie":
            for first, last in zip(starts[:1], ends[:1], strict=False):
                first.marks.append("slur-start")
                last.marks.append("slur-stop")
            return
        for first in starts:
            same = (last for last in ends if _step(last) == _step(first))
            if held := next(same, ends[0] if len(starts) == len(ends) == 1 else None):
                first.marks.append("tie-start")
                held.marks.append("tie-stop")

    def _octave(self, event: Element, index: int) -> None:
        """MEI has the notes under the line as they are printed, and the model as they sound."""
        start, end = self._start(event, index), self._end(event, index)
        if end is None or event.get("coll"):
            self._left_out.append("an octave line")
            return
        octaves = {"15": 2, "22": 3}.get(event.get("dis", ""), 1)
        octaves *= -1 if event.get("dis.place") == "below" else 1
        place, stop = self._place(event, index), end
        # A file that says how the first note sounds says it of all that the line moves.
        is_said = any(head.has_sounding_octave for head in self._heads(event, index, "start"))
        for bar in self._bars[start[0] : end[0] + 1]:
            for head in bar.heads:
                note = head.note
                if (note.part, note.staff) != place or not start <= (head.bar, note.onset) <= end:
                    continue
                stop = max(stop, (head.bar, note.end))
                if note.pitch and not is_said and not head.has_sounding_octave:
                    pitch = Pitch(note.pitch.letter, note.pitch.alter, note.pitch.octave + octaves)
                    head.note, head.has_sounding_octave = replace(note, pitch=pitch), True
        self._direct(event, index, start, "octave", "8va" if octaves > 0 else "8vb")
        self._direct(event, index, stop, "octave", "stop")

    def _direct(
        self, event: Element, index: int, at: MeasureAndOnset, kind: str, text: str
    ) -> None:
        self._bars[at[0]].directions.append(
            Direction(at[1], kind, text, *self._place(event, index))
        )

    def _place(self, event: Element, index: int) -> tuple[int, int]:
        named = [*event.get("staff", "").split(), ""][0]
        if staff := self._bars[index].staves.get(named):
            return staff.part, staff.number
        heads = self._by_id.get(target_of(event.get("startid")))
        return (heads[0].note.part, heads[0].note.staff) if heads else (0, 1)

    def _heads(self, event: Element, index: int, side: str) -> list[OpenNote]:
        """The note or chord at which an event starts or ends."""
        listed = event.get("plist", "").split() or [""]
        name = event.get(f"{side}id") or listed[0 if side == "start" else -1]
        if heads := self._by_id.get(target_of(name)):
            return heads
        moment = self._start(event, index) if side == "start" else self._end(event, index)
        if moment is None or name:
            return []
        return self._bars[moment[0]].struck_by(moment[1], self._place(event, index))

    def _start(self, event: Element, index: int) -> MeasureAndOnset:
        if heads := self._by_id.get(target_of(event.get("startid"))):
            return heads[0].bar, heads[0].note.onset
        return self._on_beat(index, event.get("tstamp", ""))

    def _end(self, event: Element, index: int) -> MeasureAndOnset | None:
        if heads := self._by_id.get(target_of(event.get("endid"))):
            return heads[0].bar, heads[0].note.onset
        later = re.fullmatch(r"(?:(\d{1,5})m ?\+ ?)?(.+)", event.get("tstamp2", ""))
        if not later:
            return None
        return self._on_beat(min(index + int(later[1] or 0), len(self._bars) - 1), later[2])

    def _on_beat(self, index: int, beat: str) -> MeasureAndOnset:
        measure, number = self._bars[index].measure, re.match(r"\d{1,4}(\.\d{1,9})?", beat)
        passed = Fraction(number[0] if number else 1).limit_denominator(24) - 1
        return index, min(max(passed * 4 / measure.metre.unit, _ZERO), measure.length)


def _onset(head: OpenNote) -> Fraction:
    return head.note.onset


def _step(head: OpenNote) -> int | None:
    return head.note.pitch.diatonic if head.note.pitch else None


def _jump(event: Element, glyphs: str) -> str | None:
    if event.get("func") == "coda" and re.match("to |al ", text_of(event), re.IGNORECASE):
        return "tocoda"
    symbols = (symbol.get("glyph.name", "") for symbol in event.iter("symbol"))
    names = (event.get("func", ""), *(() if text_of(event) else symbols))
    return next((_JUMPS[name] for name in names if name in _JUMPS), _JUMP_GLYPHS.get(glyphs))


def _tempo(event: Element, unit: int) -> list[Direction]:
    text, printed = raw_text_of(event), _METRONOME.search(raw_text_of(event))
    rate = rate_of(event, unit)
    if printed and not rate:
        rate = _BEAT_GLYPHS[printed[1]] * (1.5 if printed[2] else 1) * int(printed[3])
    # The model prints its own metronome mark.
    words = re.sub(rf"\(?\s*(M\.\s?M\.\s*)?{_METRONOME.pattern}[-–.\d]*\s*\)?", "", text)
    words = " ".join(re.sub("[\ue000-\uf8ff]", "", words).split())
    marks = [Direction(_ZERO, "words", words)] if words else []
    return marks + tempo_mark(_ZERO, rate, printed=bool(printed) or not words)


def rate_of(element: Element, unit: int) -> float:
    """Quarters a minute, as a <tempo> or a <scoreDef> states them; 0 if it does not."""

    def number(name: str) -> float:
        found = re.match(r"\d{1,9}(\.\d+)?", element.get(name, "").strip())
        return float(found[0]) if found else 0.0

    if number("mm"):
        dots = min(max(whole_number(element.get("mm.dots")), 0), 3)
        return number("mm") * value_of(element.get("mm.unit", str(unit)), dots).quarters
    microseconds = number("midi.mspb")
    return number("midi.bpm") or number("midi.tempo") or (microseconds and 6e7 / microseconds)
