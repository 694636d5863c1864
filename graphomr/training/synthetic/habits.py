"""What some publishers and composers do and encodings seldom show, added to a page's MEI."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from lxml import etree

from graphomr.training.synthetic.chance import Random, habit, one_of
from xunpu.xml import Element

_MEI = "{http://www.music-encoding.org/ns/mei}"
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_EVENTS = tuple(_MEI + tag for tag in ("note", "chord", "rest"))
_BARLINES = ("dbl", "end", "rptend", "rptend", "rptstart", "rptboth")
_METRES = ((2, 4), (3, 4), (4, 4), (6, 8), (3, 8), (2, 2), (3, 2), (9, 8), (12, 8), (5, 4), (6, 16))
# Shares of the pages.
_SMALL_STAFF, _HALVED, _ARCHED_TIES = 0.2, 0.12, 0.35
_SMALL_STAFF_SIZES = (62, 86)  # per cent
_SHORTEST_HALVED = 32  # as MEI counts values
_SHORT_NOTE_FIRST = 0.5
_USUAL_LONG_REST = 7  # bars
_NEW_KEY, _METRE_AS_A_SIGN = 0.5, 0.35  # of the signs that are added within a line
_CANCELLED = 0.75  # of the new keys, which start with naturals
_SLURRED = (3, 6)  # notes under an added slur, at least and less than


def add_habits(mei: Element, random: Random) -> None:
    rhythms, curves = (_abbreviate, _halve, _dot_pairs), (_arch_ties, _slur_repeated_notes)
    for change in _shrink, *rhythms, *curves, _mark_tuplets, _add_signs:
        change(mei, random)


def _some(mei: Element, tag: str, share: float, random: Random) -> Iterator[Element]:
    return (element for element in list(mei.iter(_MEI + tag)) if random.random() < share)


def _shrink(mei: Element, random: Random) -> None:
    """A soloist's staff over the piano's, and cue notes."""
    staves = list(mei.iter(_MEI + "staffDef"))
    if len(staves) > 2 and random.random() < _SMALL_STAFF:
        staves[0].set("scale", f"{random.integers(*_SMALL_STAFF_SIZES)}%")
    for layer in _some(mei, "layer", habit(random, share_of_pages=0.08, most=0.25), random):
        for event in layer.iter(*_EVENTS):
            event.set("cue", "true")


def _abbreviate(mei: Element, random: Random) -> None:
    """Bar repeats, and the long rests of a part."""
    is_part = len(mei.findall(f".//{_MEI}staffDef")) == 1
    repeats = habit(random, share_of_pages=0.1, most=0.25)
    rests = is_part * habit(random, share_of_pages=0.6, most=0.15)
    for staff in _some(mei, "staff", repeats + rests, random):
        staff[:] = []
        layer = etree.SubElement(staff, _MEI + "layer", n="1")
        if random.random() < rests / (repeats + rests):
            bars = 2 + int(random.exponential(_USUAL_LONG_REST))
            etree.SubElement(layer, _MEI + "multiRest", num=str(bars))
        else:
            etree.SubElement(layer, _MEI + "mRpt").set("num.visible", "false")


def _halve(mei: Element, random: Random) -> None:
    """All values, as in a slow movement, for more flags and for stacks of three and four beams."""
    values = {own: own.get("dur", "") for own in mei.iter(*_EVENTS, _MEI + "space")}
    numbers = {own: int(value) for own, value in values.items() if value.isdecimal()}
    if random.random() < _HALVED and max(numbers.values(), default=0) <= _SHORTEST_HALVED:
        for element, number in numbers.items():
            element.set("dur", str(2 * number))


def _dot_pairs(mei: Element, random: Random) -> None:
    """Even notes under a beam become long and short, or short and long, with their stub beams."""
    share = habit(random, share_of_pages=0.2, most=0.6)
    is_short_first = random.random() < _SHORT_NOTE_FIRST
    for beam in _some(mei, "beam", share, random):
        notes = list(beam.iterchildren(*_EVENTS))
        for pair in zip(notes[::2], notes[1::2], strict=False):
            written = {(note.get("dur"), note.get("dots"), note.get("grace")) for note in pair}
            if written in ({("8", None, None)}, {("16", None, None)}):
                long, short = pair[::-1] if is_short_first else pair
                long.set("dots", "1")
                short.set("dur", str(2 * int(short.attrib["dur"])))


def _slur_repeated_notes(mei: Element, random: Random) -> None:
    """Such a slur is no tie, though it lies just where one would."""
    tied = {tie.get("startid") for tie in mei.iter(_MEI + "tie", _MEI + "slur")}
    for layer in _some(mei, "layer", habit(random, share_of_pages=0.4, most=0.7), random):
        events = list(layer.iter(*_EVENTS))
        count = int(random.integers(*_SLURRED))
        runs = [events[first : first + count] for first in range(len(events) - count + 1)]
        runs = [run for run in runs if _repeats_a_note(run) and not tied & set(map(_link, run))]
        if runs:
            first, *_, last = one_of(runs, random)
            measure = next(layer.iterancestors(_MEI + "measure"))
            etree.SubElement(measure, _MEI + "slur", startid=_link(first), endid=_link(last))


def _repeats_a_note(events: Sequence[Element]) -> bool:
    are_notes = all(event.get("pname") and not event.get("grace") for event in events)
    pitches = [(event.get("pname"), event.get("oct")) for event in events]
    return are_notes and any(first == second for first, second in pairwise(pitches))


def _link(element: Element) -> str:
    return f"#{element.get(_XML_ID)}"


def _arch_ties(mei: Element, random: Random) -> None:
    """Many engravers draw a single note's tie like a slur, from above one head to the next."""
    in_chords = set(map(_link, mei.iterfind(f".//{_MEI}chord/{_MEI}note")))
    for tie in _some(mei, "tie", random.random() < _ARCHED_TIES, random):
        if not in_chords & {tie.get("startid"), tie.get("endid")}:
            tie.tag = _MEI + "slur"
            tie.set("type", "tie")


def _mark_tuplets(mei: Element, random: Random) -> None:
    bracketed = one_of([0.0, 0.0, 0.5, 1.0], random)
    numbered = one_of([0.3, 1.0, 1.0], random)
    for tuplet in mei.iter(_MEI + "tuplet"):
        is_numbered = random.random() < numbered
        needs_bracket = tuplet.find(_MEI + "beam") is None or random.random() < bracketed
        tuplet.set("num.visible", str(is_numbered).lower())
        tuplet.set("bracket.visible", str(is_numbered and needs_bracket).lower())


def _add_signs(mei: Element, random: Random) -> None:
    """Barlines, metres and keys. The music takes no notice of them, but then nor do the labels."""
    for measure in _some(mei, "measure", habit(random, share_of_pages=0.5, most=0.2), random):
        measure.set("right", one_of(_BARLINES, random))
    for measure in _some(mei, "measure", habit(random, share_of_pages=0.5, most=0.2), random):
        signs = etree.Element(_MEI + "scoreDef")
        if random.random() < _NEW_KEY:
            sharps = int(random.integers(-7, 8))
            key = etree.SubElement(signs, _MEI + "keySig")
            key.set("sig", f"{abs(sharps)}{'sf'[sharps < 0]}" if sharps else "0")
            key.set("cancelaccid", "before" if random.random() < _CANCELLED else "none")
        elif random.random() < _METRE_AS_A_SIGN:
            signs.set("meter.sym", one_of(("common", "cut"), random))
        else:
            count, unit = one_of(_METRES, random)
            signs.attrib.update({"meter.count": str(count), "meter.unit": str(unit)})
        measure.addprevious(signs)
