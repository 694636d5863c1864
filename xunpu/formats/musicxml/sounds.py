"""What a <sound> tells a player: tempo, loudness, jumps, pedals, swing and instruments."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from lxml import etree

from xunpu.formats.musicxml import names
from xunpu.score import Direction
from xunpu.score.model import FASTEST_TEMPO, SLOWEST_TEMPO
from xunpu.xml import Element, add, remove, whole_number

_PEDALS = {"damper-pedal": "pedal", "sostenuto-pedal": "sostenuto", "soft-pedal": "soft"}
_KIND_OF_ATTRIBUTE = {"tempo": "tempo", "pizzicato": "program", **_PEDALS}
_KIND_OF_CHILD = {"swing": "swing", "midi-instrument": "program"}
# What a jump is called where the score has one of its kind.
_PLAIN_NAMES = {"dacapo": "yes", "fine": "yes", "dalsegno": "segno", "tocoda": "coda"}
_HALF_DOWN = 50  # per cent of a pedal's way


def number_among(text: str | None) -> float:
    """The first in a text such as "c. 120"; 0 if there is none."""
    number = re.search(r"-?\d{1,9}(\.\d+)?", text or "")
    return float(number[0]) if number else 0.0


def velocity_of(percentage: str | None) -> int | None:
    """MuseScore writes 0 or less for a note that has no velocity of its own."""
    share = number_among(percentage) if percentage else 0
    return min(max(round(share * names.FORTE / 100), 1), 127) if share > 0 else None


def read_sound(sound: Element, place: Direction) -> Iterator[Direction]:
    """`place` gives them their onset, part and staff."""
    if SLOWEST_TEMPO <= (tempo := number_among(sound.get("tempo"))) <= FASTEST_TEMPO:
        yield replace(place, kind="tempo", text=f"{tempo:g}")
    if velocity := velocity_of(sound.get("dynamics")):
        yield replace(place, kind="velocity", velocity=velocity)
    passes = tuple(map(int, re.findall(r"\d\d?", sound.get("time-only", ""))))
    for jump in names.JUMPS:
        if (name := sound.get(jump, "no")) != "no":
            is_plain = jump in ("dacapo", "fine") or name == _PLAIN_NAMES.get(jump, jump)
            yield replace(
                place, kind="jump", text=jump, name="" if is_plain else name, passes=passes
            )
    for attribute, kind in _PEDALS.items():
        if depth := sound.get(attribute):
            is_down = depth == "yes" or number_among(depth) >= _HALF_DOWN
            yield replace(place, kind=kind, text="start" if is_down else "stop")
    if plucked := sound.get("pizzicato"):
        yield replace(place, kind="program", text="pizzicato" if plucked == "yes" else "arco")
    for program in sound.iterfind("midi-instrument/midi-program"):
        yield replace(place, kind="program", text=str(program_in(program.text)))
    for swing in sound.iterfind("swing"):
        first, second = (whole_number(swing.findtext(note)) for note in ("first", "second"))
        value = names.BASE_OF_TYPE.get(swing.findtext("swing-type", ""), Fraction(1, 2))
        text = f"{first}:{second} {value}" if min(first, second) > 0 else "straight"
        yield replace(place, kind="swing", text=text)


def program_in(text: str | None) -> int:
    return min(max(whole_number(text, 1) - 1, 0), 127)


def write_sound(direction: Direction, instrument: str) -> Element:
    """Empty for a direction that says nothing to a player. `instrument` is the part's, by id."""
    sound, kind, text = etree.Element("sound"), direction.kind, direction.text
    if direction.velocity:
        sound.set("dynamics", f"{100 * direction.velocity / names.FORTE:.0f}")
    if kind == "tempo":
        sound.set("tempo", text)
    elif kind == "jump":
        sound.set(text, direction.name or _PLAIN_NAMES.get(text, text))
        if direction.passes:
            sound.set("time-only", ", ".join(map(str, direction.passes)))
    elif kind in _PEDALS.values() and not (kind == "pedal" and direction.printed):
        pedal = next(attribute for attribute, own in _PEDALS.items() if own == kind)
        sound.set(pedal, "no" if text == "stop" else "yes")
    elif kind == "program" and not text.isdecimal():
        sound.set("pizzicato", "yes" if text == "pizzicato" else "no")
    elif kind == "program":
        add(add(sound, "midi-instrument", id=instrument), "midi-program", int(text) + 1)
    elif kind == "swing":
        _write_swing(add(sound, "swing"), text)
    return sound


def _write_swing(swing: Element, text: str) -> None:
    if text == "straight":
        add(swing, "straight")
        return
    first, second, value = re.split("[: ]", text)
    add(swing, "first", first)
    add(swing, "second", second)
    add(swing, "swing-type", names.TYPE_OF_BASE[Fraction(value)])


def is_empty(sound: Element) -> bool:
    return not sound.attrib and sound.find("*") is None


def withdraw_sound(sound: Element, unwanted: Direction) -> None:
    for attribute in map(str, list(sound.attrib)):
        is_jump = (unwanted.kind, unwanted.text) == ("jump", attribute)
        is_level = attribute == "dynamics" and unwanted.velocity
        if is_jump or is_level or _KIND_OF_ATTRIBUTE.get(attribute) == unwanted.kind:
            del sound.attrib[attribute]
    for child in list(sound):
        if _KIND_OF_CHILD.get(child.tag) == unwanted.kind:
            remove(child)
    if is_empty(sound):
        remove(sound)
