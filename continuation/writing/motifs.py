"""A reference's salient motifs, the ways in which they may return, and where they did."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from continuation.encoding.events import Bar, Step
from xunpu.inference import Array

_DEGREES = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6])  # of each semitone above a tonic
_SHORTEST, _LONGEST = 3, 5  # notes


@dataclass(frozen=True)
class Motif:
    """The opening of a bar's melody."""

    positions: tuple[int, ...]
    moves: tuple[int, ...]  # scale steps from each note to the next
    measure: int  # the index of the one in which it was first heard


@dataclass(frozen=True)
class MotifUse:
    source: int  # measures, counted from 1
    measure: int
    how: str  # transposed, displaced, inverted or augmented


def degrees(pitches: Array, key_code: int) -> Array:
    above = pitches - (key_code - 1) // 2
    return 7 * (above // 12) + _DEGREES[above % 12]


def top_line(bar: Sequence[Step]) -> dict[int, int]:
    """The right hand's highest pitch at each position."""
    return {step.position: step.pitch for step in bar if step.line > 1}


def _opening(notes: Sequence[Step], key_code: int, measure: int) -> Motif:
    line = {s.position: s.pitch for s in notes if s.line == 3}
    moves = np.diff(degrees(np.array([*line.values()][:_LONGEST], int), key_code))
    return Motif(tuple(line)[:_LONGEST], tuple(moves.tolist()), measure)


def find_motifs(
    bars: Sequence[Bar], notes: Sequence[Sequence[Step]], keys: Sequence[int]
) -> list[Motif]:
    """The two that recur most, the earlier first; a piece's opening counts double."""
    firsts: dict[object, Motif] = {}
    counts: Counter[Motif] = Counter()
    for bar, steps, key in zip(bars, notes, keys, strict=True):
        motif = _opening(steps, key, bar.measure)
        if len(motif.positions) >= _SHORTEST and any(motif.moves) and not bar.first:
            counts[firsts.setdefault((motif.positions, motif.moves), motif)] += 1 if counts else 2
    return [motif for motif, _ in counts.most_common(2)]


def variants(motif: Motif, beat: int, length: int) -> dict[str, Motif]:
    """Those that fit a bar of `length`."""

    def at(positions: list[int]) -> Motif:
        kept = tuple(position for position in positions if position < length)
        return replace(motif, positions=kept, moves=motif.moves[: max(len(kept) - 1, 0)])

    own = at([*motif.positions])
    options = {
        "transposed": own,
        "inverted": replace(own, moves=tuple(-move for move in own.moves)),
        "displaced": at([position + beat for position in motif.positions]),
        "augmented": at([2 * position for position in motif.positions]),
    }
    return {how: v for how, v in options.items() if len(v.positions) >= _SHORTEST and any(v.moves)}


def uses(
    motifs: Sequence[Motif],
    bars: Sequence[Bar],
    notes: Sequence[Sequence[Step]],
    keys: Sequence[int],
    beat: int,
) -> Iterator[MotifUse]:
    for bar, steps, key in zip(bars, notes, keys, strict=True):
        line = {step.position: step.pitch for step in steps if step.line == 3}
        for motif in motifs:
            for how, variant in variants(motif, beat, bar.last).items():
                inside = {
                    p: pitch
                    for p, pitch in line.items()
                    if variant.positions[0] <= p <= variant.positions[-1]
                }
                heard = degrees(np.array([*inside.values()], int), key).tolist()
                if (tuple(inside), tuple(b - a for a, b in pairwise(heard))) == (
                    variant.positions,
                    variant.moves,
                ):
                    yield MotifUse(motif.measure + 1, bar.measure + 1, how)
