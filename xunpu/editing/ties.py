"""Which notes a tie joins, and ties that an edit has left with one end."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from xunpu.score import Measure, Note, Score
from xunpu.score.model import ROUNDING


def ties_from(score: Score, index: int) -> Iterator[tuple[Note, Note, int]]:
    """Each tie that starts in this measure: its two notes, and the index of the second's measure.

    While a bar is being corrected its voices may end apart, and their ties still cross the barline.
    """
    measure, *following = score.measures[index : index + 2]
    for first in measure.notes:
        if not first.tie_start:
            continue
        ends = [(n, index) for n in measure.notes if _can_end(n, first) and _meets(first, n)]
        if following and not ends and _is_last(first, measure):
            ends = [
                (n, index + 1) for n in following[0].notes if _can_end(n, first) and not n.onset
            ]
        if ends:
            yield first, *min(ends, key=lambda end: end[0].voice != first.voice)


def _can_end(note: Note, first: Note) -> bool:
    pitch, other = (n.pitch.midi if n.pitch else n.drum for n in (note, first))
    return note.tie_stop and note.part == first.part and pitch == other and note is not first


def _meets(first: Note, second: Note) -> bool:
    is_in_order = not first.grace or not second.grace or second.grace > first.grace
    return is_in_order and abs(second.onset - first.end) < ROUNDING


def _is_last(note: Note, measure: Measure) -> bool:
    line = note.part, note.staff, note.voice
    return not any(
        (n.part, n.staff, n.voice) == line and n.duration and n.onset > note.onset
        for n in measure.notes
    )


def _ends(score: Score, indices: Iterable[int]) -> tuple[set[str], set[str]]:
    ties = [tie for index in indices for tie in ties_from(score, index)]
    return {first.id for first, _, _ in ties}, {second.id for _, second, _ in ties}


def without_broken_ties(before: Score, after: Score, changed: Iterable[int]) -> Score:
    """Ties that had one end all along, as into a second ending, are the user's own and stay."""
    starting = {i for index in changed for i in (index - 1, index) if i >= 0}
    (old_starts, old_stops), (starts, stops) = _ends(before, starting), _ends(after, starting)
    lost_starts, lost_stops = old_starts - starts, old_stops - stops
    lost = lost_starts | lost_stops

    def untied(note: Note) -> Note:
        return replace(
            note,
            tie_start=note.tie_start and note.id not in lost_starts,
            tie_stop=note.tie_stop and note.id not in lost_stops,
        )

    measures = list(after.measures)
    for index in starting | {index + 1 for index in starting if index + 1 < len(measures)}:
        if any(note.id in lost for note in measures[index].notes):
            notes = tuple(map(untied, measures[index].notes))
            measures[index] = replace(measures[index], notes=notes)
    return replace(after, measures=tuple(measures))
