"""A piece after some edits: its score, where each bar came from, and what was said of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from cli.studio.database import Json
from cli.studio.wording import Notice
from structure.corrections import Corrections
from xunpu import Score
from xunpu.score import Measure

_ZERO = Fraction(0)


class Scanned(NamedTuple):
    """A measure of the scan, or as much of it as a moved barline has left here."""

    as_read: Measure
    found: Json  # its page and box, its doubt, and its notes' places and readings
    start: Fraction = _ZERO
    end: Fraction | None = None
    shift: Fraction = _ZERO  # from a time there to the time here


class Origin(NamedTuple):
    name: str  # which stays with a measure, wherever it moves
    scanned: tuple[Scanned, ...] = ()

    def scanned_before(self, onset: Fraction) -> tuple[Scanned, ...]:
        own = [piece for piece in self.scanned if piece.start + piece.shift < onset]
        return (*own[:-1], *(last._replace(end=onset - last.shift) for last in own[-1:]))

    def scanned_from(self, onset: Fraction) -> tuple[Scanned, ...]:
        begun = sum(piece.start + piece.shift <= onset for piece in self.scanned)
        return tuple(
            piece._replace(start=max(piece.start, onset - piece.shift), shift=piece.shift - onset)
            for piece in self.scanned[max(begun - 1, 0) :]
        )


@dataclass(frozen=True)
class State:
    score: Score
    origins: tuple[Origin, ...]  # of each measure
    notices: tuple[Notice, ...] = ()  # of what was imported
    pages: tuple[int, ...] = ()  # the numbers under which its scanned pages are stored
    # The names of the bars that were called right, each with the misfits that it then had.
    checked: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    corrections: Corrections = Corrections()  # noqa: RUF009
    accepted: frozenset[int] = frozenset()  # takes
    added: str = ""  # the id of the note that the last edit made

    @classmethod
    def imported(cls, score: Score, reading: Json) -> "State":
        """`reading` has the `notices`, and what was found of any scanned `measures`."""
        found = reading["measures"]
        origins = (
            Origin(str(index + 1), (Scanned(measure, found[index]),) if index < len(found) else ())
            for index, measure in enumerate(score.measures)
        )
        notices = (Notice(**notice) for notice in reading["notices"])
        pages = sorted({place["page"] for place in found})
        return cls(score, tuple(origins), tuple(notices), tuple(pages))

    @property
    def names(self) -> list[str]:
        return [origin.name for origin in self.origins]

    def new_name(self, index: int) -> str:
        """For a bar that is made beside the one at `index`."""
        names = self.names
        return next(name for n in count() if (name := f"{names[index]}+{n}") not in names)

    def spliced(self, score: Score, old: range, new: Sequence[Origin]) -> "State":
        """`score` has new measures in place of those at the `old` indices."""

        def moved(measure: int, onset: Fraction) -> tuple[int, Fraction] | None:
            if measure > old.stop:
                return measure + len(new) - len(old), onset
            return None if measure - 1 in old else (measure, onset)

        return replace(
            self,
            score=score,
            origins=(*self.origins[: old.start], *new, *self.origins[old.stop :]),
            corrections=self.corrections.moved(moved),
        )
