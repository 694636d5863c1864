"""Laying rewritten staves over a score that may have been corrected in the meantime."""

from collections.abc import Container, Sequence
from dataclasses import replace

from xunpu.editing.places import with_measures
from xunpu.score import Direction, Measure, Note, Score, StaffId


def changes_from(old: Score, new: Score, span: range) -> tuple[list[Measure], tuple[StaffId, ...]]:
    """The new measures at these indices, less the old directions; and the staves that differ."""
    measures, staves = [], set()
    for index in span:
        was, now = old.measures[index], new.measures[index]
        staves |= {(note.part, note.staff) for note in set(was.notes) ^ set(now.notes)}
        has_new_chords = set(_symbols(now)) != set(_symbols(was))
        said = (
            d
            for d in now.directions
            if (has_new_chords if d.kind == "chord" else d not in was.directions)
        )
        measures.append(replace(now, directions=tuple(said)))
    return measures, tuple(sorted(staves))


def overlaid(
    score: Score,
    first: int,
    changes: Sequence[Measure],
    staves: Container[StaffId],
    sets_signatures: bool,
) -> Score:
    """From index `first` on, with the notes and clefs that `changes` has on these staves, and
    with its directions. All else stays."""

    def is_new(note: Note) -> bool:
        return (note.part, note.staff) in staves

    changed = {}
    for index, new in enumerate(changes, first):
        old = score.measures[index]
        places = {(d.kind, d.part, d.onset) for d in new.directions}
        outdated = _symbols(old) if _symbols(new) else []
        staying = (
            d
            for d in old.directions
            if (d.kind, d.part, d.onset) not in places and d not in outdated
        )
        changed[index] = replace(
            old,
            notes=(*(n for n in old.notes if not is_new(n)), *filter(is_new, new.notes)),
            clefs=(
                *(clef for clef in old.clefs if (clef.part, clef.staff) not in staves),
                *(clef for clef in new.clefs if (clef.part, clef.staff) in staves),
            ),
            directions=(*staying, *new.directions),
        )
        if sets_signatures:
            signatures = (*new.signatures, *old.signatures[len(new.signatures) :])
            changed[index] = replace(changed[index], signatures=signatures, mode=new.mode)
    return with_measures(score, changed)


def _symbols(measure: Measure) -> list[Direction]:
    return [direction for direction in measure.directions if direction.kind == "chord"]
