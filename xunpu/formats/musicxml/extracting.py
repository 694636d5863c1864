"""Cutting and transposing a MusicXML document itself, so that all of its marks come along."""

from collections.abc import Container
from copy import deepcopy

from xunpu.formats.musicxml.document import dump, load
from xunpu.formats.musicxml.patching import close_spanners, in_schema_order
from xunpu.formats.xml import Element, add, remove, whole_number
from xunpu.score import Pitch


def cut(document: bytes, measures: range, parts: Container[int]) -> bytes:
    """Only these measures and parts, by their indices, with the signs that were in force."""
    root = load(document)
    for index, part in enumerate(root.findall("part")):
        elements = part.findall("measure")
        kept = elements[measures.start : measures.stop]
        if index not in parts or not kept:
            _drop_part(root, part)
            continue
        if measures.start:
            _carry_signs(elements[: measures.start], kept[0])
        part[:] = kept
        close_spanners(kept)
    return dump(root)


def _drop_part(root: Element, part: Element) -> None:
    listings = [e for e in root.iterfind("part-list/score-part") if e.get("id") == part.get("id")]
    for element in (part, *listings, *root.findall("part-list/part-group")):
        remove(element)


def _carry_signs(earlier: list[Element], first: Element) -> None:
    opening = first.xpath("attributes[not(preceding-sibling::note)]")
    assert isinstance(opening, list)
    blocks = [block for measure in earlier for block in measure.iterfind("attributes")]
    blocks += [block for block in first.iterfind("attributes") if block in opening]
    signs = {
        (sign.tag, sign.get("number", "1")): sign
        for block in blocks
        for sign in block.iterchildren("*")
    }
    for block in blocks:
        remove(block)
    first.insert(0, add(first, "attributes"))
    first[0].extend(deepcopy(sign) for (tag, _), sign in signs.items() if tag != "measure-style")
    in_schema_order(first[0])


def with_chords_transposed(document: bytes, steps: int, semitones: int) -> bytes:
    root = load(document)
    for note in (*root.iterfind(".//harmony/root"), *root.iterfind(".//harmony/bass")):
        step, alter = note.find(f"{note.tag}-step"), note.find(f"{note.tag}-alter")
        if step is not None and (letter := (step.text or "").strip()) in tuple("ABCDEFG"):
            old = Pitch(letter, whole_number(None if alter is None else alter.text), 4)
            new = old.transposed(steps, semitones)
            step.text = new.letter
            (add(note, f"{note.tag}-alter") if alter is None else alter).text = str(new.alter)
    return dump(root)
