"""A stretch of a score as a score of its own."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby

from xunpu.score.marks import LEVELS, last_tempo, manners_in_force, tempo_changes
from xunpu.score.model import Direction, Measure, Score


def excerpt(score: Score, first: int, last: int | None = None) -> Score:
    """The measures from index `first` up to `last`, opening with the clefs in force."""
    opening, *rest = score.measures[first:last]
    clefs = {
        place: replace(clef, onset=Fraction(0))
        for place, clef in score.until(first).closing_clefs().items()
    }
    clefs |= {(clef.part, clef.staff): clef for clef in opening.clefs if not clef.onset}
    opening = replace(
        opening, clefs=(*clefs.values(), *(clef for clef in opening.clefs if clef.onset))
    )
    return replace(score, measures=(opening, *rest), source=None)


def first_endings(measures: Sequence[Measure]) -> set[int]:
    """The indices of the measures in endings that lead back to a repeat."""
    runs = (list(run) for _, run in groupby(enumerate(measures), lambda each: each[1].ending))
    return {i for run in runs for i, m in run if m.ending and any(m.repeat_times for _, m in run)}


def straight_through(score: Score) -> Score:
    """Without repeats, jumps or first endings: for playing, as it keeps no source."""
    left_out = first_endings(score.measures)
    measures = [m for i, m in enumerate(score.measures) if i not in left_out] or score.measures
    plain = (
        replace(
            m,
            repeat_start=False,
            repeat_times=0,
            ending=(),
            directions=tuple(d for d in m.directions if d.kind != "jump"),
        )
        for m in measures
    )
    return replace(score, measures=tuple(plain), source=None)


def played_from(score: Score, index: int) -> Score:
    """The measures from `index` on, straight through, at the tempo and levels then in force."""
    before = score.measures[:index]
    levels = {
        d.part: d for m in before for d in m.directions if d.kind == "dynamic" and d.text in LEVELS
    }
    carried = [replace(level, onset=Fraction(0)) for level in levels.values()]
    carried += manners_in_force(before)
    first, *rest = straight_through(excerpt(score, index)).measures
    if before:
        # A tempo that the measure gives in a word would yield to the number that is carried in.
        tempos = {Fraction(0): last_tempo(before)} | dict(tempo_changes(first))
        carried += [Direction(onset, "tempo", f"{tempo:g}") for onset, tempo in tempos.items()]
    first = replace(first, directions=(*carried, *first.directions))
    return replace(score, measures=(first, *rest), source=None)
