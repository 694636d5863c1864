"""The order of a measure's elements: voice after voice, each in time order.

Times are in the file's divisions of a quarter, from the start of the measure.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise, takewhile

from lxml import etree

from xunpu.formats.musicxml.durations import Ticks, as_text, duration_of, number_in
from xunpu.formats.musicxml.gaps import is_gap, write_gap
from xunpu.formats.musicxml.labels import is_numeral
from xunpu.formats.musicxml.notes import write_voice
from xunpu.score import Note
from xunpu.score.model import ROUNDING
from xunpu.xml import Element, add, remove, whole_number

_MOVERS = ("note", "backup", "forward")
_WITH_OFFSET = ("direction", "harmony", "sound")
_AFTER_OFFSET = ("footnote", "level", "voice", "staff", "sound", "listening")


@dataclass(frozen=True)
class PlacedNote:
    """A <note>, and where it belongs."""

    element: Element
    note: Note
    onset: Ticks
    chord: Element | None = None  # if it stays where it was in the file: its chord's first note


@dataclass(frozen=True)
class Item:
    """Anything but a note: a direction, a chord symbol, a clef."""

    element: Element
    onset: Ticks
    before: Element | None = None  # the note that followed it in the file


_Chord = list[PlacedNote]


def timed(measure: Element) -> Iterator[tuple[Element, Ticks]]:
    """Each child with the time at which it stands, apart from any <offset> of its own."""
    now: Ticks = 0
    onset = now
    for child in measure:
        is_note = child.tag == "note"
        if is_note and next(child.iterchildren("chord"), None) is not None:  # `find` is slower
            yield child, onset
            continue
        yield child, now
        if is_note:
            onset = now
        now = _after(child, now)


def as_filed(measure: Element, notes: Sequence[Note]) -> Iterator[PlacedNote]:
    """`notes` are those that were read from the measure, which keep its order."""
    children = [
        (child, onset)
        for child, onset in timed(measure)
        if child.tag == "note" and not is_gap(child)
    ]
    first = None
    for note, (child, onset) in zip(notes, children, strict=True):
        if first is None or child.find("chord") is None:
            first = child
        yield PlacedNote(child, note, onset, first)


def _after(child: Element, now: Ticks) -> Ticks:
    if child.tag == "backup":
        return max(0, now - duration_of(child))
    return now + duration_of(child) if child.tag in _MOVERS else now


def opening_of(measure: Element) -> list[Element]:
    """What stands before time starts to pass."""
    return list(takewhile(lambda child: child.tag not in _MOVERS, measure))


def closing_of(measure: Element) -> list[Element]:
    barlines = measure.iterchildren("barline")
    return [barline for barline in barlines if barline.get("location", "right") == "right"]


def items_in(measure: Element) -> list[Item]:
    """What stands among the notes."""
    framing = [*opening_of(measure), *closing_of(measure)]
    return [
        Item(child, onset, next(child.itersiblings("note", "backup"), None))
        for child, onset in timed(measure)
        if child.tag not in _MOVERS and child not in framing
    ]


def lay_out(
    measure: Element,
    notes: Sequence[PlacedNote],
    items: Sequence[Item],
    length: Ticks,
    divisions: int,
) -> None:
    """Make these all that the measure holds between its opening and its closing barline."""
    closing = closing_of(measure)
    measure[:] = [child for child in opening_of(measure) if child not in closing]
    now: Ticks = 0
    furthest, slack = now, divisions * float(ROUNDING)
    for voice in _voices(notes, slack):
        now = _move(measure, now, 0)
        for chord in voice:
            onset = chord[0].onset
            if onset - now > slack:
                measure.extend(write_gap(onset - now, chord[0].element, divisions))
                now = onset
            _append_chord(measure, chord)
            now += duration_of(chord[0].element)
            furthest = max(furthest, now)
    if length - furthest > slack:
        _move(measure, now, length)
    measure.extend(closing)
    insert(measure, [replace(item, onset=min(item.onset, length)) for item in items], divisions)


def _chords(notes: Iterable[PlacedNote]) -> list[_Chord]:
    """Of one voice, in time order. A note that is new joins those that start and end with it."""
    together: dict[object, list[_Chord]] = defaultdict(list)
    for placed in sorted(notes, key=lambda placed: placed.chord is None):
        chords = together[placed.note.onset.as_integer_ratio(), placed.note.grace]
        if chord := next((chord for chord in chords if _belongs(placed, chord[0])), None):
            chord.append(placed)
        else:
            chords.append([placed])
    return sorted((chord for chords in together.values() for chord in chords), key=_time_of)


def _belongs(placed: PlacedNote, first: PlacedNote) -> bool:
    if placed.chord is not None:
        return placed.chord is first.chord
    one, other = placed.note, first.note
    is_alike = one.duration == other.duration and not one.is_rest and not other.is_rest
    return is_alike and (one.staff == other.staff or first.chord is None)


def _voices(notes: Sequence[PlacedNote], slack: float) -> list[list[_Chord]]:
    """From the top staff down. New notes for which their voice has no room get another."""
    numbered: dict[int, list[PlacedNote]] = defaultdict(list)
    for placed in notes:
        numbered[placed.note.voice].append(placed)
    unused = (number for number in count(1) if number not in numbered)
    voices = []
    for members in numbered.values():
        chords = _chords(members)
        is_one_line = not any(_runs_into(*pair, slack) for pair in pairwise(chords))
        for rank, voice in enumerate([chords] if is_one_line else _strands(chords, slack)):
            if rank and all(chord[0].chord is None for chord in voice):
                _renumber(voice, next(unused))
            voices.append(voice)
    return sorted(
        voices,
        key=lambda voice: (min(chord[0].note.staff for chord in voice), voice[0][0].note.voice),
    )


def _strands(chords: Sequence[_Chord], slack: float) -> list[list[_Chord]]:
    """Chords that share a voice's number but not its time, as with a voice 1 on each staff."""
    strands: list[list[_Chord]] = []
    for chord in sorted(chords, key=lambda chord: chord[0].chord is None):
        for strand in strands:
            is_on_staff = strand[0][0].note.staff == chord[0].note.staff
            if is_on_staff and not any(_overlap(chord, other, slack) for other in strand):
                strand.append(chord)
                break
        else:
            strands.append([chord])
    return [sorted(strand, key=_time_of) for strand in strands]


def _time_of(chord: _Chord) -> tuple[float, bool, int]:
    return float(chord[0].note.onset), not chord[0].note.grace, chord[0].note.grace


def _overlap(one: _Chord, other: _Chord, slack: float) -> bool:
    first, second = sorted((one, other), key=_time_of)
    return _runs_into(first, second, slack)


def _runs_into(first: _Chord, second: _Chord, slack: float) -> bool:
    return first[0].onset + duration_of(first[0].element) - second[0].onset > slack


def _renumber(chords: Iterable[_Chord], number: int) -> None:
    for chord in chords:
        for placed in chord:
            write_voice(placed.element, number)


def _append_chord(measure: Element, chord: _Chord) -> None:
    for index, placed in enumerate(chord):
        note, joint = placed.element, placed.element.find("chord")
        if index and joint is None:
            note.insert(len(list(note.iterchildren("grace", "cue"))), etree.Element("chord"))
            for beam in note.findall("beam"):
                remove(beam)
        elif not index and joint is not None:
            remove(joint)
        measure.append(note)


def _move(measure: Element, now: Ticks, to: Ticks) -> Ticks:
    if to != now:
        step = add(measure, "forward" if to > now else "backup")
        add(step, "duration", as_text(max(to - now, now - to)))
    return to


@dataclass(frozen=True)
class _Slot:
    """The place before a chord, or after a voice's last; nothing follows the measure's last."""

    follower: Element | None
    onset: Ticks
    end: Ticks
    staff: int


def _slots(measure: Element) -> list[_Slot]:
    slots: list[_Slot] = []
    staff = 1
    now: Ticks = 0
    for child, onset in timed(measure):
        if child.tag in _MOVERS and child.find("chord") is None:
            staff, now = _staff_of(child, staff), _after(child, onset)
            slots.append(_Slot(child, onset, max(onset, now), staff))
    return [*slots, _Slot(None, now, now, staff)]


def _staff_of(element: Element, default: int = 1) -> int:
    if (clef := element.find("clef")) is not None:
        return whole_number(clef.get("number"), 1)
    return whole_number(element.findtext("staff"), 1 if element.tag == "note" else default)


def insert(measure: Element, items: Sequence[Item], divisions: int) -> None:
    """Put each before the note of its staff that it is written over, and move no note."""
    if not items:
        return
    closing, slots, slack = closing_of(measure), _slots(measure), divisions * float(ROUNDING)
    homeless = []
    for item in items:
        slot = _slot_for(item, slots, slack)
        if slot is None:
            homeless.append(item)
            continue
        if item.onset - slot.onset > slack:
            _delay(item.element, item.onset - slot.onset)
        if slot.follower is None:
            measure.append(item.element)
        else:
            slot.follower.addprevious(item.element)
    now = slots[-1].onset
    for item in sorted(homeless, key=lambda item: item.onset):
        now = _move(measure, now, item.onset)
        measure.append(item.element)
    measure.extend(closing)


def _slot_for(item: Item, slots: Sequence[_Slot], slack: float) -> _Slot | None:
    earliest, latest = item.onset - slack, item.onset + slack
    exact = [slot for slot in slots if earliest <= slot.onset <= latest]
    exact.sort(key=lambda slot: slot.follower is None or slot.follower.tag != "note")
    under = [slot for slot in slots if slot.onset < item.onset < slot.end]
    under = under if item.element.tag in _WITH_OFFSET else []
    same = [slot for slot in exact if slot.follower is not None and slot.follower is item.before]
    # Verovio sets a chord symbol by the staff of the note that follows it.
    staff = _staff_of(item.element)
    own = [slot for slot in (*exact, *under) if slot.staff == staff]
    if is_numeral(item.element):
        # Verovio keeps numerals apart only if the file has them in order of time, so in one voice.
        own.sort(key=lambda slot: (slot.onset == slot.end, slots.index(slot)))
    return next(iter((*same, *own, *exact, *under)), None)


def _delay(element: Element, ticks: Ticks) -> None:
    offset = element.find("offset")
    if offset is None:
        following = next(element.iterchildren(*_AFTER_OFFSET), None)
        offset = add(element, "offset", sound="yes")
        if following is not None:
            following.addprevious(offset)
    offset.text = as_text(number_in(offset.text) + ticks)
