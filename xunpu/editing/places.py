"""Finding what an edit is about, and putting the result back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, count

from xunpu.editing.ties import without_broken_ties
from xunpu.errors import OptionError
from xunpu.score import Direction, Measure, Note, Score

_OF_ALL_PARTS, _OF_ONE_STAFF = ("tempo", "rehearsal"), ("words", "wedge")  # kinds of direction


def find_note(score: Score, note_id: str) -> tuple[int, Note]:
    """The index of its measure, and the note."""
    for index, measure in enumerate(score.measures):
        for note in measure.notes:
            if note.id == note_id:
                return index, note
    raise OptionError(f"the score has no note {note_id!r}")


def index_of(score: Score, measure: int) -> int:
    if not 1 <= measure <= len(score.measures):
        raise OptionError(f"the score has no measure {measure}")
    return measure - 1


def indices_of(score: Score, first: int, last: int) -> range:
    """Of the measures from `first` to `last`, both counted from 1."""
    if last < first:
        raise OptionError("the first bar follows the last")
    return range(index_of(score, first), index_of(score, last) + 1)


def voice_of(notes: Sequence[Note], member: Note) -> list[Note]:
    """The notes of its voice, which may cross staves; some files have a voice 1 on each."""
    same = [note for note in notes if (note.part, note.voice) == (member.part, member.voice)]
    is_shared = any(
        a.staff != b.staff
        and a.onset < b.end
        and b.onset < a.end
        and ((a.onset, a.end) != (b.onset, b.end) or a.is_rest or b.is_rest)
        for a, b in combinations(same, 2)
    )
    return [note for note in same if note.staff == member.staff or not is_shared]


def chord_of(score: Score, index: int, note: Note) -> list[Note]:
    voice = voice_of(score.measures[index].notes, note)
    return [n for n in voice if (n.onset, n.grace) == (note.onset, note.grace)]


def later_in_voice(score: Score, index: int, note: Note) -> Iterator[tuple[int, Note]]:
    """What follows a note in its voice, in time order, each with the index of its measure."""
    for place in range(index, len(score.measures)):
        for other in sorted(voice_of(score.measures[place].notes, note), key=time_of):
            if place > index or time_of(other) > time_of(note):
                yield place, other


def time_of(note: Note) -> tuple[Fraction, bool, int]:
    """Sorts a measure's notes, with grace notes before the note that they lead to."""
    return note.onset, not note.grace, note.grace


def directions_at(measure: Measure, note: Note, kind: str) -> list[Direction]:
    """Those of a kind that stand at a note; or else between it and the next, so that each has a
    note to be corrected at. Of chord symbols, both."""
    own = [d for d in measure.directions if d.kind == kind and _shares(d, note, kind)]
    here = [direction for direction in own if direction.onset == note.onset]
    later = [direction for direction in own if direction.onset > note.onset]
    if not later or (here and kind != "chord"):
        return here
    until = next_onset(measure, note, kind)
    return here + sorted((d for d in later if d.onset < until), key=lambda d: d.onset)


def next_onset(measure: Measure, note: Note, kind: str) -> Fraction:
    """Of the notes that share this one's directions of a kind; past the barline if none follows."""
    sharing = (other for other in measure.notes if other.printed and _shares(other, note, kind))
    return min((n.onset for n in sharing if n.onset > note.onset), default=measure.length + 1)


def _shares(other: Direction | Note, note: Note, kind: str) -> bool:
    if kind in _OF_ALL_PARTS:
        return True
    return other.part == note.part and (kind not in _OF_ONE_STAFF or other.staff == note.staff)


def free_id(score: Score, stem: str) -> str:
    """An id that no measure or note of the score has."""
    taken = {m.id for m in score.measures} | {n.id for m in score.measures for n in m.notes}
    return next(name for number in count() if (name := f"{stem}{number}") not in taken)


def with_measures(score: Score, changed: Mapping[int, Measure]) -> Score:
    measures = tuple(changed.get(i, m) for i, m in enumerate(score.measures))
    return without_broken_ties(score, replace(score, measures=measures), changed)


def with_note(score: Score, index: int, note: Note) -> Score:
    """With this in place of the note that has its id, in the measure at `index`."""
    measure = score.measures[index]
    notes = tuple(note if old.id == note.id else old for old in measure.notes)
    return with_measures(score, {index: replace(measure, notes=notes)})
