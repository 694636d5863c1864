"""A player's part as it is printed: silent bars gathered into one rest with a number."""

from collections.abc import Iterator, Sequence

from xunpu.formats.musicxml.document import dump, load
from xunpu.formats.musicxml.layout import opening_of
from xunpu.formats.musicxml.signs import opening_signs, put_sign, remove_sign
from xunpu.xml import Element, add, remove, selected


def with_rests_gathered(document: bytes, full: Sequence[bool]) -> bytes:
    """Of one part. `full` says which measures fill their metre.

    The score's line breaks go too, and the name beside each system.
    """
    root = load(document)
    measures = root.findall("part/measure")
    for name in list(root.iter("part-abbreviation", "part-abbreviation-display")):
        remove(name)
    for measure in measures:
        for layout in measure.findall("print"):
            remove(layout)
        for style in measure.findall("attributes/measure-style[multiple-rest]"):
            remove_sign(style)
    for first, *others in _silent_runs(measures, full):
        if others:
            style = add(opening_signs(first), "measure-style")
            add(style, "multiple-rest", 1 + len(others))
            put_sign(first, style)
    return dump(root)


def _silent_runs(measures: Sequence[Element], full: Sequence[bool]) -> Iterator[list[Element]]:
    """Whatever the player must see ends a run: a sign, a word, a special barline."""
    run: list[Element] = []
    for measure, is_full in zip(measures, full, strict=False):
        opening = opening_of(measure)
        marks = selected(measure, "attributes[key | time | clef | transpose] | direction | harmony")
        is_silent = is_full and not measure.xpath("note[not(rest)] | .//fermata")
        is_plain = is_silent and all(mark in opening for mark in marks)
        if run and (marks or not is_plain or measure.find("barline[@location='left']") is not None):
            yield run
            run = []
        run += [measure] * is_plain
        if run and measure.xpath("barline[not(@location='left')]"):
            yield run
            run = []
    if run:
        yield run
