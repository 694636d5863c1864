"""Cutting a MusicXML document itself, so that all of its marks come along."""

from collections.abc import Container

from xunpu.formats.musicxml.abbreviations import Abbreviations
from xunpu.formats.musicxml.document import dump, load
from xunpu.formats.musicxml.layout import opening_of
from xunpu.formats.musicxml.signs import put_sign
from xunpu.formats.musicxml.spanners import Spanners, close_lines
from xunpu.formats.xml import Element, remove


def cut(document: bytes, measures: range, parts: Container[int]) -> bytes:
    """Only these measures and parts, by their indices, with the signs that were in force."""
    root = load(document)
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
