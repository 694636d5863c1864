"""The bars that are engraved at once, which are few, so that a correction redraws little.

The page shows only the full lines of a stretch, and starts the next with the rest.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from xunpu import Score
from xunpu.editing.places import time_of
from xunpu.score import Measure, Note
from xunpu.score.excerpts import excerpt

_LINES, _FEWEST_BARS = 2.3, 3
_BAR_WIDTH, _ATTACK_WIDTH = 150, 35  # what each adds to a line, roughly, in the engraver's units


def stretch_from(score: Score, start: int, width: int) -> Score:
    """From the measure at this index. It reads as the next lines of one score."""
    shown = excerpt(score, start, _end(score, start, width))
    opening, *rest = _with_slurs_to_the_edges(shown.measures)
    if start:
        is_new_metre = opening.metre != score.measures[start - 1].metre
        opening = replace(opening, metre_printed=opening.metre_printed and is_new_metre)
    return replace(unnamed(shown) if start else shown, measures=(opening, *rest))


def unnamed(score: Score) -> Score:
    return replace(score, parts=tuple(replace(part, name="") for part in score.parts))


def _end(score: Score, start: int, width: int) -> int:
    filled = 0
    for stop, measure in enumerate(score.measures[start:], start + 1):
        filled += _BAR_WIDTH + _ATTACK_WIDTH * len({note.onset for note in measure.notes})
        if filled >= _LINES * width and stop - start >= _FEWEST_BARS:
            return stop
    return len(score.measures)


def _with_slurs_to_the_edges(measures: Sequence[Measure]) -> list[Measure]:
    """One whose other end lies outside would not be drawn at all."""
    notes = [note for m in measures for note in sorted(m.notes, key=time_of) if note.pitch]
    firsts = {(note.part, note.voice): note.id for note in reversed(notes)}
    lasts = {(note.part, note.voice): note.id for note in notes}
    added: dict[str, list[str]] = defaultdict(list)  # marks, by their note's id
    unended: list[Note] = []
    for note in notes:
        for _ in range(note.marks.count("slur-stop")):
            if starts := [start for start in reversed(unended) if start.part == note.part]:
                unended.remove(min(starts, key=lambda start: start.voice != note.voice))
            elif (first := firsts[note.part, note.voice]) != note.id:
                added[first].append("slur-start")
        unended += [note] * note.marks.count("slur-start")
    for start in unended:
        if (last := lasts[start.part, start.voice]) != start.id:
            added[last].append("slur-stop")

    def marked(note: Note) -> Note:
        return replace(note, marks=(*note.marks, *added[note.id])) if note.id in added else note

    return [replace(measure, notes=tuple(map(marked, measure.notes))) for measure in measures]
