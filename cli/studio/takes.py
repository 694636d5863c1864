"""A take: some bars, and where in a piece they belong, however that piece has changed since."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from pydantic import BaseModel

from cli.studio.splicing import completed, spliced, with_parts_of
from xunpu import Score
from xunpu.score import Measure
from xunpu.score.excerpts import excerpt

_FIRST_VERSIONS_MARK = "Continuation"  # stood over the first new note


class Placement(BaseModel, frozen=True):
    """Stored as JSON, so its fields are a format. Bars go by name, since positions shift.

    Version 1 is a migrated take, whose document holds the whole piece as it then was.
    """

    version: Literal[1, 2] = 2
    after: str  # the bar that it follows
    position: int  # where that bar stood, for when it is gone
    context: int = 1  # how many of the document's measures, up to that bar, are not new
    completes_from: Fraction | None = None  # where new notes start in that bar, if it was short
    replaces: tuple[str, ...] = ()


@dataclass(frozen=True)
class Applied:
    """The score has `added` measures from index `first`, in place of `removed` old ones."""

    score: Score
    first: int
    added: int
    removed: int

    @property
    def later(self) -> int:
        return len(self.score.measures) - self.first - self.added


@dataclass(frozen=True)
class Take:
    document: Score
    placement: Placement

    @classmethod
    def cut_from(
        cls, longer: Score, score: Score, names: Sequence[str], kept: int, is_redone: bool
    ) -> "Take":
        """What `longer` has after the `kept` measures of `score`, which `names` are of."""
        old, join = score.measures[kept - 1], longer.measures[kept - 1]
        placement = Placement(
            after=names[kept - 1],
            position=kept,
            completes_from=old.length if join.length > old.length else None,
            replaces=tuple(names[kept:]) if is_redone else (),
        )
        return cls(excerpt(longer, kept - 1), placement)

    def applied_to(
        self, score: Score, names: Sequence[str], replace_later: bool = False
    ) -> Applied:
        place = self.placement
        first = (
            names.index(place.after) + 1
            if place.after in names
            else min(place.position, len(names))
        )
        join, *new = map(_renamed, self.document.measures[place.context - 1 :])
        removed = len(names) - first if replace_later else self._written_over(score, names, first)
        score = with_parts_of(score, self.document)
        measures = list(score.measures)
        if (start := self._completes_from(join)) is not None:
            measures[first - 1] = completed(measures[first - 1], join, start)
        score = spliced(replace(score, measures=tuple(measures)), first, removed, join, new)
        return Applied(score, first, len(new), removed)

    def _written_over(self, score: Score, names: Sequence[str], first: int) -> int:
        """The bars that it was asked to replace, or else the empty ones at the end of the piece."""
        later, own = score.measures[first:], len(self.document.measures) - self.placement.context
        if all(measure.is_silent for measure in later):
            return min(own, len(later)) if any(m.directions for m in later[own:]) else len(later)
        others = (n for n, name in enumerate(names[first:]) if name not in self.placement.replaces)
        return next(others, len(later))

    def _completes_from(self, join: Measure) -> Fraction | None:
        if self.placement.version > 1:
            return self.placement.completes_from
        marks = (d.onset for d in join.directions if d.text.startswith(_FIRST_VERSIONS_MARK))
        return max(marks, default=None) or None


def sounding_until(score: Score, measure: int) -> int:
    """The last measure up to this one that has a note; 0 if none has."""
    return next((n for n in range(measure, 0, -1) if not score.measures[n - 1].is_silent), 0)


def _renamed(measure: Measure) -> Measure:
    """Ids come from places in a document, so the take's would be mistaken for the piece's."""
    notes = tuple(replace(note, id=f"take.{note.id}") for note in measure.notes)
    return replace(measure, id=f"take.{measure.id}", notes=notes)
