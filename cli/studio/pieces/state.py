"""A piece after some edits: its score, where each bar came from, and what was said of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from structure.corrections import Corrections
from xunpu import Score

_ZERO = Fraction(0)


class Scanned(NamedTuple):
    """A measure of the scan, or as much of it as a moved barline has left here."""

    position: int  # among the measures of the scan, from 0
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
    # The names of the bars that were called right, each with the misfit that it then had.
    checked: frozenset[tuple[str, str]] = frozenset()
    corrections: Corrections = Corrections()  # noqa: RUF009
    accepted: frozenset[int] = frozenset()  # takes
    added: str = ""  # the id of the note that the last edit made

    @classmethod
    def imported(cls, score: Score, scanned: int) -> "State":
        indices = range(len(score.measures))
        return cls(score, tuple(Origin(str(i + 1), (Scanned(i),) * (i < scanned)) for i in indices))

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
            shift = (len(new) - len(old)) * (measure > old.stop)
            return None if measure - 1 in old else (measure + shift, onset)

        return replace(
            self,
            score=score,
            origins=(*self.origins[: old.start], *new, *self.origins[old.stop :]),
            corrections=self.corrections.moved(moved),
        )
