"""The end of a score as a score of its own."""

from dataclasses import replace
from fractions import Fraction

from xunpu.score.marks import LEVELS, closing_tempo
from xunpu.score.model import Direction, Score


def played_from(score: Score, index: int) -> Score:
    """The measures from `index` on, straight through, at the tempo and levels then in force."""
    before = score.measures[:index]
    levels = {
        d.part: d for m in before for d in m.directions if d.kind == "dynamic" and d.text in LEVELS
    }
    carried = [replace(level, onset=Fraction(0)) for level in levels.values()]
    carried += [Direction(Fraction(0), "tempo", f"{closing_tempo(before):g}")] if before else []
    first, *rest = (
        replace(
            m,
            repeat_start=False,
            repeat_times=0,
            ending=(),
            directions=tuple(d for d in m.directions if d.kind != "jump"),
        )
        for m in score.measures[index:]
    )
    first = replace(first, directions=(*carried, *first.directions))
    return replace(score, measures=(first, *rest), source=None)
