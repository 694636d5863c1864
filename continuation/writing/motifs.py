"""Where the openings of the reference's bars return in new ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from continuation.encoding.events import melody_line, outer_notes
from continuation.encoding.passage import EncodedBar
from continuation.encoding.scales import steps_in

_SHORTEST, _LONGEST = 3, 5  # notes
_REPORTED = 3  # motifs


@dataclass(frozen=True)
class MotifUse:
    source: int  # measures, counted from 1
    measure: int
    how: str  # restated, transposed or inverted


class _Motif(NamedTuple):
    """The opening of a bar's melody."""

    positions: tuple[int, ...]
    moves: tuple[int, ...]  # staff steps from each note to the next


def _opening(bar: EncodedBar) -> tuple[_Motif, tuple[int, ...]] | None:
    """With its pitches; None if it is too slight to be recognised."""
    notes = outer_notes(bar.events, melody_line(bar.plan.lines))[:_LONGEST]
    steps = [steps_in(bar.plan.key)[note.pitch] for note in notes]
    moves = tuple(after - before for before, after in pairwise(steps))
    if len(notes) < _SHORTEST or not any(moves):
        return None
    return _Motif(tuple(note.position for note in notes), moves), tuple(n.pitch for n in notes)


def motif_uses(reference: Sequence[EncodedBar], new: Sequence[EncodedBar]) -> tuple[MotifUse, ...]:
    """Of the few motifs that return most."""
    uses = list(_uses(reference, new))
    reported = dict(Counter(use.source for use in uses).most_common(_REPORTED))
    return tuple(use for use in uses if use.source in reported)


def _uses(reference: Sequence[EncodedBar], new: Sequence[EncodedBar]) -> Iterator[MotifUse]:
    known = [(bar.span.measure + 1, *found) for bar in reference if (found := _opening(bar))]
    for bar in new:
        if not (found := _opening(bar)):
            continue
        motif, pitches = found
        inverted = motif._replace(moves=tuple(-move for move in motif.moves))
        ways = {
            "restated": (at for at, old, its in known if old == motif and its == pitches),
            "transposed": (at for at, old, _ in known if old == motif),
            "inverted": (at for at, old, _ in known if old == inverted),
        }
        uses = (MotifUse(at, bar.span.measure + 1, how) for how, own in ways.items() for at in own)
        if use := next(uses, None):
            yield use
