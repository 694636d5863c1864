"""Adding the music of a further page to a score."""

from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from xunpu.editing.places import free_id
from xunpu.editing.splicing import renumbered
from xunpu.errors import InputError
from xunpu.notation.staves import voice_number
from xunpu.score import Clef, Direction, Measure, Note, Score
from xunpu.score.model import numbered

_OnStaff = TypeVar("_OnStaff", Note, Direction, Clef)
_Staff = tuple[int, int]  # a part's index, and the staff in it


def append(score: Score, more: Score) -> Score:
    """With the measures of `more` after its own, staff under staff, and numbered on.

    A later page seldom names its parts, so only the number of staves must agree.
    """
    ours, theirs = _staves(score), _staves(more)
    if len(ours) != len(theirs):
        raise InputError(
            f"the number of staves to a line is {len(theirs)} there, but {len(ours)} in this piece"
        )
    stem, last = free_id(score, "page"), score.measures[-1]
    first, *rest = (
        _fitted(measure, score, dict(zip(theirs, ours, strict=True)), f"{stem}.{index}")
        for index, measure in enumerate(more.measures)
    )
    in_force = [replace(clef, onset=Fraction(0)) for clef in score.closing_clefs().values()]
    first = replace(
        first,
        id=stem,  # which is then taken, should more be appended
        clefs=tuple(clef for clef in first.clefs if clef not in in_force),
        metre_printed=last.metre_printed or first.metre != last.metre,
    )
    first, *rest = renumbered(numbered([first, *rest]), replace(first, number="0"), last)
    if more.lead_in(0):
        first = replace(first, number=f"{first.number}a")
    return replace(score, measures=(*score.measures, first, *rest))


def _staves(score: Score) -> list[_Staff]:
    parts = enumerate(score.parts)
    return [(index, staff + 1) for index, part in parts for staff in range(part.staves)]


def _fitted(measure: Measure, score: Score, staves: dict[_Staff, _Staff], name: str) -> Measure:
    """With its music on the staves of `score` that `staves` names for its own."""
    transpositions = {note.part: note.transposition for note in score.measures[-1].notes}

    def moved(item: _OnStaff) -> _OnStaff:
        part, staff = staves[item.part, item.staff]
        return replace(item, part=part, staff=staff)

    def fitted(note: Note, index: int) -> Note:
        new = moved(note)
        return replace(
            new,
            id=f"{name}.{index}",
            voice=max(note.voice + voice_number(new.staff) - voice_number(note.staff), 1),
            transposition=transpositions.get(new.part, note.transposition),
        )

    signatures = {ours: measure.signatures[theirs] for (theirs, _), (ours, _) in staves.items()}
    return replace(
        measure,
        id=name,
        signatures=tuple(signatures.values()),
        notes=tuple(fitted(note, index) for index, note in enumerate(measure.notes)),
        directions=tuple(map(moved, measure.directions)),
        clefs=tuple(map(moved, measure.clefs)),
    )
