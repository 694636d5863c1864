"""Taking staves out of a part, in the document itself."""

from collections.abc import Mapping, Sequence

from xunpu.formats.musicxml.document import dump, load
from xunpu.formats.musicxml.signs import remove_sign
from xunpu.formats.musicxml.spanners import Spanners
from xunpu.xml import Element, remove, whole_number

_NUMBERED_SIGNS = ("clef", "key", "time", "staff-details", "transpose", "measure-style")
_OF_ITS_STAFF = ("pedal", "octave-shift")  # directions that mean nothing without their notes
_OF_LOUDNESS = ("dynamics", "wedge")


def with_staves(document: bytes, kept: Mapping[int, Sequence[int]]) -> bytes:
    """Each part in `kept`, by its index, keeps those staves. The others must hold no notes.

    What is written between a keyboard's staves is meant for both, and so it stays.
    """
    root = load(document)
    parts = root.findall("part")
    for index, staves in kept.items():
        spanners = Spanners(parts[index])
        for measure in parts[index].iterfind("measure"):
            _drop_directions(measure, staves)
            _renumber(measure, staves)
        spanners.mend()
    return dump(root)


def _drop_directions(measure: Element, staves: Sequence[int]) -> None:
    def holds(direction: Element, tags: Sequence[str]) -> bool:
        return any(mark.tag in tags for mark in direction.iterfind("direction-type/*"))

    directions = measure.findall("direction")
    own = [d for d in directions if whole_number(d.findtext("staff"), 1) in staves]
    has_loudness = any(holds(direction, _OF_LOUDNESS) for direction in own)
    for direction in (d for d in directions if d not in own):
        if holds(direction, _OF_ITS_STAFF) or (has_loudness and holds(direction, _OF_LOUDNESS)):
            remove(direction)


def _renumber(measure: Element, staves: Sequence[int]) -> None:
    numbers = {old: str(new) for new, old in enumerate(staves, 1)}
    for staff in measure.iterfind("*/staff"):
        staff.text = numbers.get(whole_number(staff.text), "1")
    for sign in measure.findall("attributes/*"):
        stated = sign.get("number", "1" if sign.tag == "clef" else None)
        if sign.tag == "staves":
            sign.text = str(len(staves))
        elif sign.tag in _NUMBERED_SIGNS and whole_number(stated) in numbers:
            sign.set("number", numbers[whole_number(stated)])
        elif sign.tag == "part-symbol" or (sign.tag in _NUMBERED_SIGNS and stated):
            remove_sign(sign)
    for layout in measure.findall("print/staff-layout"):
        remove(layout)
