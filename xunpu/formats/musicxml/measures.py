"""The MusicXML of one part's measures, made from the model."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count

from lxml import etree

from xunpu.formats.musicxml import names
from xunpu.formats.musicxml.arrivals import Arrivals
from xunpu.formats.musicxml.barlines import write_barlines
from xunpu.formats.musicxml.directions import read_direction, write_direction
from xunpu.formats.musicxml.durations import number_in, quarters_of
from xunpu.formats.musicxml.harmony import spellings_in
from xunpu.formats.musicxml.layout import Item, PlacedNote, insert, lay_out
from xunpu.formats.musicxml.notes import update_note, write_note
from xunpu.formats.musicxml.signs import (
    put_sign,
    write_clefs,
    write_key,
    write_time,
    write_transposition,
)
from xunpu.score import Direction, Measure, Note, Score
from xunpu.xml import Element, add


class MeasureWriter:
    def __init__(
        self,
        score: Score,
        part: int,
        element: Element,
        divisions: int,
        arrivals: Arrivals,
        with_ids: bool,
    ) -> None:
        """`element` is the <part>. With `with_ids`, notes and measures carry their ids."""
        self.score, self.part, self.divisions = score, part, divisions
        self._element, self._arrivals, self._with_ids = element, arrivals, with_ids
        self._spellings = spellings_in(element)

    def write(self, index: int) -> Element:
        measures = self.score.measures
        measure, before = measures[index], measures[index - 1] if index else None
        element = etree.Element("measure", number=measure.number)
        if self.score.lead_in(index) > 0:
            element.set("implicit", "yes")
        if self._with_ids and not self.part:
            element.set("id", measure.id)
        if measure.new_system and before:
            add(element, "print", new_system="yes")
        self._signs(element, measure, before)
        if transposition := self._transpositions.get(index):
            put_sign(element, write_transposition(*transposition))
        notes = [self.placed(note) for note in measure.notes if note.part == self.part]
        lay_out(element, notes, (), round(measure.length * self.divisions), self.divisions)
        write_clefs(element, [c for c in measure.clefs if c.part == self.part], self.divisions)
        self.direct(element, index, (d for d in measure.directions if d.part == self.part))
        write_barlines(element, measures, index)
        return element

    def placed(self, note: Note) -> PlacedNote:
        is_mid_word = bool(note.lyric) and note in self._mid_word
        element = write_note(note, self.divisions, is_mid_word)
        if self._with_ids:
            element.set("id", note.id)
        if arrived := self._arrivals.notes.pop(note.id, None):
            update_note(arrived.element, arrived.note, note, element)
            element = arrived.element
        return PlacedNote(element, note, round(note.onset * self.divisions))

    def direct(self, element: Element, index: int, directions: Iterable[Direction]) -> None:
        """Add these to the measure at `index`, and whatever else came with its notes."""
        wanted, items = list(directions), []
        for item in self._arrivals.items.pop(index, []):
            ticks = item.onset + number_in(item.element.findtext("offset"))
            said = read_direction(item.element, quarters_of(ticks, self.divisions), self.part)
            if all(direction in wanted for direction in said):
                wanted = [direction for direction in wanted if direction not in said]
                items.append(item)
        for direction in wanted:
            label_id = next(self._label_ids) if direction.is_analysis else None
            written = write_direction(direction, self._instrument, self._spellings, label_id)
            items.append(Item(written, round(direction.onset * self.divisions)))
        insert(element, items, self.divisions)

    @cached_property
    def _instrument(self) -> str:
        """The id of the part's instrument."""
        name = self._element.get("id")
        for listing in self._element.getroottree().iterfind("part-list/score-part"):
            if listing.get("id") == name and (own := listing.find("score-instrument")) is not None:
                return own.get("id", "")
        return f"{name}-I1"

    @cached_property
    def _label_ids(self) -> Iterator[str]:
        taken = {element.get("id") for element in self._element.iterfind("measure/*[@id]")}
        ids = (f"{names.LABEL_ID}-{self.part}-{number}" for number in count(1))
        return (name for name in ids if name not in taken)

    @cached_property
    def _mid_word(self) -> set[Note]:
        """The notes whose syllable follows a hyphen."""
        found = set()
        goes_on: dict[int, bool] = {}
        for measure in self.score.measures:
            sung = (note for note in measure.notes if note.lyric and note.part == self.part)
            for note in sorted(sung, key=lambda note: note.onset):
                if goes_on.get(note.voice):
                    found.add(note)
                goes_on[note.voice] = note.lyric.endswith("-")
        return found

    @cached_property
    def _transpositions(self) -> dict[int, tuple[int, int]]:
        """Those to be stated, by the index of their measure. Rests say nothing of them."""
        changes: dict[int, tuple[int, int]] = {}
        in_force, has_played = (0, 0), False
        for index, measure in enumerate(self.score.measures):
            first = next((n for n in measure.notes if n.part == self.part and n.pitch), None)
            if first is None:
                continue
            if first.transposition != in_force:
                changes[index if has_played else 0] = in_force = first.transposition
            if self.score.source:
                break  # its own measures state the later ones
            has_played = True
        return changes

    def _signs(self, element: Element, measure: Measure, before: Measure | None) -> None:
        signature = measure.signatures[self.part]
        if not before or (signature, measure.mode) != (before.signatures[self.part], before.mode):
            put_sign(element, write_key(signature, measure.mode))
        if not before or measure.metre != before.metre:
            put_sign(element, write_time(measure))
        if before:
            return
        put_sign(element, add(element, "divisions", self.divisions))
        if (staves := self.score.parts[self.part].staves) > 1:
            put_sign(element, add(element, "staves", staves))
