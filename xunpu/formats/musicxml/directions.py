"""Directions, to and from MusicXML."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from lxml import etree

from xunpu.formats.musicxml import names
from xunpu.formats.musicxml.harmony import Spellings, read_chord, write_chord
from xunpu.formats.musicxml.labels import is_label, read_label, write_label
from xunpu.formats.musicxml.marks import remove_mark
from xunpu.formats.musicxml.sounds import (
    is_empty,
    number_among,
    read_sound,
    withdraw_sound,
    write_sound,
)
from xunpu.score import Direction, Value
from xunpu.score.model import FASTEST_TEMPO, SLOWEST_TEMPO
from xunpu.score.repeats import jump_in
from xunpu.xml import Element, add, whole_number

_JUMP_WORDS = {"dacapo": "D.C.", "dalsegno": "D.S.", "tocoda": "To Coda", "fine": "Fine"}
_SIGNS = {"segno": "𝄋", "coda": "𝄌"}
_NEVER_PRINTED = ("velocity", "swing", "program", "sostenuto", "soft")
_PRINTED_AS = {"velocity": "dynamic", "pedal": "pedal", "sostenuto": "pedal"}


def read_direction(element: Element, onset: Fraction, part: int) -> list[Direction]:
    """What a <direction>, <sound> or <harmony> says, as far as the model knows it."""
    staff = whole_number(element.findtext("staff"), 1)
    if is_label(element):
        # A numeral that is stored as <harmony> differs from a new one, so that it is replaced.
        name = "harmony" if element.tag == "harmony" else ""
        return [Direction(onset, *read_label(element), part, staff, name=name)]
    if element.tag == "harmony":
        is_symbol = element.find("root") is not None
        return [Direction.of_chord(onset, read_chord(element), part)] if is_symbol else []
    place = Direction(onset, "", "", part, staff, printed=element.tag == "direction")
    shown = [d for mark in element.iterfind("direction-type/*") for d in _read_mark(mark, place)]
    played = [d for sound in element.iter("sound") for d in read_sound(sound, place)]
    return list(dict.fromkeys(_reconciled(shown, played)))


def _read_mark(mark: Element, place: Direction) -> Iterator[Direction]:
    tag, side, text = mark.tag, mark.get("type", "stop"), mark.text or ""
    if tag == "dynamics":
        levels = (level.tag for level in mark if level.tag in names.DYNAMICS)
        yield from (replace(place, kind="dynamic", text=level) for level in levels)
    elif tag == "wedge" and side != "continue":
        yield replace(place, kind=tag, text=side)
    elif tag == "pedal" and side in ("start", "stop", "change", "sostenuto"):
        number = mark.get("number", "1")
        yield replace(place, kind=tag, text=side, name=number * (number != "1"))
    elif tag in ("segno", "coda") or (tag == "symbol" and text in ("segno", "coda")):
        yield replace(place, kind="jump", text=text if tag == "symbol" else tag)
    elif tag in ("words", "rehearsal") and text:
        yield replace(place, kind=tag, text=text)
    elif tag == "metronome":
        beat = names.BASE_OF_TYPE.get(mark.findtext("beat-unit") or "", Fraction(1))
        unit = Value(beat, len(mark.findall("beat-unit-dot")))
        tempo = number_among(mark.findtext("per-minute")) * unit.quarters
        if SLOWEST_TEMPO <= tempo <= FASTEST_TEMPO:
            yield replace(place, kind="tempo", text=f"{tempo:g}")


def _reconciled(shown: list[Direction], played: list[Direction]) -> Iterator[Direction]:
    """What one direction prints and what its <sound> says. The sound is the more exact."""
    kinds = {direction.kind for direction in played}
    words = [direction for direction in shown if direction.kind == "words"]
    signs = "".join(_SIGNS.get(d.text, "") for d in shown if d.kind == "jump")
    meant = jump_in(" ".join([*(d.text for d in words), signs])) if words else ""
    velocity = next((d.velocity for d in played if d.kind == "velocity"), None)
    for direction in shown:
        if direction.kind == "dynamic":
            yield replace(direction, velocity=velocity)
        elif direction.kind == "jump":
            # Beside "To Coda" or "D.S. al", a sign names the goal and is not the goal itself.
            if "jump" not in kinds and meant in ("", direction.text):
                yield direction
        elif direction.kind != "tempo" or "tempo" not in kinds:
            yield direction
    if meant and "jump" not in kinds:
        yield replace(words[0], kind="jump", text=meant, printed=False)
    printed = {direction.kind for direction in shown}
    for direction in played:
        if direction.kind in ("tempo", "jump"):
            yield replace(direction, printed=direction.printed and not meant)
        elif _PRINTED_AS.get(direction.kind) not in printed:
            yield replace(direction, printed=False)


def withdraw(element: Element, unwanted: Sequence[Direction]) -> None:
    """Take out of an element that says several things the marks that say these."""
    for direction in unwanted:
        for sound in list(element.iter("sound")):
            withdraw_sound(sound, direction)
    said = {(direction.kind, direction.text) for direction in unwanted}
    has_tempo = any(direction.kind == "tempo" for direction in unwanted)
    for mark in element.findall("direction-type/dynamics/*"):
        if ("dynamic", mark.tag) in said:
            remove_mark(mark)
    for mark in element.findall("direction-type/*"):
        meanings = {(mark.tag, mark.text), (mark.tag, mark.get("type")), ("jump", mark.tag)}
        if meanings & said or (mark.tag == "metronome" and has_tempo):
            remove_mark(mark)


def write_direction(
    direction: Direction, instrument: str, spellings: Spellings, label_id: str | None = None
) -> Element:
    holder, sound = etree.Element("measure"), write_sound(direction, instrument)
    kind, text = direction.kind, direction.text
    if not direction.printed or kind in _NEVER_PRINTED:
        return sound
    if direction.is_analysis:
        write_label(add(holder, "direction", id=label_id), direction)
    elif kind == "chord":
        write_chord(add(holder, "harmony"), direction.chord, spellings)
    else:
        is_below = kind in ("dynamic", "wedge", "pedal") or direction.is_below or text == "8vb"
        element = add(holder, "direction", placement="below" if is_below else "above")
        _write_mark(add(element, "direction-type"), direction)
        add(element, "staff", direction.staff)
        if not is_empty(sound):
            element.append(sound)
    return holder[0]


def _write_mark(parent: Element, direction: Direction) -> None:
    kind, text = direction.kind, direction.text
    if kind == "dynamic":
        add(add(parent, "dynamics"), text)
    elif kind in ("wedge", "pedal"):
        add(parent, kind, type=text, number=direction.name or None)
    elif kind == "octave":  # named for the way that the notes were moved to fit the staff
        add(parent, "octave-shift", type={"8va": "down", "8vb": "up"}.get(text, "stop"), size=8)
    elif kind == "tempo":
        metronome = add(parent, "metronome")
        add(metronome, "beat-unit", "quarter")
        add(metronome, "per-minute", round(float(text)))
    elif kind == "jump" and text not in _JUMP_WORDS:
        add(parent, text)
    elif kind == "jump":
        add(parent, "words", _JUMP_WORDS[text])
    else:
        add(parent, kind, text)
