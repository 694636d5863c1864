"""Correcting ties, slurs, hairpins, articulations and ornaments."""

from dataclasses import replace
from itertools import takewhile

from xunpu.editing.pitches import reread
from xunpu.editing.places import (
    chord_of,
    directions_at,
    find_note,
    later_in_voice,
    time_of,
    with_measures,
    with_note,
)
from xunpu.errors import OptionError
from xunpu.formats.musicxml.names import ARTICULATIONS, ORNAMENTS, OTHER_MARKS
from xunpu.notation.accidentals import with_accidentals
from xunpu.score import Direction, Measure, Note, Score

_TREMOLOS = ("tremolo-1", "tremolo-2", "tremolo-3")
_Placed = tuple[int, Note]  # with the index of its measure


def set_tie(score: Score, note_id: str, is_tied: bool = True) -> Score:
    """From this note to the next of its voice, which must be on the same line or space."""
    index, note = find_note(score, note_id)
    if not is_tied:
        return with_note(score, index, replace(note, tie_start=False))
    place, goal = _end_of_tie(score, index, note)
    score = with_note(score, index, replace(note, tie_start=True))

    def tied(_: int, measure: Measure) -> Measure:
        """Later notes that relied on the second one's accidental get their own."""
        second = replace(goal, tie_stop=True, pitch=note.pitch, accidental="")
        notes = [second if other.id == goal.id else other for other in measure.notes]
        return replace(measure, notes=with_accidentals(notes, measure.signatures))

    return reread(score, [place], tied)


def _end_of_tie(score: Score, index: int, note: Note) -> _Placed:
    """In the next chord, or among the grace notes that lead to it."""
    line = note.pitch.diatonic if note.pitch else None
    for place, following in later_in_voice(score, index, note):
        if place > index + 1:
            break
        for other in chord_of(score, place, following):
            if other.pitch and other.pitch.diatonic == line:
                return place, other
        if not following.grace:
            break
    raise OptionError("a tie needs the same note next; a slur joins different ones")


def set_mark(score: Score, note_id: str, mark: str, is_on: bool = True) -> Score:
    """An articulation, ornament, fermata, arpeggio or tremolo, by its name in `Note.marks`."""
    if mark not in (*ARTICULATIONS, *ORNAMENTS, *OTHER_MARKS, *_TREMOLOS):
        raise OptionError(f"there is no mark called {mark!r}")
    index, note = find_note(score, note_id)
    if note.is_rest and mark != "fermata":
        raise OptionError("a rest can have no mark but a fermata")
    chord = chord_of(score, index, note)
    # An ornament belongs to one note, and an arpeggio to all; the rest are written on the first.
    bearers = [note] if mark in ORNAMENTS else chord if mark == "arpeggiate" else chord[:1]
    replaced = [other for other in _TREMOLOS if other != mark] if mark in _TREMOLOS else []
    for member in chord:
        cleared = replace(member, marks=tuple(m for m in member.marks if m not in replaced))
        score = with_note(score, index, _marked(cleared, mark, is_on and member in bearers))
    return score


def _marked(note: Note, mark: str, is_on: bool) -> Note:
    if (mark in note.marks) == is_on:
        return note
    others = (other for other in note.marks if other != mark)
    return replace(note, marks=(*others, *[mark] * is_on))


def set_slur(score: Score, note_id: str, last_id: str | None = None, is_on: bool = True) -> Score:
    """From this note to another, or else to the next. It replaces a slur that starts here."""
    index, note = find_note(score, note_id)
    score = _without_slur(score, index, note)
    if not is_on:
        return score
    (index, first), (place, last) = _ends(score, note_id, last_id)
    if first.is_rest or last.is_rest:
        raise OptionError("a slur starts and ends on a note")
    # The last note may end an inner or outer slur too, or have an end that lacked its start.
    stops = last.marks.count("slur-stop")
    if not stops or stops <= _slurs_open_at(score, place, last):
        score = with_note(score, place, replace(last, marks=(*last.marks, "slur-stop")))
    return with_note(score, index, _marked(first, "slur-start", True))


def _slurs_open_at(score: Score, index: int, note: Note) -> int:
    """How many of its voice began before a note and have not ended."""
    ends = sorted(
        ((place, time_of(other)), mark == "slur-start")
        for place, measure in enumerate(score.measures[: index + 1])
        for other in measure.notes
        if (other.part, other.voice) == (note.part, note.voice)
        for mark in other.marks
        if mark in ("slur-start", "slur-stop")
    )
    count = 0
    for _, is_start in takewhile(lambda end: end[0] < (index, time_of(note)), ends):
        count = count + 1 if is_start else max(count - 1, 0)
    return count


def _without_slur(score: Score, index: int, note: Note) -> Score:
    start = next((n for n in chord_of(score, index, note) if "slur-start" in n.marks), None)
    if not start:
        return score
    score, inner = with_note(score, index, _marked(start, "slur-start", False)), 0
    for place, later in later_in_voice(score, index, start):
        if later.marks.count("slur-stop") > inner:
            marks = list(later.marks)
            marks.remove("slur-stop")
            return with_note(score, place, replace(later, marks=tuple(marks)))
        inner += later.marks.count("slur-start") - later.marks.count("slur-stop")
    return score


def _ends(score: Score, note_id: str, last_id: str | None) -> tuple[_Placed, _Placed]:
    """Of a slur or hairpin, in time order."""
    one = find_note(score, note_id)
    other = find_note(score, last_id) if last_id else next(later_in_voice(score, *one), one)
    first, last = sorted((one, other), key=lambda end: (end[0], time_of(end[1])))
    if (first[0], time_of(first[1])) == (last[0], time_of(last[1])) or one[1].part != other[1].part:
        raise OptionError("it needs a later note of the same part to end on")
    return first, last


def set_hairpin(score: Score, note_id: str, kind: str, last_id: str | None = None) -> Score:
    """A "crescendo" or "diminuendo" to another note, or else to the next; "" takes it away."""
    if kind not in ("crescendo", "diminuendo", ""):
        raise OptionError("a hairpin is a crescendo or a diminuendo")
    score = _without_hairpin(score, *find_note(score, note_id))
    if not kind:
        return score
    (index, first), (place, last) = _ends(score, note_id, last_id)
    for at, onset, text in ((index, first.onset, kind), (place, last.onset, "stop")):
        measure, end = score.measures[at], Direction(onset, "wedge", text, first.part, first.staff)
        score = with_measures(score, {at: replace(measure, directions=(*measure.directions, end))})
    return score


def _without_hairpin(score: Score, index: int, note: Note) -> Score:
    starts = [d for d in directions_at(score.measures[index], note, "wedge") if d.text != "stop"]
    if not starts:
        return score
    ends = sorted(
        (
            ((place, d.onset, d.text != "stop"), d)
            for place in range(index, len(score.measures))
            for d in score.measures[place].directions
            if (d.kind, d.part, d.staff) == ("wedge", note.part, note.staff)
        ),
        key=lambda end: end[0],
    )
    ends = [end for end in ends if end[0] >= (index, starts[0].onset, True)]
    for (place, _, _), end in (ends[0], *takewhile(lambda e: e[1].text == "stop", ends[1:2])):
        measure = score.measures[place]
        others = tuple(direction for direction in measure.directions if direction is not end)
        score = with_measures(score, {place: replace(measure, directions=others)})
    return score
