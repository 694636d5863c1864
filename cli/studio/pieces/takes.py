"""A take: some bars, and where in a piece they belong, however that piece has changed since."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from pydantic import BaseModel

from cli.studio.pieces.charts import TakeChords
from cli.studio.pieces.requests import TakeRequest
from xunpu import InputError, Score
from xunpu.editing.overlaying import changes_from, overlaid
from xunpu.editing.splicing import completed, spliced, with_parts_of
from xunpu.score import Direction, Measure
from xunpu.score.excerpts import excerpt

_FIRST_VERSIONS_MARK = "Continuation"  # stood over the first new note


class Placement(BaseModel, frozen=True):
    """Stored as JSON, so its fields are a format. Bars go by name, since positions shift.

    Version 1 is a migrated take, whose document holds the whole piece as it then was.
    """

    version: Literal[1, 2] = 2
    after: str = ""  # the bar that it follows
    position: int = 0  # where that bar stood, for when it is gone
    context: int = 1  # how many of the document's measures, up to that bar, are not new
    completes_from: Fraction | None = None  # where new notes start in that bar, if it was short
    opening_mark: str = ""  # the rehearsal mark that a form puts over the piece's first bar
    # Of a take that is written over bars that stay: those bars, and its parts and staves in them.
    over: tuple[str, ...] = ()
    staves: tuple[tuple[int, int], ...] = ()
    sets_signatures: bool = False
    chords: TakeChords = ()
    request: TakeRequest | None = None  # that it was written to


@dataclass(frozen=True)
class Audition:
    """A piece with a take in it: `added` measures from index `first`, for `removed` old ones."""

    score: Score
    first: int
    added: int
    removed: int
    is_in_place: bool = False  # they are the same bars, with other notes

    @property
    def new(self) -> range:
        """The indices of the take's measures."""
        return range(self.first, self.first + self.added)

    @property
    def later(self) -> int:
        return len(self.score.measures) - self.first - self.added


@dataclass(frozen=True)
class StoredTake:
    document: Score
    placement: Placement

    @classmethod
    def following(
        cls, longer: Score, score: Score, names: Sequence[str], kept: int
    ) -> "StoredTake":
        """What `longer` has after the `kept` measures of `score`, which `names` are of."""
        old, join = score.measures[kept - 1], longer.measures[kept - 1]
        placement = Placement(
            after=names[kept - 1],
            position=kept,
            completes_from=old.length if join.length > old.length else None,
            opening_mark="" if _opening_mark(score) else _opening_mark(longer),
        )
        return cls(excerpt(longer, kept - 1), placement)

    @classmethod
    def written_over(
        cls, changed: Score, score: Score, names: Sequence[str], span: range
    ) -> "StoredTake":
        """What `changed` has otherwise than `score` at these indices."""
        measures, staves = changes_from(score, changed, span)
        pairs = zip(measures, score.measures[span.start : span.stop], strict=True)
        placement = Placement(
            context=min(span.start, 1),
            over=tuple(names[span.start : span.stop]),
            staves=staves,
            sets_signatures=any(
                a.signatures[: len(b.signatures)] != b.signatures for a, b in pairs
            ),
        )
        document = replace(changed, measures=(*changed.measures[: span.start], *measures))
        return cls(excerpt(document, span.start - placement.context), placement)

    def made_to(self, request: TakeRequest, chords: TakeChords) -> "StoredTake":
        update = {"request": request, "chords": chords}
        return replace(self, placement=self.placement.model_copy(update=update))

    def tried_in(self, score: Score, names: Sequence[str], replace_later: bool = False) -> Audition:
        place = self.placement
        if place.over:
            return self._tried_in_place(score, names)
        first = min(place.position, len(names))
        if place.after in names:
            first = names.index(place.after) + 1
        join, *new = map(_renamed, self.document.measures[place.context - 1 :])
        removed = len(names) - first if replace_later else _empty_bars(score, first, len(new))
        score = with_parts_of(score, self.document)
        measures = list(score.measures)
        if (start := self._completes_from(join)) is not None:
            measures[first - 1] = completed(measures[first - 1], join, start)
        if place.opening_mark and not _opening_mark(score):
            mark = Direction(Fraction(0), "rehearsal", place.opening_mark)
            measures[0] = replace(measures[0], directions=(*measures[0].directions, mark))
        score = spliced(replace(score, measures=tuple(measures)), first, removed, join, new)
        return Audition(score, first, len(new), removed)

    def _tried_in_place(self, score: Score, names: Sequence[str]) -> Audition:
        place = self.placement
        new = list(map(_renamed, self.document.measures[place.context :]))
        first = names.index(place.over[0]) if place.over[0] in names else len(names)
        here = slice(first, first + len(new))
        lengths = [[measure.length for measure in own] for own in (score.measures[here], new)]
        if tuple(names[here]) != place.over or lengths[0] != lengths[1]:
            raise InputError("These bars have changed in length or order since. Write them again.")
        parts = zip(score.parts, self.document.parts, strict=False)
        if any(own.staves != takes.staves for own, takes in parts):
            raise InputError("The piece has another accompaniment by now. Undo that first.")
        score = with_parts_of(score, self.document)
        score = overlaid(score, first, new, place.staves, place.sets_signatures)
        return Audition(score, first, len(new), len(new), is_in_place=True)

    def _completes_from(self, join: Measure) -> Fraction | None:
        if self.placement.version > 1:
            return self.placement.completes_from
        marks = (d.onset for d in join.directions if d.text.startswith(_FIRST_VERSIONS_MARK))
        return max(marks, default=None) or None


def _empty_bars(score: Score, first: int, new: int) -> int:
    """How many of those that end the piece, from index `first`, so many new bars write over."""
    later = score.measures[first:]
    if not all(measure.is_silent for measure in later):
        return 0
    return min(new, len(later)) if any(m.directions for m in later[new:]) else len(later)


def _opening_mark(score: Score) -> str:
    marks = (d for d in score.measures[0].directions if d.kind == "rehearsal" and not d.onset)
    return next((mark.text for mark in marks), "")


def _renamed(measure: Measure) -> Measure:
    """Ids come from places in a document, so the take's would be mistaken for the piece's."""
    notes = tuple(replace(note, id=f"take.{note.id}") for note in measure.notes)
    return replace(measure, id=f"take.{measure.id}", notes=notes)
