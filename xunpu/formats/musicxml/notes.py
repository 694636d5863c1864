"""A <note>: made from the model, or brought up to date with it."""

import re
from collections import Counter
from copy import copy
from fractions import Fraction
from functools import lru_cache
from itertools import zip_longest
from operator import attrgetter
from typing import Any

from lxml import etree

from xunpu.formats.musicxml import names
from xunpu.formats.musicxml.marks import marks_in, notations_of, remove_mark, write_mark
from xunpu.score import Note
from xunpu.xml import Element, add, remove

# Where kit instruments sit on a drum staff, by General MIDI key; the rest go above it.
_DRUM_PLACES = {35: "E4", 36: "F4", 37: "C5", 38: "C5", 40: "C5", 41: "G4", 43: "A4", 44: "D4",
                45: "B4", 47: "D5", 48: "E5", 50: "F5", 49: "A5", 51: "F5"}  # fmt: skip
_CHILDREN = (
    "grace cue chord pitch unpitched rest duration tie instrument footnote level voice type dot "
    "accidental time-modification stem notehead notehead-text staff beam notations lyric"
)
_RANKS = {tag: rank for rank, tag in enumerate(_CHILDREN.split())}
_TAGS_OF_FIELD = {
    "pitch": ("pitch", "unpitched", "rest"),
    "microtone": ("pitch",),
    "drum": ("pitch", "unpitched", "rest", "instrument"),
    "is_cue": ("cue", "tie"),
    "duration": ("duration",),
    "tie_start": ("tie",),
    "tie_stop": ("tie",),
    "voice": ("voice",),
    "value": ("type", "dot", "time-modification"),
    "accidental": ("accidental",),
    "stem": ("stem",),
    "staff": ("staff",),
    "beams": ("beam",),
}
_PLAIN_FIELDS = (*_TAGS_OF_FIELD, "grace", "part")
_plain_fields = attrgetter(*_PLAIN_FIELDS)
_MOST_BEAMS = 8
_REMEMBERED = 4096  # notes


def drum_id(part: int, key: int) -> str:
    return f"P{part + 1}-drum{key}"


def write_note(note: Note, divisions: int, is_mid_word: bool = False) -> Element:
    """Without <chord/>, which is a matter of its place. `is_mid_word` follows a hyphen."""
    element = copy(_plain_note(_plain_fields(note), divisions))
    if not note.printed:
        element.set("print-object", "no")
    if velocity := note.played.velocity if note.played else note.velocity:
        element.set("dynamics", f"{100 * velocity / names.FORTE:.0f}")
    for place, mark in enumerate(note.marks):
        if mark.startswith("slur") or mark not in note.marks[:place]:  # slurs may share an end
            write_mark(element, mark)
    if note.lyric:
        _write_syllable(element, 1, note.lyric, is_mid_word)
    for verse, syllable in enumerate(note.verses, 2):
        if syllable:
            _write_syllable(element, verse, syllable.removeprefix("-"), syllable.startswith("-"))
    return element


@lru_cache(_REMEMBERED)
def _plain_note(fields: tuple[Any, ...], divisions: int) -> Element:
    """The same few notes come again and again, and copying one is quicker than writing it."""
    note = Note("", Fraction(0), **dict(zip(_PLAIN_FIELDS, fields, strict=True)))
    element = etree.Element("note")
    if note.grace:
        add(element, "grace")
    if note.is_cue:
        add(element, "cue")
    _write_sound(element, note)
    if not note.grace:
        add(element, "duration", round(note.duration * divisions))
    for side in () if note.is_cue else _ties(note):
        add(element, "tie", type=side)
    if note.drum is not None:
        add(element, "instrument", id=drum_id(note.part, note.drum))
    add(element, "voice", note.voice)
    _write_look(element, note)
    for side in _ties(note):
        add(notations_of(element), "tied", type=side)
    return element


def _write_syllable(element: Element, verse: int, syllable: str, is_mid_word: bool) -> None:
    lyric, goes_on = add(element, "lyric", number=verse), syllable.endswith("-")
    add(lyric, "syllabic", (("single", "begin"), ("end", "middle"))[is_mid_word][goes_on])
    add(lyric, "text", syllable.removesuffix("-"))


def lyrics_in(element: Element) -> dict[int, Element]:
    """A note's <lyric>s by verse, from 1. Programs number them "2", "part1verse2" or not at all."""
    found: dict[int, Element] = {}
    for lyric in element.findall("lyric"):
        number = re.search(r"[1-9]\d?$", lyric.get("number", ""))
        verse = int(number[0]) if number else 1
        found[max(found) + 1 if verse in found else verse] = lyric
    return found


def _ties(note: Note) -> list[str]:
    return ["stop"] * note.tie_stop + ["start"] * note.tie_start


def _write_sound(element: Element, note: Note) -> None:
    if note.pitch:
        pitch = add(element, "pitch")
        add(pitch, "step", note.pitch.letter)
        if alter := note.pitch.alter + note.microtone:
            add(pitch, "alter", f"{alter:g}")
        add(pitch, "octave", min(max(note.pitch.octave, 0), 9))
    elif note.drum is not None:
        unpitched, place = add(element, "unpitched"), _DRUM_PLACES.get(note.drum, "G5")
        add(unpitched, "display-step", place[0])
        add(unpitched, "display-octave", place[1])
    else:
        add(element, "rest", measure=None if note.value else "yes")


def _write_look(element: Element, note: Note) -> None:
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
    for level, beam in enumerate(note.beams[:_MOST_BEAMS], 1):
        add(element, "beam", beam, number=level)


def update_note(element: Element, old: Note, new: Note, made: Element) -> None:
    """Take from `made`, which is `new` written afresh, only what differs from `old`."""
    changed = [name for name in _TAGS_OF_FIELD if getattr(old, name) != getattr(new, name)]
    tags = {tag for name in changed for tag in _TAGS_OF_FIELD[name]}
    if bool(old.grace) != bool(new.grace):
        tags |= {"grace", "duration"}
    if new.is_rest and old.value != new.value:
        tags.add("rest")
    if element.find("chord") is not None and element.find("beam") is None:
        tags.discard("beam")
    for tag in tags:
        for child in element.findall(tag):
            remove(child)
        element.extend(made.findall(tag))
    if (old.printed, old.velocity, old.played) != (new.printed, new.velocity, new.played):
        for name in ("print-object", "dynamics"):
            element.attrib.pop(name, "")
        element.attrib.update(made.attrib)
    if old.onset != new.onset:
        element.attrib.pop("default-x", "")
    sung = zip_longest((old.lyric, *old.verses), (new.lyric, *new.verses), fillvalue="")
    for verse, (before, after) in enumerate(sung, 1):
        if before != after:
            _update_lyric(element, made, verse)
    _in_schema_order(element)
    _update_marks(element, old, new)


def write_voice(element: Element, number: int) -> None:
    for voice in element.findall("voice"):
        remove(voice)
    add(element, "voice", number)
    _in_schema_order(element)


def _in_schema_order(element: Element) -> None:
    element[:] = sorted(element, key=lambda child: _RANKS.get(child.tag, len(_RANKS)))


def _update_lyric(element: Element, made: Element, verse: int) -> None:
    """Of one verse; the others stay."""
    present, new = lyrics_in(element), lyrics_in(made).get(verse)
    old = present.get(verse)
    if new is None:
        if old is not None:
            remove(old)
    elif old is not None:
        old[:] = list(new)
    elif later := [number for number in present if number > verse]:
        present[min(later)].addprevious(new)
    else:
        element.append(new)


def _update_marks(element: Element, old: Note, new: Note) -> None:
    for tied in element.findall("notations/tied"):
        if tied.get("type") in set(_ties(old)) - set(_ties(new)):
            remove_mark(tied)
    for side in _ties(new):
        if side not in _ties(old):
            notations = notations_of(element)
            notations.insert(
                0 if side == "stop" else len(notations), add(notations, "tied", type=side)
            )
    gone = Counter(old.marks) - Counter(new.marks)
    for name, mark in list(marks_in(element)):
        if gone[name] > 0:
            gone[name] -= 1
            remove_mark(mark)
    for name in (Counter(new.marks) - Counter(old.marks)).elements():
        write_mark(element, name)
