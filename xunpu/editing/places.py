"""Finding what an edit is about."""

from collections.abc import Mapping
from dataclasses import replace

from xunpu.editing.ties import without_broken_ties
from xunpu.errors import OptionError
from xunpu.score import Measure, Note, Score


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


def with_measures(score: Score, changed: Mapping[int, Measure]) -> Score:
    measures = tuple(changed.get(i, m) for i, m in enumerate(score.measures))
    return without_broken_ties(score, replace(score, measures=measures), changed)
