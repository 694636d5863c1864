"""A score at another tempo."""

from dataclasses import replace
from fractions import Fraction

from xunpu.score.marks import closing_tempo, tempo_changes
from xunpu.score.model import Direction, Measure, Score


def at_tempo(score: Score, tempo: float) -> Score:
    """Opening at so many quarters a minute; later tempos keep their proportion."""
    marked_later = tempo_after_pickup(score)
    ratio = tempo / (marked_later or closing_tempo(score.measures[:1]))

    def paced(measure: Measure, is_first: bool) -> Measure:
        changes = {onset: rate * ratio for onset, rate in tempo_changes(measure)}
        changes = {Fraction(0): tempo} | changes if is_first else changes
        hidden = {d.onset for d in measure.directions if d.kind == "tempo" and not d.printed}
        if is_first and marked_later:
            hidden.add(Fraction(0))
        marks = (
            Direction(at, "tempo", f"{rate:.5g}", printed=at not in hidden)
            for at, rate in changes.items()
        )
        return replace(
            measure, directions=(*marks, *(d for d in measure.directions if d.kind != "tempo"))
        )

    return replace(score, measures=tuple(paced(m, not i) for i, m in enumerate(score.measures)))


def tempo_after_pickup(score: Score) -> float | None:
    """A piece's tempo is often written over its first full bar, and holds for the pickup too."""
    if len(score.measures) < 2 or not score.lead_in(0) or tempo_changes(score.measures[0]):
        return None
    return dict(tempo_changes(score.measures[1])).get(Fraction(0))
