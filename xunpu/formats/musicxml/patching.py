"""Changing the user's own MusicXML no more than an edit requires."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile

from lxml import etree

from xunpu.formats.musicxml.directions import is_label, read_direction
from xunpu.formats.musicxml.measures import MeasureWriter, write_clef, write_key, write_time
from xunpu.formats.musicxml.reader import number_in
from xunpu.formats.xml import Element, add, remove, whole_number
from xunpu.score import Note, Score

_SPANNERS = ("wedge", "octave-shift", "pedal", "dashes", "bracket")
_SIGNS = "footnote level divisions key time staves part-symbol instruments clef staff-details"
_SIGN_RANKS = {tag: rank for rank, tag in enumerate(_SIGNS.split())}
_BEFORE_ACCIDENTAL = ("pitch", "duration", "tie", "instrument", "voice", "type", "dot")


def make_room(part: Element, needed: int) -> int:
    """Give the part one number of divisions that is a multiple of `needed`, and return it."""
    first = part.find("measure")
    if not needed or first is None:
        return needed
    if first.find("attributes/divisions") is None:
        first.insert(0, add(first, "attributes"))
        add(first[0], "divisions", 1)
    stated = {Fraction(number_in(d.text)) or Fraction(1) for d in part.iter("divisions")}
    divisions = math.lcm(needed, *(number.numerator for number in stated))
    if stated != {divisions}:
        factor = Fraction(1)
        for element in part.iter("divisions", "duration", "offset"):
            if element.tag == "divisions":
                factor = divisions / (Fraction(number_in(element.text)) or Fraction(1))
            element.text = f"{float(number_in(element.text) * factor):.12g}"
    return divisions


def patch(
    element: Element, original: Score, score: Score, position: int, part: int, writer: MeasureWriter
) -> None:
    """Carry over changed notes, new directions and the closing barline of one part's measure."""
    old, new = original.measures[position], score.measures[position]
    children = list(element)
    vacated = {}
    wanted = {note.id: note for note in new.notes if note.part == part}
    for note in (note for note in old.notes if note.part == part):
        child, now = children[int(note.id.rsplit(".", 1)[1])], wanted.get(note.id)
        if now and replace(now, pitch=note.pitch, accidental=note.accidental) == note:
            if wanted.pop(note.id) != note:
                _respell(child, now, writer)
        else:
            vacated[note.id] = child
            _vacate(child)
    for child in list(element.iterchildren("direction", "harmony")):
        if is_label(child):
            remove(child)
    known = [d for d in old.directions if not d.is_analysis]
    added = [d for d in new.directions if d.part == part and d not in known]
    for child, onset in list(_timed(element, writer.divisions)):
        said = read_direction(child, onset, part) if child.tag in ("direction", "sound") else []
        if said and not {(d.kind, d.text) for d in said} & {
            (d.kind, d.text) for d in new.directions
        }:
            remove(child)
        if child.tag == "note" and child.find("chord") is None:
            # Verovio sets a label by the staff of the note that follows it.
            staff = whole_number(child.findtext("staff"), 1)
            for direction in [d for d in added if abs(d.onset - onset) < 0.01 and d.staff == staff]:
                writer.place(element, direction)
                child.addprevious(element[-1])
                added.remove(direction)
    closing = [b for b in element.iterchildren("barline") if b.get("location", "right") == "right"]
    end = list(_timed(element, writer.divisions, with_end=True))[-1][1]
    writer.append(element, end, list(wanted.values()), added)
    for name in vacated.keys() & wanted.keys():
        _keep_marks(vacated[name], writer.elements[name])
    if (old.barline, old.repeat_times, old.ending) == (new.barline, new.repeat_times, new.ending):
        element.extend(closing)
        return
    for barline in closing:
        remove(barline)
    if not new.ending:
        for ending in element.findall("barline/ending"):
            remove(ending)
    writer.close(element, position)


def _keep_marks(old: Element, new: Element) -> None:
    """A note that was written anew keeps its fingerings, slurs, lyrics and the like."""
    for child in list(new.iterchildren("notations", "lyric")):
        remove(child)
    new.extend(list(old.iterchildren("notations", "lyric")))
    if new.find("time-modification") is None:
        for bracket in new.findall("notations/tuplet"):
            remove(bracket)


def patch_signs(element: Element, original: Score, score: Score, position: int, part: int) -> None:
    """Carry over a changed key, metre or opening clef; also where an old one has to be restated."""

    def stated(source: Score) -> dict[str, object]:
        measure, before = source.measures[position], source.measures[position - 1]
        signature, is_first = measure.signatures[part], not position
        return {
            "key": signature if is_first or signature != before.signatures[part] else None,
            "time": measure.metre if is_first or measure.metre != before.metre else None,
            "clef": [clef for clef in measure.clefs if clef.part == part and not clef.onset],
        }

    old, new, measure = stated(original), stated(score), score.measures[position]
    is_changed = {
        "key": measure.signatures[part] != original.measures[position].signatures[part],
        "time": measure.metre != original.measures[position].metre,
    }
    for tag in (tag for tag in old if old[tag] != new[tag] or is_changed.get(tag)):
        opening = list(takewhile(lambda child: child.tag != "note", element))
        blocks = [child for child in opening if child.tag == "attributes"]
        for sign in [sign for block in blocks for sign in block.findall(tag)]:
            remove(sign)
        if new[tag] in (None, []):
            continue
        if not blocks:
            element.insert(0, add(element, "attributes"))
        block = blocks[0] if blocks else element[0]
        if tag == "key":
            write_key(block, measure.signatures[part], measure.mode)
        elif tag == "time":
            write_time(block, measure)
        for clef in (c for c in measure.clefs if tag == "clef" and c.part == part and not c.onset):
            write_clef(block, clef)
        in_schema_order(block)


def in_schema_order(attributes: Element) -> None:
    attributes[:] = sorted(attributes, key=lambda sign: _SIGN_RANKS.get(sign.tag, len(_SIGN_RANKS)))


def _timed(
    measure: Element, divisions: int, with_end: bool = False
) -> Iterator[tuple[Element, Fraction]]:
    """Each child with the cursor's place before it, and last the measure with the place after."""
    now = Fraction(0)
    for child in measure:
        yield child, now
        if child.tag in ("note", "forward", "backup") and child.find("chord") is None:
            step = Fraction(number_in(child.findtext("duration")), divisions)
            now = max(Fraction(0), now - step if child.tag == "backup" else now + step)
    if with_end:
        yield measure, now


def _respell(element: Element, note: Note, writer: MeasureWriter) -> None:
    made = writer.note(etree.Element("measure"), replace(note, marks=(), lyric=""))
    for old, new in zip(element.findall("pitch"), made.findall("pitch"), strict=False):
        element.replace(old, new)
    for accidental in element.findall("accidental"):
        remove(accidental)
    for accidental in made.findall("accidental"):
        list(element.iterchildren(*_BEFORE_ACCIDENTAL))[-1].addnext(accidental)


def _vacate(note: Element) -> None:
    """Take a note out, and leave everything after it where it was in time."""
    after = next(note.itersiblings("note"), None)
    follower = None if after is None else after.find("chord")
    duration = note.findtext("duration")
    if note.find("chord") is None and follower is not None:
        remove(follower)
    elif note.find("chord") is None and duration:
        forward = etree.Element("forward")
        add(forward, "duration", duration)
        note.addprevious(forward)
    remove(note)


def close_spanners(measures: list[Element]) -> None:
    """End the lines and slurs that a cut left open, so that they don't run over what follows."""
    open_marks: dict[tuple[str, str], Element] = {}
    for measure in measures:
        # Voices follow one another in the file, so a slur's stop may precede its start.
        early_stops = set()
        for mark in measure.iter(*_SPANNERS, "slur"):
            key = (mark.tag, mark.get("number", "1"))
            if mark.get("type") in ("stop", "discontinue"):
                if open_marks.pop(key, None) is None:
                    early_stops.add(key)
            elif mark.get("type") != "continue" and key not in early_stops:
                open_marks[key] = mark
    for (tag, _), mark in open_marks.items():
        if tag == "slur":
            remove(mark)
            continue
        direction = add(measures[-1], "direction")
        line_end = "none" if tag == "bracket" else None
        same = {name: mark.get(name) for name in ("number", "size", "line")}
        add(add(direction, "direction-type"), tag, None, type="stop", line_end=line_end, **same)
        for staff in next(mark.iterancestors("direction"), mark).iterfind("staff"):
            add(direction, "staff", staff.text)
        measures[-1].extend(measures[-1].findall("barline[@location='right']"))
