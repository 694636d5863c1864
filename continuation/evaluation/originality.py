"""Whether a passage has eight successive chords of a training piece, at any pitch."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from continuation.encoding.events import LONGEST_BAR
from continuation.evaluation.metrics import chords_of
from xunpu.inference import Array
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


def _onsets(events: Array, counts: Array) -> Iterator[list[int]]:
    positions, _, pitches, _, is_tied, _ = events
    times = np.repeat(np.arange(len(counts)), counts) * LONGEST_BAR + positions
    is_struck = (pitches > 0) & (is_tied == 0)
    notes = zip(times[is_struck].tolist(), pitches[is_struck].tolist(), strict=True)
    return (sorted({pitch for _, pitch in own}) for _, own in groupby(notes, lambda n: n[0]))


def training_runs(prepared: Path) -> set[int]:
    """From the folder of pieces that `xunpu train continuation` prepares."""
    known: set[int] = set()
    for path in prepared.glob("*.npz"):
        with np.load(path) as arrays:
            for piece in {name.split("/")[0] for name in arrays}:
                if str(arrays[f"{piece}/name"]).startswith("train"):
                    known.update(
                        _runs(_onsets(arrays[f"{piece}/events"], arrays[f"{piece}/counts"]))
                    )
    return known


def is_borrowed(passage: Sequence[Measure], known: set[int]) -> bool:
    return not known.isdisjoint(_runs(pitches for _, pitches in chords_of(passage)))
