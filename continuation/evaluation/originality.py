"""Whether a passage has eight successive chords of a training piece, at any pitch."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from continuation.evaluation.metrics import chords_of
from xunpu.score import Measure

_RUN = 8


def _runs(onsets: Iterable[Sequence[int]]) -> Iterator[int]:
    """A chord has two notes or more. A run must hold three different ones, or any pulse matches."""
    chords = [tuple(pitches) for pitches in onsets if len(pitches) > 1]
    shapes = [hash(tuple(pitch - chord[0] for pitch in chord)) for chord in chords]
    moves = np.diff([chord[0] for chord in chords]).tolist()
    for first in range(len(chords) - _RUN + 1):
        if len(set(chords[first : first + _RUN])) > 2:
            yield hash((*shapes[first : first + _RUN], *moves[first : first + _RUN - 1]))


def training_runs(prepared: Path) -> set[int]:
    """From the folder of pieces that `xunpu train continuation` prepares."""
    known: set[int] = set()
    for path in prepared.glob("*.npz"):
        with np.load(path) as arrays:
            for piece in {name.split("/")[0] for name in arrays}:
                if arrays[f"{piece}/split"] == "train":
                    steps, counts = arrays[f"{piece}/steps"], arrays[f"{piece}/counts"]
                    times = np.repeat(np.arange(len(counts)), counts) * 1000 + steps[:, 0]
                    notes = groupby(
                        zip(times.tolist(), steps[:, 2].tolist(), strict=True), lambda n: n[0]
                    )
                    known.update(_runs(sorted({pitch for _, pitch in own}) for _, own in notes))
    return known


def is_borrowed(passage: Sequence[Measure], known: set[int]) -> bool:
    return not known.isdisjoint(_runs(pitches for _, pitches in chords_of(passage)))
