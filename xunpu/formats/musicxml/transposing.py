"""Transposing what only the document holds: chord symbols, their diagrams, an instrument's key."""

from collections.abc import Callable

from xunpu.formats.musicxml.document import dump, load
from xunpu.formats.musicxml.harmony import read_note
from xunpu.formats.musicxml.signs import put_sign, remove_sign, write_transposition
from xunpu.score.pitch import name_of
from xunpu.xml import Element, add, remove, whole_number

_FRETS_AT_THE_NUT = 4  # a diagram that reaches higher says where it starts


def with_chords_transposed(document: bytes, move: Callable[[int, int], tuple[int, int]]) -> bytes:
    """`move` gives the semitones and the fifths, for a part's and a measure's index."""
    root = load(document)
    for number, part in enumerate(root.iterfind("part")):
        for index, measure in enumerate(part.iterfind("measure")):
            semitones, fifths = move(number, index)
            for harmony in measure.iterfind("harmony"):
                for note in harmony.iterchildren("root", "bass"):
                    _move_note(note, fifths)
                for frame in harmony.iterfind("frame"):
                    _move_frame(frame, semitones % 12)
    return dump(root)


def _move_note(note: Element, fifths: int) -> None:
    place, step = read_note(note), note.find(f"{note.tag}-step")
    if place is None or step is None or step.get("text") == "":  # which is "N.C."
        return
    place += fifths
    name = name_of(place - 12 * ((place > 12) - (place < -8)))  # no chord has a double sign
    step.text = name[0]
    step.attrib.pop("text", "")
    for alter in note.findall(f"{note.tag}-alter"):
        remove(alter)
    if name[1:]:
        add(note, f"{note.tag}-alter", name.count("#") - name.count("b"))


def _move_frame(frame: Element, semitones: int) -> None:
    """The same shape higher or lower on the neck, where the old fingering may not serve."""
    frets = {fret: whole_number(fret.text) + semitones for fret in frame.iter("fret")}
    if not frets or not semitones:
        return
    octave = 12 * (min(frets.values()) >= 12)
    for fret, number in frets.items():
        fret.text = str(number - octave)
    for outdated in list(frame.iter("first-fret", "fingering")):
        remove(outdated)
    lowest, highest = min(frets.values()) - octave, max(frets.values()) - octave
    if lowest and highest > _FRETS_AT_THE_NUT:
        for before in frame.findall("frame-note")[:1]:
            before.addprevious(add(frame, "first-fret", lowest))


def with_transposition(document: bytes, part: int, steps: int, semitones: int) -> bytes:
    """The part at this index sounds so far from what is written, throughout. No note is moved."""
    root = load(document)
    element = root.findall("part")[part]
    for stated in element.findall("measure/attributes/transpose"):
        remove_sign(stated)
    for first in element.findall("measure")[:1] if semitones else ():
        put_sign(first, write_transposition(steps, semitones))
    return dump(root)
