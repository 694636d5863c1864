"""MusicXML to `Score`. Ids are made from places in the file, so a patch can find its element."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import zip_longest
from string import ascii_lowercase

from xunpu.errors import InputError
from xunpu.formats.musicxml import names
from xunpu.formats.musicxml.archive import attachments_in, is_archive, unpack
from xunpu.formats.musicxml.directions import read_direction
from xunpu.formats.musicxml.document import load
from xunpu.formats.musicxml.durations import Ticks, number_in, quarters_of
from xunpu.formats.musicxml.gaps import is_gap
from xunpu.formats.musicxml.heading import composer_of, title_of
from xunpu.formats.musicxml.instruments import Instruments
from xunpu.formats.musicxml.marks import marks_in
from xunpu.formats.musicxml.notes import lyrics_in
from xunpu.formats.musicxml.sounds import velocity_of
from xunpu.score import Clef, Direction, Measure, Metre, Note, Part, Pitch, Score, Value
from xunpu.score.model import PICKUP_NUMBER
from xunpu.score.pitch import mode_named
from xunpu.score.repeats import with_endings_up_to_repeats
from xunpu.xml import Element, whole_number

_LONGEST_MEASURE = 4000  # quarters; a piece without barlines is one measure
_LETTERS = frozenset("ABCDEFG")


def read_musicxml(data: bytes) -> Score:
    """From a MusicXML document, or an MXL archive."""
    source = unpack(data) if is_archive(data) else data
    attachments = attachments_in(data, source) if is_archive(data) else ()
    return replace(score_in(source), source=source, attachments=attachments)


@lru_cache(maxsize=2)  # a score that is written is compared with its source, often many times
def score_in(document: bytes) -> Score:
    return read_tree(load(document))


def read_tree(root: Element) -> Score:
    listed = {part.get("id"): part for part in root.iterfind("part-list/score-part")}
    readers = [
        _PartReader(index, part, listed.get(part.get("id")))
        for index, part in enumerate(root.findall("part"))
    ]
    columns = zip_longest(*(reader.measures for reader in readers))
    return Score(
        parts=tuple(reader.part for reader in readers),
        measures=tuple(with_endings_up_to_repeats(_as_printed(map(_merged, columns)))),
        title=title_of(root),
        composer=composer_of(root),
    )


def _as_printed(measures: Iterable[Measure]) -> Iterator[Measure]:
    """MuseScore calls the bars that it leaves out of the count X1, X2. After 8, they are 8a, 8b."""
    counted, extras = "", 0
    for measure in measures:
        if not re.fullmatch(r"X\d+", measure.number):
            counted, extras = measure.number, 0
            yield measure
        elif not counted:
            counted = PICKUP_NUMBER
            yield replace(measure, number=counted)
        else:
            times, letter = divmod(extras, len(ascii_lowercase))
            extras += 1
            yield replace(measure, number=counted + ascii_lowercase[letter] * (times + 1))


def _merged(column: tuple[Measure | None, ...]) -> Measure:
    present = [measure for measure in column if measure]
    return replace(
        present[0],
        length=max(m.length for m in present) or present[0].metre.quarters,
        signatures=tuple((m or present[0]).signatures[0] for m in column),
        notes=tuple(note for m in present for note in m.notes),
        directions=tuple(direction for m in present for direction in m.directions),
        clefs=tuple(clef for m in present for clef in m.clefs),
        repeat_start=any(m.repeat_start for m in present),
        repeat_times=max(m.repeat_times for m in present),
        repeats_after_jump=any(m.repeats_after_jump for m in present),
        ending=max(m.ending for m in present),
    )


@lru_cache(maxsize=1024)
def _value(name: str | None, dots: int, tuplet: tuple[int, int] | None) -> Value | None:
    base = names.BASE_OF_TYPE.get((name or "").strip())
    return Value(base, dots, tuplet) if base else None


@lru_cache(maxsize=1024)
def _pitch(letter: str | None, alter: str | None, octave: str | None) -> Pitch | None:
    letter = (letter or "").strip().upper()
    if letter not in _LETTERS:
        return None
    return Pitch(letter, round(number_in(alter)), whole_number(octave, 4))


class _PartReader:
    def __init__(self, index: int, part: Element, listing: Element | None) -> None:
        self._index = index
        self._divisions: Ticks = 1
        self._metre: Metre | None = None
        self._signature, self._staves, self._transposition = 0, 1, (0, 0)
        self._ending: tuple[int, ...] = ()
        self._mode = ""
        listing = part if listing is None else listing
        self._instruments = Instruments(listing, part)
        self._program = self._instruments.program
        self.measures = [self._measure(i, m) for i, m in enumerate(part.findall("measure"))]
        sounding = [note for m in self.measures for note in m.notes if not note.is_rest]
        self.part = Part(
            name=(listing.findtext("part-name") or "").strip(),
            staves=max([self._staves, *(note.staff for note in sounding)]),
            program=self._instruments.program,
            is_drums=bool(sounding) and all(note.pitch is None for note in sounding),
        )

    def _measure(self, position: int, element: Element) -> Measure:
        notes: list[Note] = []
        directions: list[Direction] = []
        clefs: list[Clef] = []
        now: Ticks = 0
        onset, furthest, grace = now, now, 0
        for place, child in enumerate(element):
            tag = child.tag
            if tag == "note":
                parts = {item.tag: item for item in child}
                is_grace = "grace" in parts
                ticks = (
                    0 if is_grace or "duration" not in parts else number_in(parts["duration"].text)
                )
                if "chord" not in parts:
                    onset, now, grace = now, now + ticks, grace + 1 if is_grace else 0
                name = f"n{self._index}.{position}.{place}"
                if not is_gap(child):
                    notes.append(self._note(name, child, parts, onset, ticks, grace * is_grace))
                if "instrument" in parts and "pitch" in parts:
                    directions += self._change_of_instrument(parts["instrument"], notes[-1])
            elif tag == "backup":
                now, grace = max(0, now - number_in(child.findtext("duration"))), 0
            elif tag == "forward":
                now += number_in(child.findtext("duration"))
            elif tag == "attributes":
                before = self._divisions
                clefs += self._attributes(child, quarters_of(now, before))
                if now or furthest:
                    now, furthest = (t * Fraction(self._divisions, before) for t in (now, furthest))
            elif tag in ("direction", "sound", "harmony"):
                at = quarters_of(now + number_in(child.findtext("offset")), self._divisions)
                directions += read_direction(child, at, self._index)
            furthest = max(furthest, now)
        length = quarters_of(furthest, self._divisions)
        for barline in element.iterfind("barline"):
            at = Fraction(0) if barline.get("location") == "left" else length
            for sign in barline.iterchildren("segno", "coda"):
                name = barline.get(sign.tag, "")
                directions.append(Direction(at, "jump", sign.tag, self._index, name=name))
        number = element.get("number", str(position + 1))
        if length > _LONGEST_MEASURE:
            raise InputError(f"bar {number} is longer than {_LONGEST_MEASURE} quarter notes")
        measure = Measure(
            *(f"m{position}", number, length, self._metre or Metre(4, 4), (self._signature,)),
            *(tuple(notes), tuple(directions), tuple(clefs)),
            metre_printed=self._metre is not None,
            new_system=element.find("print[@new-system='yes']") is not None,
            mode=self._mode,
        )
        return self._with_barlines(measure, element)

    def _change_of_instrument(self, instrument: Element, note: Note) -> list[Direction]:
        """A player who has several, such as flute and piccolo, names one at each note."""
        before = self._program
        self._program = self._instruments.programs.get(instrument.get("id"), before)
        change = Direction(note.onset, "program", str(self._program), self._index, printed=False)
        return [change] * (self._program != before)

    def _with_barlines(self, measure: Measure, element: Element) -> Measure:
        if element.find(".//sound[@forward-repeat]") is not None:
            measure = replace(measure, repeat_start=True)
        for barline in element.iterfind("barline"):
            if barline.get("location", "right") == "right":
                measure = replace(measure, barline=(barline.findtext("bar-style") or "").strip())
            for repeat in barline.iterfind("repeat"):
                if repeat.get("direction") == "forward":
                    measure = replace(measure, repeat_start=True)
                else:
                    times = min(max(whole_number(repeat.get("times"), 2), 1), 16)
                    again = repeat.get("after-jump") == "yes"
                    measure = replace(measure, repeat_times=times, repeats_after_jump=again)
            for ending in barline.iterfind("ending[@type='start']"):
                passes = re.findall(r"\d\d?", ending.get("number", ""))
                self._ending = tuple(min(int(number), 16) for number in passes)
        if self._ending:
            measure = replace(measure, ending=self._ending)
            if measure.repeat_times or element.xpath("barline/ending[@type!='start']"):
                self._ending = ()
        return measure

    def _attributes(self, element: Element, onset: Fraction) -> list[Clef]:
        self._divisions = max(0, number_in(element.findtext("divisions"))) or self._divisions
        self._signature = whole_number(element.findtext("key/fifths"), self._signature)
        if element.find("key") is not None:
            self._mode = mode_named(element.findtext("key/mode") or "")
        self._staves = max(self._staves, min(whole_number(element.findtext("staves")), 16))
        if (time := element.find("time[beats]")) is not None:
            self._metre = _metre(time) or self._metre
        if (shift := element.find("transpose")) is not None:
            octaves = whole_number(shift.findtext("octave-change"))
            semitones = whole_number(shift.findtext("chromatic"))
            steps = whole_number(shift.findtext("diatonic"), round(semitones * 7 / 12))
            self._transposition = (steps + 7 * octaves, semitones + 12 * octaves)
        return [
            Clef(
                sign := (clef.findtext("sign") or "G").strip(),
                whole_number(clef.findtext("line"), {"F": 4, "C": 3}.get(sign, 2)),
                whole_number(clef.findtext("clef-octave-change")),
                *(self._index, whole_number(clef.get("number"), 1), onset),
            )
            for clef in element.iterfind("clef")
        ]

    def _note(
        self,
        name: str,
        element: Element,
        parts: dict[str, Element],
        onset: Ticks,
        ticks: Ticks,
        grace: int,
    ) -> Note:
        text = {tag: child.text for tag, child in parts.items()}
        pitch = drum = tuplet = None
        microtone = 0.0
        if "pitch" in parts:
            spelled = {child.tag: child.text for child in parts["pitch"]}
            pitch = _pitch(spelled.get("step"), spelled.get("alter"), spelled.get("octave"))
            if pitch and "." in (alter := spelled.get("alter") or ""):
                microtone = float(number_in(alter) - pitch.alter)
        struck = pitch if pitch and self._instruments.is_kit else parts.get("unpitched")
        if struck is not None:
            instrument = parts["instrument"].get("id") if "instrument" in parts else None
            pitch, drum = None, self._instruments.drum(instrument, struck)
        if (ratio := parts.get("time-modification")) is not None:
            actual, normal = (ratio.findtext(f"{side}-notes") for side in ("actual", "normal"))
            tuplet = (whole_number(actual) or 1, whole_number(normal) or 1)
        marks = [name for name, _ in marks_in(element)] if "notations" in parts else []
        ties = [tie.get("type") for tie in element.iter("tie", "tied")]
        dots = len(element.findall("dot")) if "dot" in parts else 0
        lyric, *verses = _syllables(element) if "lyric" in parts else [""]
        return Note(
            id=name,
            onset=quarters_of(onset, self._divisions),
            duration=quarters_of(ticks, self._divisions),
            pitch=pitch,
            value=_value(text.get("type"), dots, tuplet),
            part=self._index,
            staff=_count(text.get("staff")),
            voice=_count(text.get("voice")),
            grace=grace,
            tie_start="start" in ties,
            tie_stop="stop" in ties,
            accidental=text.get("accidental") or "",
            stem=text.get("stem") or "",
            beams=tuple(b.text or "" for b in element.iter("beam")) if "beam" in parts else (),
            marks=tuple(marks),
            lyric=lyric,
            printed=element.get("print-object") != "no",
            transposition=self._transposition,
            drum=drum,
            is_cue="cue" in parts,
            velocity=velocity_of(element.get("dynamics")),
            microtone=microtone,
            verses=tuple(verses),
        )


@lru_cache(maxsize=64)
def _count(text: str | None) -> int:
    return min(max(whole_number(text), 1), 64)


def _syllables(note: Element) -> list[str]:
    """Of every verse, from the first."""
    found = {}
    for verse, lyric in lyrics_in(note).items():
        # An elision joins the end of one word and the start of the next under one note.
        places = [place.text for place in lyric.iterchildren("syllabic")] or [None]
        pieces = lyric.iterchildren("text", "elision")
        text = "".join(piece.text or "" if piece.tag == "text" else " " for piece in pieces)
        before = "-" * (verse > 1 and places[0] in ("middle", "end"))
        after = "-" * (places[-1] in ("begin", "middle"))
        found[verse] = before + text + after
    return [found.get(verse, "") for verse in range(1, max(found, default=1) + 1)]


def _metre(time: Element) -> Metre | None:
    """Additive and composite signatures, such as 3+2/8 or 3/8 + 2/4, count as their sum."""
    terms = [
        (sum(map(int, re.findall(r"\d{1,3}", beats.text or ""))), whole_number(unit.text))
        for beats, unit in zip(time.findall("beats"), time.findall("beat-type"), strict=False)
    ]
    if not terms or min(min(term) for term in terms) <= 0:
        return None
    finest = max(unit for _, unit in terms)
    symbol = time.get("symbol", "")
    count = sum(count * finest // unit for count, unit in terms)
    return Metre(count, finest, symbol if symbol in ("common", "cut") else "")
