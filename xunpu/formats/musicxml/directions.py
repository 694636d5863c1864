"""Directions, to and from MusicXML."""

import re
from collections.abc import Sequence
from fractions import Fraction

from lxml import etree

from xunpu.formats.musicxml import names
from xunpu.formats.musicxml.harmony import read_chord, write_chord
from xunpu.formats.musicxml.marks import remove_mark
from xunpu.formats.xml import Element, add, remove, whole_number
from xunpu.score import Direction, Value

_JUMP_WORDS = {"dacapo": "D.C.", "dalsegno": "D.S.", "tocoda": "To Coda", "fine": "Fine"}
_JUMP_TARGETS = {"dacapo": "yes", "dalsegno": "segno", "tocoda": "coda", "fine": "yes"}
_KIND_OF_SOUND = {"tempo": "tempo", "dynamics": "dynamic", "damper-pedal": "pedal"}
_DEGREES = {name: number for number, name in enumerate("I II III IV V VI VII".split(), 1)}


def is_label(element: Element) -> bool:
    return element.get("id", "").startswith(names.LABEL_ID)


def read_direction(element: Element, onset: Fraction, part: int) -> list[Direction]:
    """What a <direction>, <sound> or <harmony> says, as far as the model knows it."""
    staff = whole_number(element.findtext("staff"), 1)
    if is_label(element):
        kind = "numeral" if element.tag == "harmony" else "label"
        root = element.find("numeral/numeral-root")
        text = (
            element.findtext("direction-type/words") if root is None else root.get("text")
        ) or ""
        return [Direction(onset, kind, text, part, staff)]
    if element.tag == "harmony":
        is_symbol = element.find("root") is not None
        return [Direction.of_chord(onset, read_chord(element), part)] if is_symbol else []
    found: list[tuple[str, str]] = []
    tempo = 0.0
    for mark in element.iterfind("direction-type/*"):
        if mark.tag == "dynamics":
            found += [("dynamic", level.tag) for level in mark if level.tag in names.DYNAMICS]
        elif mark.tag in ("wedge", "pedal") and mark.get("type") != "continue":
            found.append((mark.tag, mark.get("type", "stop")))
        elif mark.tag in ("words", "rehearsal") and mark.text:
            found.append((mark.tag, mark.text))
        elif mark.tag == "segno":
            found.append(("jump", "segno"))
        elif mark.tag == "metronome":
            beat = names.BASE_OF_TYPE.get(mark.findtext("beat-unit") or "", Fraction(1))
            unit = Value(beat, len(mark.findall("beat-unit-dot")))
            tempo = _rate(mark.findtext("per-minute")) * unit.quarters
    for sound in element.iter("sound"):
        tempo = _rate(sound.get("tempo")) or tempo
        found += [("jump", jump) for jump in names.JUMPS if sound.get(jump, "no") != "no"]
        if sound.get("damper-pedal") and element.tag == "sound":
            found.append(("pedal", "stop" if sound.get("damper-pedal") in ("no", "0") else "start"))
    if 4 <= tempo <= 2000:
        found.append(("tempo", f"{tempo:g}"))
    printed = element.tag == "direction"
    return [Direction(onset, *said, part, staff, printed) for said in dict.fromkeys(found)]


def _rate(text: str | None) -> float:
    number = re.search(r"\d+(\.\d+)?", text or "")
    return float(number[0]) if number else 0.0


def velocity_of(percentage: str | None) -> int | None:
    if percentage is None or not re.search(r"\d", percentage):
        return None
    return min(round(_rate(percentage) * names.FORTE / 100), 127)


def withdraw(element: Element, unwanted: Sequence[Direction]) -> None:
    """Take out of an element that says several things the marks that say these."""
    said = {(direction.kind, direction.text) for direction in unwanted}
    kinds = {kind for kind, _ in said}
    for sound in list(element.iter("sound")):
        for name in map(str, list(sound.attrib)):
            if ("jump", name) in said or _KIND_OF_SOUND.get(name, "") in kinds:
                del sound.attrib[name]
        if not sound.attrib and sound.find("*") is None:
            remove(sound)
    for mark in element.findall("direction-type/dynamics/*"):
        if ("dynamic", mark.tag) in said:
            remove_mark(mark)
    for mark in element.findall("direction-type/*"):
        meanings = {(mark.tag, mark.text), (mark.tag, mark.get("type")), ("jump", mark.tag)}
        if meanings & said or (mark.tag == "metronome" and "tempo" in kinds):
            remove_mark(mark)


def write_direction(direction: Direction, label_id: str | None = None) -> Element:
    holder = etree.Element("measure")
    kind, text = direction.kind, direction.text
    sound: dict[str, str] = {}
    if kind == "tempo":
        sound = {"tempo": text}
    elif kind == "jump":
        sound = {text: _JUMP_TARGETS.get(text, text)}
    if not direction.printed:
        pedal = {"damper_pedal": "no" if text == "stop" else "yes"} if kind == "pedal" else {}
        add(holder, "sound", None, **sound, **pedal)
    elif kind == "numeral":
        _write_numeral(add(holder, "harmony", id=label_id, placement="below"), direction)
    elif kind == "chord":
        write_chord(add(holder, "harmony"), direction.chord)
    else:
        is_below = kind in ("dynamic", "wedge", "pedal") or direction.is_below or text == "8vb"
        element = add(holder, "direction", placement="below" if is_below else "above", id=label_id)
        _write_mark(add(element, "direction-type"), kind, text)
        add(element, "staff", direction.staff)
        if sound:
            add(element, "sound", None, **sound)
    return holder[0]


def _write_numeral(harmony: Element, direction: Direction) -> None:
    degree = re.search("VII|VI|V|IV|III|II|I(?!T)|$", direction.text.split(": ")[-1].upper())
    number = _DEGREES.get(degree[0] if degree else "", 4)  # an augmented sixth stands on the fourth
    add(add(harmony, "numeral"), "numeral-root", number).set("text", direction.text)
    add(harmony, "kind", "other").set("text", "")
    add(harmony, "staff", direction.staff)


def _write_mark(parent: Element, kind: str, text: str) -> None:
    if kind == "dynamic":
        add(add(parent, "dynamics"), text)
    elif kind in ("wedge", "pedal"):
        add(parent, kind, type=text)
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
    elif kind == "label":
        add(parent, "words", text, font_weight="bold", font_style="normal")
    else:
        add(parent, kind, text)
