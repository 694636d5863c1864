"""Excerpts for the note model: transposed, with some lines given and some of the plan unsaid."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import overload

import numpy as np

from continuation.encoding.cursor import Cursor
from continuation.encoding.events import HANDS, HIGHEST, LINES, LOWEST, SOLO, SOPRANO, bits
from continuation.encoding.note_rows import CHOICES, COLUMNS, SHOWN, applies, hints_for, transposed
from continuation.encoding.outlook import LEFT_TO_THE_NOTES
from continuation.encoding.passage import EncodedBar
from continuation.encoding.style import Aim
from continuation.training.batch import Batch
from continuation.training.corpus import EncodedPiece, thinned, unsaid_aims
from xunpu.inference import Array

# How often each part of the plan goes unsaid.
_UNSAID = {"source": 0.06, "chords": 0.04, "skeleton": 0.7, "attacks": 0.6, "next": 0.05}
# What is given, and how often.
_GIVEN = {"nothing": 0.58, "melody": 0.17, "right hand": 0.07, "left hand": 0.03, "any": 0.04,
          "bars": 0.11}  # fmt: skip
_GIVEN_BARS = 0.15  # the share of bars that stand after a gap, where any do
_FURTHEST_SHIFT = 4  # semitones


def given_lines(kind: str, has_soloist: bool) -> int:
    lines = {
        "melody": (SOLO if has_soloist else SOPRANO,),
        "right hand": (SOLO, *HANDS[1]),
        "left hand": HANDS[2],
    }
    return bits(lines.get(kind, ()))


class _Bars(Sequence[EncodedBar]):
    """A piece's bars, each made when it is first asked for."""

    def __init__(self, piece: EncodedPiece, given: Array, said: Array) -> None:
        self._piece, self._given, self._said = piece, given, said
        self._made: dict[int, EncodedBar] = {}

    def __len__(self) -> int:
        return len(self._given)

    @overload
    def __getitem__(self, index: int) -> EncodedBar: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[EncodedBar]: ...
    def __getitem__(self, index: int | slice) -> EncodedBar | Sequence[EncodedBar]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        if index not in self._made:
            bar = self._piece.bar(index)
            aim = Aim(*(self._said * bar.aim).tolist())
            given = int(self._given[index]) & bar.plan.lines
            self._made[index] = replace(bar, aim=aim, given=given)
        return self._made[index]


class Excerpts:
    def __init__(self, pieces: Sequence[EncodedPiece], context: int) -> None:
        self._pieces, self._context = pieces, context
        # A long piece repeats itself, and so counts for less than its length.
        chances = np.array([piece.weight * piece.edges[-1] ** 0.85 for piece in pieces])
        self._shares = np.cumsum(chances) / chances.sum()

    def batch(self, size: int, random: np.random.Generator) -> Batch:
        return _batch([self._sequence(random) for _ in range(size)])

    def plain(self, size: int, random: np.random.Generator) -> Batch:
        """As in a continuation: with the usual parts of the plan said, and nothing given."""
        return _batch([self._sequence(random, is_plain=True) for _ in range(size)])

    def _sequence(self, random: np.random.Generator, is_plain: bool = False) -> Array:
        """Where a piece ends, another follows."""
        steps = self._excerpt(self._context, random, is_plain)
        while len(steps) < self._context:
            more = self._excerpt(self._context - len(steps), random, is_plain)
            steps = np.concatenate([steps, more])
        return steps

    def _excerpt(self, length: int, random: np.random.Generator, is_plain: bool) -> Array:
        """Rows, each followed by what was chosen and whether it was given."""
        piece = self._pieces[int(np.searchsorted(self._shares, random.random()))]
        latest = max(piece.edges[-1] - length, 0)
        start = np.clip(random.uniform(-length / 3, latest + length / 3), 0, latest)
        first = min(int(np.searchsorted(piece.edges, start)), len(piece.counts) - 1)
        unsaid = frozenset(p for p, share in _UNSAID.items() if random.random() < share)
        given = np.zeros(len(piece.counts), int) if is_plain else _given(piece, first, random)
        bars = _Bars(piece, given, unsaid_aims(random))
        style = thinned(piece.said_style, random)
        cursor = Cursor(bars, style, first, LEFT_TO_THE_NOTES if is_plain else unsaid)
        steps = np.array([*_flat(islice(cursor.read(len(bars)), length))], np.int16)
        if is_plain:
            return steps
        pitches = steps[:, len(COLUMNS)]
        lowest, highest = pitches[pitches > 0].min(initial=HIGHEST), pitches.max()
        shift = random.integers(
            max(-_FURTHEST_SHIFT, LOWEST - lowest), min(_FURTHEST_SHIFT, HIGHEST - highest) + 1
        )
        pitches[pitches > 0] += shift
        return transposed(steps, int(shift))


def _flat(steps: Iterator[tuple[list[int], tuple[int, int, int], bool]]) -> Iterator[list[int]]:
    for row, chosen, is_given in steps:
        row += (*chosen, is_given)
        yield row


def _given(piece: EncodedPiece, first: int, random: np.random.Generator) -> Array:
    kind, count = random.choice(list(_GIVEN), p=list(_GIVEN.values())), len(piece.counts)
    has_soloist = bool((piece.events[1] == SOLO).any())
    if kind == "bars":
        return (random.random(count) < _GIVEN_BARS) * ((1 << len(LINES)) - 1)
    if (piece.events[1] == SOLO).all():
        return np.zeros(count, int)
    # Half the time, some bars come first in which nothing is given.
    starts = first + random.integers(2) * random.integers(12)
    lines = random.integers(1 << len(LINES)) if kind == "any" else given_lines(kind, has_soloist)
    return (np.arange(count) >= starts) * lines


def _batch(sequences: list[Array]) -> Batch:
    steps = np.stack(sequences).astype(np.int64)
    flat = steps.reshape(-1, steps.shape[-1])
    rows, chosen, is_free = flat[:, : len(COLUMNS)], flat[:, len(COLUMNS) : -1], flat[:, -1] == 0
    batch = Batch(steps[..., : len(SHOWN)], int((is_free & (chosen[:, 0] > 0)).sum()))
    for column, choice in enumerate(CHOICES):
        at = np.flatnonzero(is_free & applies(choice, rows, chosen))
        batch.add(choice, at, hints_for(choice, rows[at], chosen[at]).inputs(), chosen[at, column])
    return batch
