"""Cutting a MusicXML document itself, so that all of its marks come along."""

from collections.abc import Callable, Collection, Iterator
from fractions import Fraction

from xunpu.formats.musicxml.abbreviations import Abbreviations
from xunpu.formats.musicxml.directions import read_direction
from xunpu.formats.musicxml.document import dump, load
from xunpu.formats.musicxml.durations import Ticks, number_in
from xunpu.formats.musicxml.layout import Item, insert, opening_of, timed
from xunpu.formats.musicxml.signs import put_sign
from xunpu.formats.musicxml.spanners import Spanners, close_lines
from xunpu.score import Direction
from xunpu.xml import Element, remove


def cut(
    document: bytes, measures: range, parts: Collection[int], is_common: Callable[[Direction], bool]
) -> bytes:
    """Only these measures and parts, by their indices, with the signs that were in force.

    Directions of other parts that are common to all go to the first part that is kept.
    """
    root = load(document)
    _hand_over(root.findall("part"), parts, is_common)
    for index, part in enumerate(root.findall("part")):
        elements = part.findall("measure")
        kept = elements[measures.start : measures.stop]
        if index not in parts or not kept:
            _drop_part(root, part)
            continue
        spanners, abbreviations = Spanners(part), Abbreviations(part)
        if measures.start:
            _carry_signs(elements[: measures.start], kept[0])
        part[:] = kept
        close_lines(kept)
        spanners.mend()
        abbreviations.mend()
    return dump(root)


def _hand_over(
    parts: list[Element], kept: Collection[int], is_common: Callable[[Direction], bool]
) -> None:
    if len(kept) == len(parts):
        return
    order = sorted(range(len(parts)), key=lambda index: index not in kept)
    for column in zip(*(_with_divisions(parts[index]) for index in order), strict=False):
        (receiver, wanted), items = column[0], []
        said: set[tuple[Fraction, str, str]] = set()
        for index, (measure, divisions) in zip(order, column, strict=True):
            for child, ticks in list(timed(measure)):
                if child.tag not in ("direction", "sound"):
                    continue
                onset = Fraction(ticks + number_in(child.findtext("offset"))) / divisions
                common = {
                    (onset, d.kind, d.text) for d in read_direction(child, onset, 0) if is_common(d)
                }
                if index not in kept and not common <= said:
                    for own in list(child.iter("offset", "staff", "voice", "midi-instrument")):
                        remove(own)
                    items.append(Item(child, round(onset * wanted)))
                said |= common
        insert(receiver, items, round(wanted))


def _with_divisions(part: Element) -> Iterator[tuple[Element, Ticks]]:
    divisions: Ticks = 1
    for measure in part.iterfind("measure"):
        divisions = max(number_in(measure.findtext("attributes/divisions")), 0) or divisions
        yield measure, divisions


def _drop_part(root: Element, part: Element) -> None:
    listings = [e for e in root.iterfind("part-list/score-part") if e.get("id") == part.get("id")]
    for element in (part, *listings, *root.findall("part-list/part-group")):
        remove(element)


def _carry_signs(earlier: list[Element], first: Element) -> None:
    blocks = [block for measure in earlier for block in measure.iterfind("attributes")]
    opening = [child for child in opening_of(first) if child.tag == "attributes"]
    signs = {
        (sign.tag, sign.get("number", "1")): sign
        for block in (*blocks, *opening)
        for sign in block.iterchildren("*")
        if sign.tag != "measure-style" or block in opening
    }
    for block in opening:
        remove(block)
    for sign in signs.values():
        put_sign(first, sign)
