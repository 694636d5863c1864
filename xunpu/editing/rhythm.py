"""Correcting values, voices and metres. What follows a note in its voice moves to make room."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count, takewhile
from typing import TypeVar

from xunpu.editing.grouping import regrouped
from xunpu.editing.pitches import as_unsigned
from xunpu.editing.places import (
    chord_of,
    find_note,
    free_id,
    index_of,
    time_of,
    voice_of,
    with_measures,
    with_note,
)
from xunpu.errors import OptionError
from xunpu.notation.rhythm import split
from xunpu.notation.staves import voice_number
from xunpu.score import Clef, Direction, Measure, Metre, Note, Pitch, Score, Value

_Sign = TypeVar("_Sign", Clef, Direction)
_QUARTER = Value(Fraction(1))
_BASES = [Fraction(2) ** power for power in range(-5, 4)]
_IN_THE_TIME_OF = {2: 3, 3: 2, 4: 3, 5: 4, 6: 4, 7: 4}  # by a tuplet's numeral
_AN_INSTANT = Fraction(1, 10**6)
_STEPS_TO_NEW_NOTE = {"before": 0, "after": 0, "above": 2, "under": -2}


def _shifted(voice: Sequence[Note], after: Fraction, shift: Fraction) -> list[Note]:
    """Grace notes that come to meet others follow them."""
    staying = [note for note in voice if note.onset <= after]
    graces = 1 + max((note.grace for note in staying), default=0)
    return staying + [
        replace(note, onset=note.onset + shift, grace=note.grace and note.grace + graces)
        for note in voice
        if note.onset > after
    ]


def _rewritten(
    score: Score, index: int, at: Note, old: list[Note], new: list[Note], shift: Fraction
) -> Score:
    """Replace `old` by `new`, move what follows `at` in its voice, and group those voices anew."""
    measure = score.measures[index]
    edited = {note.id: note for note in measure.notes}
    for member in {note.voice: note for note in (*new, at)}.values():
        before = voice_of(measure.notes, member)
        after = [note for note in before if note not in old]
        if member is at:
            after = _shifted(after, at.onset, shift)
        after += [note for note in new if note.voice == member.voice]
        grouped = regrouped(before, after, measure.metre, score.lead_in(index))
        edited |= {note.id: note for note in grouped}
    gone = {note.id for note in old} - {note.id for note in new}
    notes = [note for name, note in edited.items() if name not in gone]
    length = (
        max((note.end for note in notes if note.value), default=Fraction(0))
        or measure.metre.quarters
    )
    notes = [
        note if note.value or not note.is_rest else replace(note, duration=length) for note in notes
    ]
    measure = _with_signs_moved(measure, edited, length)
    return with_measures(score, {index: replace(measure, notes=tuple(notes), length=length)})


def _with_signs_moved(measure: Measure, edited: Mapping[str, Note], length: Fraction) -> Measure:
    """A clef or a direction goes with the note that it stands at, in its staff's first voice, or
    with the closing barline, which now comes at `length`."""
    onsets = {
        (note.part, note.staff, note.onset): edited[note.id].onset
        for note in sorted(measure.notes, key=lambda note: -note.voice)
    }

    def moved(sign: _Sign) -> _Sign:
        otherwise = length if sign.onset == measure.length else sign.onset
        onset = onsets.get((sign.part, sign.staff, sign.onset), otherwise)
        return replace(sign, onset=onset) if sign.onset else sign

    return replace(
        measure,
        clefs=tuple(map(moved, measure.clefs)),
        directions=tuple(map(moved, measure.directions)),
    )


def set_value(
    score: Score,
    note_id: str,
    base: Fraction | None = None,
    dots: int | None = None,
    tuplet: int | None = None,
) -> Score:
    """Of a note's whole chord. What is None stays as it is.

    `base` is 1 for a quarter. `tuplet` is 3 for a triplet, and 0 for none.
    """
    index, note = find_note(score, note_id)
    if tuplet and tuplet not in _IN_THE_TIME_OF:
        raise OptionError(f"a tuplet has from 2 to {max(_IN_THE_TIME_OF)} notes")
    old = note.value or Value(Fraction(4))
    value = replace(old, base=base or old.base, dots=old.dots if dots is None else dots)
    if tuplet is not None:
        value = replace(value, tuplet=(tuplet, _IN_THE_TIME_OF[tuplet]) if tuplet else None)
    if value.base not in _BASES or not 0 <= value.dots <= 3:
        raise OptionError("there is no such note value")
    chord, duration = chord_of(score, index, note), value.quarters * (not note.grace)
    new = [replace(member, value=value, duration=duration, played=None) for member in chord]
    return _rewritten(score, index, note, chord, new, duration - note.duration)


def set_grace(score: Score, note_id: str, is_grace: bool = True) -> Score:
    """Make a note's chord small, so that it takes no time, or full-size again."""
    index, note = find_note(score, note_id)
    if note.is_rest or not note.value:
        raise OptionError("a rest cannot be a grace note")
    if bool(note.grace) == is_grace:
        return score
    chord, length = chord_of(score, index, note), note.value.quarters
    leading = [
        other
        for other in voice_of(score.measures[index].notes, note)
        if other.onset == note.onset and time_of(other) < time_of(note)
    ]
    if is_grace:
        place = 1 + max((other.grace for other in leading), default=0)
        small = [replace(n, grace=place, duration=Fraction(0), beams=()) for n in chord]
        return _rewritten(score, index, note, chord, small, -length)
    full = [replace(member, grace=0, duration=length) for member in chord]
    return _rewritten(score, index, _just_before(note), leading + chord, leading + full, length)


def _just_before(note: Note) -> Note:
    """A place from which the note itself moves along with what follows it."""
    return replace(note, onset=note.onset - _AN_INSTANT)


def set_staff(score: Score, note_id: str, staff: int) -> Score:
    """Print a note on another staff of its part, at the same pitch and in the same voice."""
    index, note = find_note(score, note_id)
    if not 1 <= staff <= score.parts[note.part].staves:
        raise OptionError("this part has no other staff")
    if not note.value:
        raise OptionError("a whole bar's rest stays on its staff")
    return with_note(score, index, replace(note, staff=staff, stem=""))


def set_voice(score: Score, note_id: str, voice: int) -> Score:
    """The note keeps its place in time, so that voice must be free or have a like chord there."""
    index, note = find_note(score, note_id)
    moved = replace(note, voice=voice, stem="", beams=())
    others = [n for n in voice_of(score.measures[index].notes, moved) if n is not note]
    if any(
        n.onset < note.end
        and note.onset < n.end
        and (n.is_rest or (n.onset, n.end) != (note.onset, note.end))
        for n in others
    ):
        raise OptionError("that voice is busy there")
    if not 1 <= voice <= 64:
        raise OptionError("voices are numbered from 1 to 64")
    return _rewritten(score, index, note, [note], [moved], Fraction(0))


def delete_note(score: Score, note_id: str) -> Score:
    """The last note of a staff's bar leaves a whole-bar rest. A chord keeps its marks and words."""
    index, note = find_note(score, note_id)
    is_last = (
        sum((n.part, n.staff) == (note.part, note.staff) for n in score.measures[index].notes) == 1
    )
    rest = Note(
        note.id, Fraction(0), note.duration, part=note.part, staff=note.staff, voice=note.voice
    )
    chord = chord_of(score, index, note)
    if len(chord) == 1:
        return _rewritten(score, index, note, [note], [rest] * is_last, -note.duration)
    heir, *others = (member for member in chord if member is not note)
    marks = (*heir.marks, *(mark for mark in note.marks if mark not in heir.marks))
    heir = replace(
        heir,
        marks=marks,
        lyric=heir.lyric or note.lyric,
        verses=heir.verses or note.verses,
        beams=chord[0].beams,
    )
    return _rewritten(score, index, note, chord, [heir, *others], Fraction(0))


def add_note(
    score: Score, beside: str, where: str = "after", is_rest: bool = False
) -> tuple[Score, str]:
    """A note or rest of the same value "before" or "after" another; a third "above" it, in its
    chord; or a third "under" it, in a voice of its own. Returns the new one's id too."""
    index, note = find_note(score, beside)
    if where not in _STEPS_TO_NEW_NOTE or (where == "above" and (is_rest or not note.pitch)):
        raise OptionError("only a note can be added to a chord, and only to a note")
    if note.grace and where != "above":
        raise OptionError("add it beside a full-size note")
    if note.pitch:
        pitch = Pitch.at(note.pitch.diatonic + _STEPS_TO_NEW_NOTE[where], note.pitch.alter)
    else:
        pitch = Pitch.at(_middle_line(score, index, note))
    value = note.value or _QUARTER
    name = free_id(score, f"{score.measures[index].id}.added")
    new = replace(_plain(note, value, None if is_rest else pitch), id=name)
    if note.drum is not None and not is_rest:
        new = replace(new, pitch=None, drum=note.drum)
    if not note.value:
        score = _rewritten(score, index, note, [note], [new], Fraction(0))
    elif where == "before":
        score = _rewritten(score, index, _just_before(note), [], [new], new.duration)
    elif where == "after":
        score = _rewritten(score, index, note, [], [replace(new, onset=note.end)], new.duration)
    else:
        voice = note.voice if where == "above" else _free_voice(score.measures[index], note)
        new = replace(new, duration=note.duration, grace=note.grace, voice=voice)
        score = _rewritten(score, index, note, [], [new], Fraction(0))
    return as_unsigned(score, name), name


def _plain(note: Note, value: Value, pitch: Pitch | None) -> Note:
    """A full-size note or rest in this one's place, without its marks and words."""
    return Note(
        note.id,
        note.onset,
        value.quarters,
        pitch,
        value,
        note.part,
        note.staff,
        note.voice,
        transposition=note.transposition,
    )


def _free_voice(measure: Measure, beside: Note) -> int:
    taken = {note.voice for note in measure.notes if note.part == beside.part}
    voices = count(voice_number(beside.staff))
    return next(voice for voice in voices if voice not in taken)


def _middle_line(score: Score, index: int, note: Note) -> int:
    clef = score.until(index + 1).closing_clefs().get((note.part, note.staff), Clef("G", 2))
    return clef.bottom_line + 4


def set_rest(score: Score, note_id: str, is_rest: bool = True) -> Score:
    """Turn a note's chord into a rest of its value, or a rest into a note on the middle line."""
    index, note = find_note(score, note_id)
    if note.is_rest == is_rest:
        return score
    if note.grace:
        raise OptionError("a grace note cannot be a rest")
    value = (
        note.value
        or next(iter(split((note.onset, note.end), score.measures[index].metre, (), False))).value
    )
    pitch = None if is_rest else Pitch.at(_middle_line(score, index, note))
    chord = chord_of(score, index, note)
    has_fermata = any("fermata" in member.marks for member in chord)
    new = replace(_plain(note, value, pitch), marks=("fermata",) * has_fermata)
    return as_unsigned(_rewritten(score, index, note, chord, [new], Fraction(0)), note_id)


def set_metre(score: Score, measure: int, metre: Metre) -> Score:
    """From this measure, counted from 1, to the next change. No barline moves."""
    first = index_of(score, measure)
    changed = {}
    for index in takewhile(
        lambda i: score.measures[i].metre == score.measures[first].metre,
        range(first, len(score.measures)),
    ):
        old = score.measures[index]
        changed[index] = replace(old, metre=metre, metre_printed=True)
        if not any(note.value for note in old.notes):
            rests = tuple(replace(rest, duration=metre.quarters) for rest in old.notes)
            changed[index] = replace(changed[index], notes=rests, length=metre.quarters)
    return with_measures(score, changed)
