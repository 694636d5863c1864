"""`Score` to MusicXML: the source document patched where it has one, and the rest made anew."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from lxml import etree

from xunpu.formats.musicxml.abbreviations import Abbreviations
from xunpu.formats.musicxml.arrivals import arrivals_in
from xunpu.formats.musicxml.document import dump, load
from xunpu.formats.musicxml.durations import make_room
from xunpu.formats.musicxml.heading import patch_heading
from xunpu.formats.musicxml.measures import MeasureWriter
from xunpu.formats.musicxml.notes import drum_id
from xunpu.formats.musicxml.patching import patch
from xunpu.formats.musicxml.reader import read_tree, score_in
from xunpu.formats.musicxml.signs import carry_settings, put_sign, remove_sign
from xunpu.formats.musicxml.spanners import Spanners, close_lines
from xunpu.score import Measure, Score
from xunpu.xml import Element, add

# A time that is off this grid comes from some program's rounding, and is rounded in turn.
_FINEST_DIVISIONS = 2**10 * 3**2 * 5 * 7 * 11 * 13


def write_musicxml(score: Score, *, with_ids: bool = False) -> bytes:
    """`with_ids` gives the notes and measures that are written anew their ids in the score."""
    return dump(tree_of(score, with_ids))


def tree_of(score: Score, with_ids: bool = False) -> Element:
    root = load(score.source) if score.source else _blank_document(score)
    original = score_in(score.source) if score.source else read_tree(root)
    patch_heading(root, original, score)
    for index in range(len(original.parts), len(score.parts)):
        _add_part(root, score, index)
    if (score.measures, score.parts) != (original.measures, original.parts):
        origins = _origins(score, original)
        for index, part in enumerate(root.findall("part")):
            _write_part(part, index, score, original, origins, with_ids)
    return root


def _origins(score: Score, original: Score) -> dict[int, int]:
    """For each measure that the source holds, by its index, the index that it has there."""
    filed = {measure.id: origin for origin, measure in enumerate(original.measures)}
    origins: dict[int, int] = {}
    latest = -1
    for index, measure in enumerate(score.measures):
        origin = filed.get(measure.id, -1)
        if origin > latest:
            origins[index] = latest = origin
    return origins


def _write_part(
    part: Element,
    number: int,
    score: Score,
    original: Score,
    origins: dict[int, int],
    with_ids: bool,
) -> None:
    filed = part.findall("measure")
    origins = {index: origin for index, origin in origins.items() if origin < len(filed)}
    olds = [
        original.measures[origins[i]] if i in origins else None for i in range(len(score.measures))
    ]
    spanners, abbreviations = Spanners(part), Abbreviations(part)
    divisions = make_room(part, _divisions_needed(olds, score.measures, number))
    arrivals = arrivals_in(filed, original.measures, score.measures, number, divisions)
    receiving = list(arrivals.items)
    writer = MeasureWriter(score, number, part, divisions, arrivals, with_ids)
    elements, changed, rewritten = [], set(), set()
    for index, (old, new) in enumerate(zip(olds, score.measures, strict=True)):
        element = filed[origins[index]] if old else writer.write(index)
        if old:
            patch(element, original, origins[index], index, writer)
        if old != new:
            changed.add(element)
            if old and old.notes != new.notes and _sound_of(old, number) != _sound_of(new, number):
                rewritten.add(element)
        elements.append(element)
    if origins and not (olds[-1] and elements[-1] is filed[-1]):
        close_lines(elements[: max([*origins, *receiving]) + 1])
    for before, origin in pairwise([-1, *origins.values()]):
        if origin > before + 1:
            carry_settings(filed[before + 1 : origin], filed[origin])
    part[:] = elements
    if origins and score.parts[number].staves > original.parts[number].staves:
        for stated in part.findall("measure/attributes/staves"):
            remove_sign(stated)
        put_sign(elements[0], add(elements[0], "staves", score.parts[number].staves))
    spanners.mend(changed)
    abbreviations.mend(rewritten)


def _sound_of(measure: Measure, part: int) -> object:
    """What an abbreviation in this part stands for; the same in any key."""
    own = [note for note in measure.notes if note.part == part and not note.is_rest]
    steps = [note.pitch.midi - own[0].pitch.midi for note in own if note.pitch and own[0].pitch]
    return measure.is_silent, steps, [(note.onset, note.duration) for note in own]


def _divisions_needed(olds: Sequence[Measure | None], news: Sequence[Measure], part: int) -> int:
    """The divisions of a quarter on which everything that is new can be placed."""
    denominators = set()
    for old, new in zip(olds, news, strict=True):
        if old != new:
            denominators |= {time.denominator for time in _times(old, new, part)}
    return math.lcm(*denominators)


def _times(old: Measure | None, new: Measure, part: int) -> Iterator[Fraction]:
    filed = {note.id: (note.onset, note.duration) for note in old.notes} if old else {}
    onsets = [] if old and old.length == new.length else [new.length]
    for note in new.notes:
        if note.part == part and (was := filed.get(note.id)) != (note.onset, note.duration):
            onsets.append(note.onset)
            if not was or was[1] != note.duration:
                yield note.duration
    onsets += [d.onset for d in new.directions if not old or d not in old.directions]
    onsets += [clef.onset for clef in new.clefs if not old or clef not in old.clefs]
    yield from (onset for onset in onsets if _FINEST_DIVISIONS % onset.denominator == 0)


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
