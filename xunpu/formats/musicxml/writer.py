"""`Score` to MusicXML: the source document patched where it has one, and the rest made anew."""

import math

from lxml import etree

from xunpu.formats.musicxml import patching
from xunpu.formats.musicxml.document import dump, load
from xunpu.formats.musicxml.measures import MeasureWriter, drum_id
from xunpu.formats.musicxml.reader import read_tree
from xunpu.formats.xml import Element, add
from xunpu.score import Score


def write_musicxml(score: Score, *, with_ids: bool = False) -> bytes:
    """`with_ids` gives the notes and measures that are written anew their ids in the score."""
    root = load(score.source) if score.source else _blank_document(score)
    original = read_tree(root)
    kept = 0
    for ours, theirs in zip(score.measures, original.measures, strict=False):
        if ours.id != theirs.id:
            break
        kept += 1
    for index in range(len(original.parts), len(score.parts)):
        _add_part(root, score, index)
    for index, part in enumerate(root.findall("part")):
        elements = part.findall("measure")
        own = min(kept, len(elements))
        divisions = patching.make_room(part, _divisions_needed(score, original, own, index))
        writer = MeasureWriter(score, index, divisions, with_ids)
        for position in range(own):
            if score.measures[position] != original.measures[position]:
                patching.patch(elements[position], original, score, position, index, writer)
            patching.patch_signs(elements[position], original, score, position, index)
        for element in elements[own:]:
            part.remove(element)
        if own and (own < len(elements) or own < len(score.measures)):
            patching.close_spanners(elements[:own])
        for position in range(own, len(score.measures)):
            writer.write(part, position)
    return dump(root)


def _divisions_needed(score: Score, original: Score, kept: int, part: int) -> int:
    """The divisions of a quarter that the notes to be written need; 0 if nothing is new."""
    changed = [
        measure
        for position, measure in enumerate(score.measures)
        if position >= kept or measure != original.measures[position]
    ]
    times = [t for m in changed for n in m.notes if n.part == part for t in (n.onset, n.duration)]
    times += [measure.length for measure in changed]
    return math.lcm(*{time.denominator for time in times}) if times else 0


def _blank_document(score: Score) -> Element:
    root = etree.Element("score-partwise")
    if score.title:
        add(add(root, "work"), "work-title", score.title)
    identification = add(root, "identification")
    if score.composer:
        add(identification, "creator", score.composer, type="composer")
    add(add(identification, "encoding"), "software", "Xunpu")
    add(root, "part-list")
    return root


def _add_part(root: Element, score: Score, index: int) -> None:
    part, name = score.parts[index], f"P{index + 1}"
    while root.find(f"part[@id='{name}']") is not None:
        name += "b"
    part_list = root.find("part-list")
    listing = add(add(root, "part-list") if part_list is None else part_list, "score-part", id=name)
    add(listing, "part-name", part.name, print_object="no" if len(score.parts) == 1 else None)
    drums = {n.drum for m in score.measures for n in m.notes if n.part == index} - {None}
    instruments = {drum_id(index, key): key for key in drums if key is not None}
    for instrument in sorted(instruments) or [f"{name}-I1"]:
        add(add(listing, "score-instrument", id=instrument), "instrument-name", part.name)
    for instrument, key in sorted(instruments.items()):
        midi = add(listing, "midi-instrument", id=instrument)
        add(midi, "midi-channel", 10)
        add(midi, "midi-unpitched", key + 1)
    if not instruments:
        add(add(listing, "midi-instrument", id=f"{name}-I1"), "midi-program", part.program + 1)
    add(root, "part", id=name)
