"""Stretches of bars for the planner, with some lines given and some aims unsaid."""

from collections.abc import Sequence

import numpy as np

from continuation.encoding.events import SOLO
from continuation.encoding.plan import FIELD_SIZES, FIELDS, SKELETON, SLOTS
from continuation.encoding.plan_rows import GIVEN_CLASSES, PlanRows, given_classes, settings_of
from continuation.training.batch import Batch
from continuation.training.corpus import EncodedPiece, thinned, unsaid_aims
from continuation.training.note_batches import given_lines
from xunpu.inference import Array
from xunpu.score import Key

_GIVEN = {"nothing": 0.6, "melody": 0.26, "right hand": 0.1, "left hand": 0.04}
_FURTHEST_SHIFT = 4  # semitones
_OPENINGS = 0.5  # of a context: how much likelier a piece's start and end are than other bars


class Stretches:
    def __init__(self, pieces: Sequence[EncodedPiece], context: int) -> None:
        self._pieces, self._context = pieces, context
        chances = np.array([piece.weight * len(piece.counts) ** 0.85 for piece in pieces])
        self._shares = np.cumsum(chances) / chances.sum()

    def batch(self, size: int, random: np.random.Generator, is_plain: bool = False) -> Batch:
        """Where a piece ends, another follows. In a plain batch nothing is given."""
        codes, index, settings, filled = [], [], [], 0
        for _ in range(size):
            left = self._context
            while left:
                piece = self._pieces[int(np.searchsorted(self._shares, random.random()))]
                latest, margin = max(len(piece.counts) - left, 0), _OPENINGS * left
                first = int(np.clip(random.uniform(-margin, latest + margin), 0, latest))
                bars = np.arange(first, min(first + left, len(piece.counts)))
                shift = (
                    0 if is_plain else int(random.integers(-_FURTHEST_SHIFT, _FURTHEST_SHIFT + 1))
                )
                codes += [np.zeros((1, len(FIELDS)), np.uint8), _transposed(piece, shift)]
                index.append(filled + 1 + bars)
                settings.append(_settings(piece, bars, shift, random, is_plain)[bars])
                filled, left = filled + 1 + len(piece.codes), left - len(bars)
        return batch_of(PlanRows(*map(np.concatenate, (codes, index, settings))), size)

    def plain(self, size: int, random: np.random.Generator) -> Batch:
        return self.batch(size, random, is_plain=True)


def batch_of(bars: PlanRows, size: int) -> Batch:
    rows = bars.rows()
    batch = Batch(rows.reshape(size, -1, rows.shape[1]), len(rows))
    for field, kind in enumerate(FIELDS):
        at = np.flatnonzero(bars.applies(field))
        inputs = {name: values[at] for name, values in bars.hints(field).inputs().items()}
        batch.add(kind, at, inputs, bars.own(field)[at])
    return batch


def _transposed(piece: EncodedPiece, semitones: int) -> Array:
    """Codes count from the tonic, and so change only where that passes into another octave."""
    octaves, codes = (piece.key.pitch_class + semitones) // 12, piece.codes.astype(int)
    own, highest = codes[:, SKELETON:], FIELD_SIZES["skeleton"] - 1
    codes[:, SKELETON:] = np.where(own > 0, (own + 12 * octaves).clip(1, highest), 0)
    return codes


def _settings(
    piece: EncodedPiece, bars: Array, shift: int, random: np.random.Generator, is_plain: bool
) -> Array:
    kind = "nothing" if is_plain else random.choice(list(_GIVEN), p=list(_GIVEN.values()))
    spans, count = piece.all_spans(), len(piece.counts)
    given, classes = np.zeros(count, int), np.zeros((count, SLOTS, GIVEN_CLASSES), int)
    if kind != "nothing":
        # Half the time, some bars come first in which nothing is given.
        first = min(bars[0] + random.integers(2) * random.integers(24), bars[-1])
        last = min(bars[-1] + 2, count)
        given[first:last] = given_lines(kind, bool((piece.events[1] == SOLO).any()))
        events = piece.events[:, piece.edges[first] : piece.edges[last]].T
        bar_of = np.repeat(np.arange(last - first), piece.counts[first:last])
        kept = given[first] >> events[:, 1] & 1 > 0
        classes[first:last] = given_classes(
            spans[first:last], bar_of[kept], events[kept], piece.key
        )
    aims, style = piece.aims * unsaid_aims(random), thinned(piece.said_style, random)
    home = Key(piece.key.tonic + 7 * shift, piece.key.mode)
    return settings_of(spans, aims, style, home, given, classes)
