"""MEI, as Verovio writes it, to `Score`."""

import re
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from lxml import etree

from xunpu.formats.musicxml.names import DYNAMICS
from xunpu.formats.xml import Element, parse_xml, whole_number
from xunpu.notation.beams import beam_levels
from xunpu.notation.notate import VOICES_A_STAFF
from xunpu.notation.spelling import ACCIDENTAL_OF_ALTER
from xunpu.score import Clef, Direction, Measure, Metre, Note, Part, Pitch, Score, Value
from xunpu.score.pitch import signature_alter

_ID = "{http://www.w3.org/XML/1998/namespace}id"
_ALTERS = {"s": 1, "f": -1, "n": 0, "x": 2, "ss": 2, "ff": -2, "ns": 1, "nf": -1}
_ARTICULATIONS = {"stacc": "staccato", "stacciss": "staccatissimo", "spicc": "staccatissimo",
                  "acc": "accent", "marc": "strong-accent", "ten": "tenuto"}  # fmt: skip
_MARKS = {"trill": "trill-mark", "turn": "turn", "fermata": "fermata", "arpeg": "arpeggiate"}
_BARLINES = {"end": "light-heavy", "dbl": "light-light"}
_ZERO = Fraction(0)


def read_mei(data: bytes) -> Score:
    root = parse_xml(data)
    for element in root.iter("{*}*"):
        element.tag = etree.QName(element).localname
    etree.strip_elements(root, "sic", "rdg", with_tail=False)  # rejected readings
    reader = _Reader(root)
    for element in root.xpath("music//measure | music//scoreDef | music//section/staffDef"):  # type: ignore[assignment, union-attr]
        reader.read(element)
    title, composer = (_text(root.find(f"meiHead//{tag}")) for tag in ("title", "composer"))
    return Score(tuple(reader.parts), tuple(reader.measures), title, composer)


def _text(element: Element | None) -> str:
    words = "" if element is None else "".join(map(str, element.itertext()))
    return " ".join(re.sub("[\ue000-\uf8ff]", "", words).split())


@lru_cache(maxsize=512)
def _value(dur: str | None, dots: str | None, ratio: Fraction) -> tuple[Value, Fraction]:
    base = Fraction({"breve": 8, "long": 16}.get(dur or "", 4), max(1, whole_number(dur, 1)))
    base = Fraction(2) ** (base.numerator.bit_length() - base.denominator.bit_length())
    tuplet = None if ratio == 1 else (ratio.denominator, ratio.numerator)
    value = Value(max(base, Fraction(1, 256)) if dur else Fraction(1), whole_number(dots), tuplet)
    return value, value.quarters


class _Reader:
    def __init__(self, root: Element) -> None:
        self.parts: list[Part] = []
        self.measures: list[Measure] = []
        self._places: dict[str | None, tuple[int, int]] = {}  # MEI staff -> part, staff
        self._signatures: dict[int, int] = defaultdict(int)
        self._transpositions: dict[int, tuple[int, int]] = {}
        self._metre: Metre | None = None
        self._clefs: list[Clef] = []
        self._directions: list[Direction] = []
        self._notes: list[Note] = []
        self._altered: dict[tuple[int, int, str, int], int] = {}
        self._onsets: dict[str | None, Fraction] = {}
        self._graces = 0
        self._repeat_follows = False
        self._marks: dict[str, list[str]] = defaultdict(list)  # by the id of a note or chord
        for event in root.iter("tie", "slur", "mordent", *_MARKS):
            start, end = (event.get(side, "").lstrip("#") for side in ("startid", "endid"))
            if event.tag in ("tie", "slur"):
                self._marks[start] += [f"{event.tag}-start"] * bool(end)
                self._marks[end].append(f"{event.tag}-stop")
            else:
                mordent = "inverted-mordent" if event.get("form") == "upper" else "mordent"
                self._marks[start].append(_MARKS.get(event.tag, mordent))

    def read(self, element: Element) -> None:
        if element.tag == "measure":
            self._measure(element)
            return
        if not self.parts:
            self._find_parts(element)
        if tempo := element.get("midi.bpm"):
            self._directions.append(
                Direction(_ZERO, "tempo", str(whole_number(tempo) or 100), printed=False)
            )
        for definition in element.iter("scoreDef", "staffDef"):
            own = self._places.get(definition.get("n"))
            for place in [own] if own else self._places.values():
                for sign in (definition, *definition):
                    self._sign(sign, place, _ZERO)

    def _find_parts(self, definition: Element) -> None:
        staves = list(definition.iter("staffDef"))
        previous = None
        for staff in staves:
            group = staff.getparent()
            assert group is not None
            is_braced = (
                group.get("symbol") == "brace" or group.find("grpSym[@symbol='brace']") is not None
            )
            is_keyboard = len(staves) == 2 or (is_braced and len(group.findall("staffDef")) <= 3)
            if is_keyboard and group is previous:
                self.parts[-1] = Part(staves=self.parts[-1].staves + 1)
            else:
                instrument = staff.find("instrDef")
                program = 0 if instrument is None else whole_number(instrument.get("midi.instrnum"))
                self.parts.append(Part(_text(staff.find("label")), 1, program))
            previous, part = group, len(self.parts) - 1
            self._places[staff.get("n")] = part, self.parts[-1].staves
            self._transpositions[part] = (
                whole_number(staff.get("trans.diat")),
                whole_number(staff.get("trans.semi")),
            )

    def _sign(self, element: Element, place: tuple[int, int], onset: Fraction) -> None:
        """Take a clef, key or metre, whether it is an element or a definition's attributes."""
        get = element.get
        if (shape := get("shape") or get("clef.shape")) in ("G", "F", "C"):
            side = get("dis.place") or get("clef.dis.place") or ""
            line = whole_number(get("line") or get("clef.line"), 2)
            self._clefs = [c for c in self._clefs if (c.part, c.staff, c.onset) != (*place, onset)]
            self._clefs.append(
                Clef(shape, line, {"above": 1, "below": -1}.get(side, 0), *place, onset)
            )
        if signature := get("sig") or get("keysig") or get("key.sig"):
            self._signatures[place[0]] = whole_number(signature) * (-1 if "f" in signature else 1)
        symbol = get("sym") or get("meter.sym") or ""
        count = whole_number(
            get("count") or get("meter.count"), {"common": 4, "cut": 2}.get(symbol, 0)
        )
        unit = whole_number(get("unit") or get("meter.unit"), count)
        if count > 0 and unit > 0:
            self._metre = Metre(count, unit, symbol if symbol in ("common", "cut") else "")

    def _measure(self, element: Element) -> None:
        self._notes, self._altered, self._onsets, length = [], {}, {}, _ZERO
        for staff in element.iterchildren("staff"):
            part, number = self._places.get(staff.get("n"), (0, 1))
            for rank, layer in enumerate(staff.iterchildren("layer"), 1):
                voice = VOICES_A_STAFF * (number - 1) + rank
                blank = Note("", _ZERO, _ZERO, part=part, staff=number, voice=voice)
                length = max(length, self._events(layer, blank, _ZERO, Fraction(1)))
        metre = self._metre or Metre(4, 4)
        length = length or metre.quarters
        for event in element.iterchildren("dynam", "dir", "tempo", "pedal"):
            self._direction(event, metre, length)
        right, ending = element.get("right", ""), next(element.iterancestors("ending"), None)
        passes = re.findall(r"\d", "" if ending is None else ending.get("n", ""))
        self.measures.append(
            Measure(
                id=f"m{len(self.measures)}",
                number=element.get("n")
                or (f"{self.measures[-1].number}a" if self.measures else "0"),
                length=length,
                metre=metre,
                signatures=tuple(self._signatures[part] for part in range(len(self.parts))),
                notes=tuple(n if n.value else replace(n, duration=length) for n in self._notes),
                directions=tuple(self._directions),
                clefs=tuple(self._clefs),
                barline=_BARLINES.get(right, ""),
                repeat_start=self._repeat_follows or element.get("left") in ("rptstart", "rptboth"),
                repeat_times=2 * (right in ("rptend", "rptboth")),
                ending=tuple(map(int, passes)),
                metre_printed=self._metre is not None,
            )
        )
        self._clefs, self._directions = [], []
        self._repeat_follows = right in ("rptstart", "rptboth")

    def _events(self, parent: Element, blank: Note, now: Fraction, ratio: Fraction) -> Fraction:
        """Read what a layer, beam or tuplet holds, and return the time after it."""
        for element in parent:
            tag, first = element.tag, len(self._notes)
            if tag in ("note", "chord", "rest", "space"):
                now += self._event(element, blank, now, ratio)
            elif tag == "mRest":
                self._notes.append(replace(blank, id=f"n{len(self.measures)}.{first}"))
            elif tag in ("clef", "keySig", "meterSig"):
                self._sign(element, (blank.part, blank.staff), now)
            elif tag == "tuplet":
                normal, actual = (
                    whole_number(element.get(name)) or 1 for name in ("numbase", "num")
                )
                now = self._events(element, blank, now, ratio * Fraction(normal, actual))
                heads = self._chord_heads(first)
                for index, side in zip(heads[:1] + heads[-1:], ("start", "stop"), strict=False):
                    note = self._notes[index]
                    self._notes[index] = replace(note, marks=(*note.marks, f"tuplet-{side}"))
            elif tag == "fTrem" and len(element):
                # Both notes of a tremolo are written with the length of the pair.
                now = self._events(element, blank, now, ratio / 2)
            else:
                now = self._events(element, blank, now, ratio)
                if tag == "beam":
                    self._beam(first)
        return now

    def _chord_heads(self, first: int) -> list[int]:
        heads = {
            (n.onset, n.grace): i for i, n in reversed(list(enumerate(self._notes[first:], first)))
        }
        return sorted(heads.values())

    def _beam(self, first: int) -> None:
        heads = [i for i in self._chord_heads(first) if self._notes[i].pitch]
        heads = [i for i in heads if not self._notes[i].grace] or heads
        values = [self._notes[i].value or Value(Fraction(1)) for i in heads]
        for index, words in zip(heads, beam_levels(values), strict=True):
            self._notes[index] = replace(self._notes[index], beams=words)

    def _event(self, element: Element, blank: Note, now: Fraction, ratio: Fraction) -> Fraction:
        value, duration = _value(element.get("dur"), element.get("dots"), ratio)
        is_grace = element.get("grace") or any(True for _ in element.iterancestors("graceGrp"))
        self._graces = self._graces + 1 if is_grace else 0
        duration = _ZERO if is_grace else duration
        self._onsets[element.get(_ID)] = now
        shared = self._marks.get(element.get(_ID, ""), []) if element.tag == "chord" else []
        for sign in element.iter("artic"):
            shared = shared + [
                _ARTICULATIONS[a] for a in sign.get("artic", "").split() if a in _ARTICULATIONS
            ]
        for head in element.iter("note", "rest"):
            marks = shared + self._marks.get(head.get(_ID, ""), [])
            shared = [mark for mark in shared if mark.startswith("tie")]
            crossed_to = self._places.get(head.get("staff") or element.get("staff"))
            staff = crossed_to[1] if crossed_to and crossed_to[0] == blank.part else blank.staff
            pitch, accidental = self._pitch(head, blank)
            syllable = head.find("verse/syl") if len(head) else None
            self._notes.append(
                Note(
                    *(f"n{len(self.measures)}.{len(self._notes)}", now, duration, pitch, value),
                    *(blank.part, staff, blank.voice, self._graces),
                    tie_start="tie-start" in marks or head.get("tie") in ("i", "m"),
                    tie_stop="tie-stop" in marks or head.get("tie") in ("t", "m"),
                    accidental=accidental,
                    stem=element.get("stem.dir", ""),
                    marks=tuple(mark for mark in marks if not mark.startswith("tie")),
                    lyric=""
                    if syllable is None
                    else _text(syllable) + "-" * (syllable.get("wordpos") in ("i", "m")),
                    printed=head.get("visible") != "false",
                    transposition=self._transpositions.get(blank.part, (0, 0)),
                )
            )
        return duration

    def _pitch(self, head: Element, blank: Note) -> tuple[Pitch | None, str]:
        letter = head.get("pname", "").upper()
        if not letter:
            return None, ""
        signs = [head, *head.iter("accid")]
        printed = next((_ALTERS[a] for s in signs if (a := s.get("accid")) in _ALTERS), None)
        meant = next((_ALTERS[a] for s in signs if (a := s.get("accid.ges")) in _ALTERS), printed)
        octave = whole_number(head.get("oct.ges") or head.get("oct"), 4)
        line = (blank.part, blank.staff, letter, octave)
        if meant is None:  # ABC and hand-written MEI leave it to the key and the bar
            meant = self._altered.get(line, signature_alter(letter, self._signatures[blank.part]))
        self._altered[line] = meant
        return Pitch(letter, meant, octave), "" if printed is None else ACCIDENTAL_OF_ALTER[printed]

    def _direction(self, event: Element, metre: Metre, length: Fraction) -> None:
        beat = Fraction(event.get("tstamp") or 1).limit_denominator(24) - 1
        onset = self._onsets.get(event.get("startid", "").lstrip("#"), beat * 4 / metre.unit)
        place = self._places.get(event.get("staff", "1").split(" ")[0], (0, 1))
        kind, text = "words", _text(event)
        if event.tag == "pedal":
            kind, text = (
                "pedal",
                {"up": "stop", "down": "start"}.get(event.get("dir", ""), "change"),
            )
        elif text in DYNAMICS:
            kind = "dynamic"
        onset = min(max(onset, _ZERO), length)
        if text:
            self._directions.append(Direction(onset, kind, text, *place))
        if tempo := whole_number(event.get("midi.bpm")):
            self._directions.append(Direction(onset, "tempo", str(tempo), printed=False))
