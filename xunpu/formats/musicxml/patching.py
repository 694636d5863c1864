"""Changing a measure of the user's own MusicXML no more than an edit requires."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from xunpu.formats.musicxml.barlines import patch_barlines
from xunpu.formats.musicxml.directions import read_direction, withdraw
from xunpu.formats.musicxml.durations import number_in, quarters_of
from xunpu.formats.musicxml.layout import (
    Item,
    PlacedNote,
    as_filed,
    insert,
    items_in,
    lay_out,
    timed,
)
from xunpu.formats.musicxml.marks import remove_mark
from xunpu.formats.musicxml.measures import MeasureWriter
from xunpu.formats.musicxml.notes import update_note
from xunpu.formats.musicxml.signs import patch_key, patch_time, remove_clefs, write_clefs
from xunpu.formats.musicxml.tablature import refret
from xunpu.score import Direction, Measure, Note, Pitch, Score
from xunpu.xml import Element, remove, whole_number


def patch(
    element: Element, original: Score, origin: int, index: int, writer: MeasureWriter
) -> None:
    """Make one part's `element`, the measure at `origin` in `original`, the writer's at `index`."""
    olds = original.measures[max(origin - 1, 0) : origin + 1]
    news = writer.score.measures[max(index - 1, 0) : index + 1]
    old, new, part = olds[-1], news[-1], writer.part
    patch_key(element, olds, news, part)
    patch_time(element, olds, news)
    patch_barlines(element, original.measures, origin, writer.score.measures, index)
    if old == new:
        return
    if old.number != new.number:
        element.set("number", new.number)
    said = Counter(d for d in old.directions if d.part == part)
    wanted = Counter(d for d in new.directions if d.part == part)
    added = wanted - said
    moved = _withdraw_directions(element, said - wanted, added, writer)
    old_clefs, new_clefs = ([c for c in m.clefs if c.part == part] for m in (old, new))
    remove_clefs(element, old_clefs, new_clefs)
    _patch_notes(element, old, new, writer)
    write_clefs(
        element, list((Counter(new_clefs) - Counter(old_clefs)).elements()), writer.divisions
    )
    insert(element, moved, writer.divisions)
    writer.direct(element, index, added.elements())


def _withdraw_directions(
    element: Element, gone: Counter[Direction], added: Counter[Direction], writer: MeasureWriter
) -> list[Item]:
    """Returns the elements that only move, whose directions it takes out of `added`."""
    moved = []
    for child, now in list(timed(element)) if gone else ():
        if child.tag not in ("direction", "sound", "harmony"):
            continue
        onset = quarters_of(now + number_in(child.findtext("offset")), writer.divisions)
        said = read_direction(child, onset, writer.part)
        unwanted = [direction for direction in said if gone[direction] > 0]
        gone.subtract(unwanted)
        if not unwanted:
            continue
        if unwanted != said:
            withdraw(child, unwanted)
            continue
        remove(child)
        for to in sorted({direction.onset for direction in added}):
            there = [replace(direction, onset=to) for direction in said]
            if all(added[direction] > 0 for direction in there):
                added.subtract(there)
                for offset in child.findall("offset"):
                    remove(offset)
                moved.append(Item(child, round(to * writer.divisions)))
                break
    return moved


def _timing(note: Note) -> tuple[Fraction, Fraction, int, int, bool]:
    return note.onset, note.duration, note.voice, note.grace, note.is_rest


def _patch_notes(element: Element, old: Measure, new: Measure, writer: MeasureWriter) -> None:
    olds, news = ([note for note in m.notes if note.part == writer.part] for m in (old, new))
    if olds == news and old.length == new.length:
        return
    filed = {placed.note.id: placed for placed in as_filed(element, olds)}
    items, pitches = items_in(element), {note.id: note.pitch for note in olds}
    staying = {note.id for note in news}
    gone = [placed for name, placed in filed.items() if name not in staying]
    notes, is_moved = [], bool(gone) or old.length != new.length
    for note in news:
        was = filed.pop(note.id, None)
        if was and was.note == note:
            notes.append(was)
            continue
        placed = writer.placed(note)
        if was:
            update_note(was.element, was.note, note, placed.element)
            is_in_place = _timing(was.note) == _timing(note)
            placed = (
                replace(was, note=note) if is_in_place else replace(placed, element=was.element)
            )
        if not (was and was.note.lyric):
            _inherit_verses(placed, gone)
        notes.append(placed)
        is_moved |= placed.chord is None
    refret(
        [(placed, _interval(pitches.get(placed.note.id), placed.note.pitch)) for placed in notes]
    )
    if is_moved:
        lay_out(element, notes, items, round(new.length * writer.divisions), writer.divisions)
        _drop_broken_groups(element, {placed.note.voice for placed in gone})


def _interval(old: Pitch | None, new: Pitch | None) -> int:
    return new.midi - old.midi if old and new else 0


def _inherit_verses(placed: PlacedNote, gone: list[PlacedNote]) -> None:
    """A note that takes over the syllable of one that is gone takes all of its verses."""
    givers = [other for other in gone if other.note.lyric == placed.note.lyric]
    if placed.note.lyric and givers and not placed.note.verses:
        giver = min(givers, key=lambda other: abs(other.note.onset - placed.note.onset))
        gone[gone.index(giver)] = replace(giver, note=replace(giver.note, lyric=""))
        for lyric in placed.element.findall("lyric")[:1]:
            for verse in giver.element.findall("lyric"):
                lyric.addprevious(verse)
            remove(lyric)


def _drop_broken_groups(element: Element, voices: set[int]) -> None:
    """In voices that lost notes, beams and tuplet brackets that have lost an end."""
    beams: dict[object, list[Element]] = defaultdict(list)
    brackets: dict[object, list[Element]] = defaultdict(list)
    for note in element.iterchildren("note"):
        if (voice := whole_number(note.findtext("voice"), 1)) in voices:
            if note.find("chord") is None:
                beams[voice, note.find("grace") is None] += note.findall("beam")[:1]
            for bracket in note.iterfind("notations/tuplet"):
                brackets[voice, bracket.get("number", "1")].append(bracket)
    for marks in beams.values():
        for beam in _outside_groups(marks, [mark.text for mark in marks], "begin", "end"):
            for level in [beam, *beam.itersiblings("beam")]:
                remove(level)
    for marks in brackets.values():
        for bracket in _outside_groups(marks, [m.get("type") for m in marks], "start", "stop"):
            remove_mark(bracket)


def _outside_groups(
    marks: Sequence[Element], words: Sequence[str | None], opening: str, closing: str
) -> list[Element]:
    """The marks that do not lie from an opening word to its closing one."""
    whole: list[Element] = []
    first = None
    for index, word in enumerate(words):
        if word == opening:
            first = index
        elif word == closing and first is not None:
            whole += marks[first : index + 1]
            first = None
    return [mark for mark in marks if mark not in whole]
