"""The MusicXML of one part's measures, made from the model."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from xunpu.formats.musicxml import names
from xunpu.formats.musicxml.directions import write_direction
from xunpu.formats.xml import Element, add
from xunpu.score import Clef, Direction, Measure, Note, Score

# Where kit instruments sit on a drum staff, by General MIDI key; the rest go above it.
_DRUM_PLACES = {35: "E4", 36: "F4", 37: "C5", 38: "C5", 40: "C5", 41: "G4", 43: "A4", 44: "D4",
                45: "B4", 47: "D5", 48: "E5", 50: "F5", 49: "A5", 51: "F5"}  # fmt: skip


def drum_id(part: int, key: int) -> str:
    return f"P{part + 1}-drum{key}"


class MeasureWriter:
    def __init__(self, score: Score, part: int, divisions: int, with_ids: bool = False) -> None:
        self._with_ids = with_ids
        self.elements: dict[str, Element] = {}  # of the notes written, by their ids
        self._score, self._part, self.divisions = score, part, divisions
        self._now = Fraction(0)
        self._open_slurs: dict[int, int] = {}  # voice -> slur number
        self._mid_word = False
        self._labels = 0

    def write(self, parent: Element, index: int) -> None:
        measures = self._score.measures
        measure, before = measures[index], measures[index - 1] if index else None
        is_upbeat = self._score.lead_in(index) > 0
        element = add(
            parent, "measure", number=measure.number, implicit="yes" if is_upbeat else None
        )
        if self._with_ids and not self._part:
            element.set("id", measure.id)
        if measure.new_system and before:
            add(element, "print", new_system="yes")
        opens_ending = measure.ending and not (before and before.ending == measure.ending)
        if measure.repeat_start or opens_ending:
            barline = add(element, "barline", location="left")
            if opens_ending:
                _ending(barline, measure, "start")
            if measure.repeat_start:
                add(barline, "repeat", direction="forward")
        self._attributes(element, measure, before)
        notes = [note for note in measure.notes if note.part == self._part]
        directions = [d for d in measure.directions if d.part == self._part]
        clefs = [clef for clef in measure.clefs if clef.part == self._part and clef.onset]
        self.append(element, Fraction(0), notes, directions, clefs)
        if max((note.end for note in notes), default=0) < measure.length:
            self._move(element, measure.length)
        self.close(element, index)

    def close(self, element: Element, index: int) -> None:
        """Write the measure's closing barline."""
        measure, *after = self._score.measures[index : index + 2]
        closes_ending = measure.ending and not (after and after[0].ending == measure.ending)
        if measure.barline or measure.repeat_times or closes_ending:
            barline = add(element, "barline", location="right")
            if measure.barline or measure.repeat_times:
                add(barline, "bar-style", measure.barline or "light-heavy")
            if closes_ending:
                _ending(barline, measure, "stop" if measure.repeat_times else "discontinue")
            if measure.repeat_times:
                times = measure.repeat_times if measure.repeat_times != 2 else None
                add(barline, "repeat", direction="backward", times=times)

    def append(
        self,
        element: Element,
        now: Fraction,
        notes: Sequence[Note],
        directions: Sequence[Direction],
        clefs: Sequence[Clef] = (),
    ) -> None:
        """Add to a measure whose cursor stands at `now`."""
        self._now = now
        voices: dict[int, list[Note]] = defaultdict(list)
        for note in sorted(notes, key=_order_in_voice):
            voices[note.voice].append(note)
        waiting: list[Direction | Clef] = [*clefs, *directions]
        for _, voice in sorted(voices.items()):
            for previous, note in zip([None, *voice], voice, strict=False):
                in_chord = previous is not None and _is_chord(previous, note)
                if not in_chord:
                    due = [w for w in waiting if (w.onset, w.staff) == (note.onset, note.staff)]
                    waiting = [item for item in waiting if item not in due]
                    self._move(element, note.onset)
                    for item in due:
                        self.place(element, item)
                    self._now = note.end
                self.note(element, note, in_chord)
        for item in sorted(waiting, key=lambda item: item.onset):
            self._move(element, Fraction(int(item.onset * self.divisions), self.divisions))
            self.place(element, item)

    def place(self, element: Element, item: Direction | Clef) -> None:
        if isinstance(item, Clef):
            write_clef(add(element, "attributes"), item)
        else:
            self._labels += 1
            write_direction(element, item, f"{names.LABEL_ID}-{self._part}-{self._labels}")

    def _move(self, element: Element, to: Fraction) -> None:
        if ticks := round((to - self._now) * self.divisions):
            add(add(element, "forward" if ticks > 0 else "backup"), "duration", abs(ticks))
        self._now = to

    def _attributes(self, element: Element, measure: Measure, before: Measure | None) -> None:
        attributes, part = add(element, "attributes"), self._score.parts[self._part]
        if not before:
            add(attributes, "divisions", self.divisions)
        signature = measure.signatures[self._part]
        if not before or (signature, measure.mode) != (before.signatures[self._part], before.mode):
            write_key(attributes, signature, measure.mode)
        if not before or measure.metre != before.metre:
            write_time(attributes, measure)
        if not before and part.staves > 1:
            add(attributes, "staves", part.staves)
        for clef in measure.clefs:
            if clef.part == self._part and not clef.onset:
                write_clef(attributes, clef)
        if not before:
            own = (n for m in self._score.measures for n in m.notes if n.part == self._part)
            steps, semitones = next((note.transposition for note in own), (0, 0))
            if semitones:
                transpose = add(attributes, "transpose")
                add(transpose, "diatonic", steps)
                add(transpose, "chromatic", semitones)
        if not len(attributes):
            element.remove(attributes)

    def note(self, parent: Element, note: Note, in_chord: bool = False) -> Element:
        loudness = f"{note.played.velocity / 0.9:.0f}" if note.played else None  # 90 is 100 %
        element = add(
            parent, "note", print_object=None if note.printed else "no", dynamics=loudness
        )
        self.elements[note.id] = element
        if self._with_ids:
            element.set("id", note.id)
        if note.grace:
            add(element, "grace")
        if in_chord:
            add(element, "chord")
        _sound(element, note)
        if not note.grace:
            add(element, "duration", round(note.duration * self.divisions))
        ties = ["stop"] * note.tie_stop + ["start"] * note.tie_start
        for side in ties:
            add(element, "tie", type=side)
        if note.drum is not None:
            add(element, "instrument", id=drum_id(self._part, note.drum))
        add(element, "voice", note.voice)
        if note.value:
            add(element, "type", names.TYPE_OF_BASE[note.value.base])
            for _ in range(note.value.dots):
                add(element, "dot")
        if note.accidental:
            add(element, "accidental", note.accidental)
        if note.value and note.value.tuplet:
            ratio = add(element, "time-modification")
            add(ratio, "actual-notes", note.value.tuplet[0])
            add(ratio, "normal-notes", note.value.tuplet[1])
        if note.stem:
            add(element, "stem", note.stem)
        add(element, "staff", note.staff)
        for level, beam in enumerate(() if in_chord else note.beams[:8], 1):
            add(element, "beam", beam, number=level)
        self._notations(add(element, "notations"), note, ties)
        if not len(element[-1]):
            element.remove(element[-1])
        if note.lyric:
            goes_on, lyric = note.lyric.endswith("-"), add(element, "lyric")
            add(
                lyric, "syllabic", (("single", "begin"), ("end", "middle"))[self._mid_word][goes_on]
            )
            add(lyric, "text", note.lyric.removesuffix("-"))
            self._mid_word = goes_on
        return element

    def _notations(self, notations: Element, note: Note, ties: list[str]) -> None:
        for side in ties:
            add(notations, "tied", type=side)
        if "slur-stop" in note.marks and self._open_slurs:
            voice = note.voice if note.voice in self._open_slurs else max(self._open_slurs)
            add(notations, "slur", type="stop", number=self._open_slurs.pop(voice))
        if "slur-start" in note.marks and note.voice not in self._open_slurs:
            number = min(set(range(1, 17)) - set(self._open_slurs.values()), default=16)
            self._open_slurs[note.voice] = number
            add(notations, "slur", type="start", number=number)
        for mark in dict.fromkeys(note.marks):
            if mark.startswith("tuplet-"):
                add(notations, "tuplet", type=mark.removeprefix("tuplet-"))
            elif mark in names.ARTICULATIONS:
                add(add(notations, "articulations"), mark)
            elif mark in names.ORNAMENTS:
                add(add(notations, "ornaments"), mark)
            elif mark.startswith("tremolo-"):
                add(
                    add(notations, "ornaments"),
                    "tremolo",
                    mark.removeprefix("tremolo-"),
                    type="single",
                )
            elif mark in names.OTHER_MARKS:
                add(notations, mark)


def _order_in_voice(note: Note) -> tuple[Fraction, int, Fraction]:
    return note.onset, note.grace or 10**6, -note.duration


def _is_chord(first: Note, second: Note) -> bool:
    together = _order_in_voice(first) == _order_in_voice(second)
    return together and not first.is_rest and not second.is_rest


def _sound(element: Element, note: Note) -> None:
    if note.pitch:
        pitch = add(element, "pitch")
        add(pitch, "step", note.pitch.letter)
        if note.pitch.alter:
            add(pitch, "alter", note.pitch.alter)
        add(pitch, "octave", min(max(note.pitch.octave, 0), 9))
    elif note.drum is not None:
        unpitched, place = add(element, "unpitched"), _DRUM_PLACES.get(note.drum, "G5")
        add(unpitched, "display-step", place[0])
        add(unpitched, "display-octave", place[1])
    else:
        add(element, "rest", measure=None if note.value else "yes")


def write_key(attributes: Element, signature: int, mode: str) -> None:
    key = add(attributes, "key")
    add(key, "fifths", signature)
    if mode:
        add(key, "mode", mode)


def write_time(attributes: Element, measure: Measure) -> None:
    hidden = None if measure.metre_printed else "no"
    time = add(attributes, "time", symbol=measure.metre.symbol or None, print_object=hidden)
    add(time, "beats", measure.metre.count)
    add(time, "beat-type", measure.metre.unit)


def write_clef(attributes: Element, clef: Clef) -> None:
    element = add(attributes, "clef", number=clef.staff)
    add(element, "sign", clef.sign)
    add(element, "line", clef.line)
    if clef.octave:
        add(element, "clef-octave-change", clef.octave)


def _ending(barline: Element, measure: Measure, side: str) -> None:
    add(barline, "ending", number=", ".join(map(str, measure.ending)), type=side)
