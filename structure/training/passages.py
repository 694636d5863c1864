"""Passages of pieces as the network's inputs and targets, and batches of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from structure.model.frame_features import (
    FRAME_NOTATION,
    HIDDEN,
    PITCHED_NOTATION,
    frame_features,
)
from structure.model.frames import Frames, frames_of
from structure.model.measure_features import (
    MEASURE_NOTATION,
    PRINT_SIZE,
    measure_features,
    prints_of,
)
from structure.model.notes import Notes, covered
from structure.model.vocabulary import MEASURE_OUTPUTS
from structure.training.pieces import HARMONY, UNKNOWN, LabelledPiece
from xunpu.inference import Array
from xunpu.training.corpus import Arrays
from xunpu.training.loop import DEVICE

# Batches keep to one shape, since torch compiles its 16-bit kernels anew for each.
FRAMES, MEASURES = 256, 52
# Table of events -> the outputs that find them, by frame and by measure.
_EVENTS = {
    "cadences": ("arrival", "cadence"),
    "ends": ("goal", "boundary"),
    "openings": ("outset", "opening"),
    "sections": ("", "section"),
}
# Input -> its closing columns that come from notation, and how often they are withheld.
_NOTATION = {
    "pitched": (PITCHED_NOTATION, 0.2),
    "frame": (FRAME_NOTATION, 0.4),
    "measure": (MEASURE_NOTATION, 0.3),
}
_MOST_HIDDEN = 0.3  # of a passage's beats have notes hidden


@dataclass(frozen=True)
class Passage:
    """The measures from `first` up to `stop`."""

    piece: LabelledPiece
    frames: Frames
    first: int
    stop: int

    @classmethod
    def whole(cls, piece: LabelledPiece) -> "Passage":
        return cls(piece, frames_of(piece.notes), 0, len(piece.notes.lead_in))

    @classmethod
    def starting(cls, piece: LabelledPiece, frames: Frames, first: int) -> "Passage":
        """As many whole measures as fit a batch. `frames` are all of the piece's."""
        frames = frames.only(frames.inside(first, first + MEASURES))
        is_too_long = len(frames.start) > FRAMES
        stop = max(first + 1, frames.measure[FRAMES] if is_too_long else frames.measure[-1] + 1)
        frames = frames.only(frames.inside(first, stop)).only(slice(FRAMES))  # of a long cadenza
        return cls(piece, frames, first, int(stop))

    @classmethod
    def anywhere(cls, piece: LabelledPiece, random: np.random.Generator) -> "Passage":
        frames = frames_of(piece.notes)
        count = frames.measure[-1] + 1
        latest = max(
            frames.measure[-FRAMES - 1 :][0] + (len(frames.start) > FRAMES), count - MEASURES
        )
        latest = min(latest, count - 1)
        # Drawing past both ends gives openings and closes their share.
        beyond = (count - latest) // 3
        first = np.clip(random.integers(-beyond, latest + beyond + 1), 0, latest)
        return cls.starting(piece, frames, int(first))

    @classmethod
    def throughout(cls, piece: LabelledPiece) -> Iterator["Passage"]:
        frames, first = frames_of(piece.notes), 0
        while first <= frames.measure[-1]:
            yield (passage := cls.starting(piece, frames, first))
            first = passage.stop

    def inputs(self) -> Arrays:
        return frame_features(self.piece.notes, self.frames) | self.measure_inputs()

    def measure_inputs(self) -> Arrays:
        notes = self.piece.notes
        return measure_features(notes, self.frames, prints_of(notes))

    def targets(self) -> Arrays:
        frames, tables = self.frames, self.piece.tables
        rows = np.full((len(frames.start), len(HARMONY)), UNKNOWN)
        if "harmony" in tables:
            # Labels of tuplets may be rounded to a tick later than their notes.
            index = np.searchsorted(tables["harmony"][:, 0], frames.start + 2, "right") - 1
            rows[index >= 0] = tables["harmony"][index[index >= 0], 1 : len(HARMONY) + 1]
        targets = dict(zip(HARMONY, rows.T, strict=True))
        for name, columns in ("change", rows[:, 2:]), ("modulation", rows[:, :1]):
            before = np.vstack([np.full_like(columns[:1], UNKNOWN), columns[:-1]])
            is_known = (columns[:, 0] != UNKNOWN) & (before[:, 0] != UNKNOWN)
            targets[name] = np.where(is_known, (columns != before).any(1), UNKNOWN)
        for name, (by_frame, by_measure) in _EVENTS.items():
            nothing = 0 if name in tables else UNKNOWN
            of_frames = np.full(len(frames.start), nothing)
            of_measures = np.full(self.stop - self.first, nothing)
            for time, *kind in tables[name].tolist() if name in tables else ():
                if frames.start[0] <= time < frames.end[-1]:
                    frame = frames.at(time)
                    of_frames[frame] = kind[0] if kind else 1
                    of_measures[frames.measure[frame] - self.first] = of_frames[frame]
            targets |= {by_measure: of_measures} | ({by_frame: of_frames} if by_frame else {})
        return targets


def with_notes_hidden(passage: Passage, random: np.random.Generator) -> tuple[Arrays, Arrays]:
    """The frames' inputs without some notes, and the target that says which those were.

    On some beats, some pitch classes are hidden in every octave, so that the rest of the chord
    and of the key must give them away.
    """
    notes, frames = passage.piece.notes, passage.frames
    measure = notes.measure_at(notes.onset)
    _, beat = np.unique(
        measure * 64 + (notes.onset - notes.starts[measure]) // notes.beat_length[measure],
        return_inverse=True,
    )
    count = beat[-1] + 1
    is_chosen = random.random(count) < _MOST_HIDDEN * random.random()
    shares = is_chosen * random.choice([0.35, 0.6, 1.0], count)
    is_hidden = (random.random((count, 12)) < shares[:, None])[beat, notes.midi % 12]
    inputs = frame_features(notes.only(~is_hidden), frames)
    missing = _sounding(notes.only(is_hidden), frames)
    inputs["frame"][:, HIDDEN] = missing.any(1)
    return inputs, {"hidden": np.where(missing.any(1, keepdims=True), missing, UNKNOWN)}


def _sounding(notes: Notes, frames: Frames) -> Array:
    """(frames, 12): whether the pitch class sounds."""
    note, frame = covered(
        np.searchsorted(frames.end, notes.onset, "right"), np.searchsorted(frames.start, notes.end)
    )
    sounding = np.zeros((len(frames.start), 12), bool)
    sounding[frame, notes.midi[note] % 12] = True
    return sounding


def with_notation_withheld(inputs: Arrays, random: np.random.Generator) -> Arrays:
    """Sometimes without spelling, marks or barlines, as MIDI is."""
    inputs = dict(inputs)
    for name, (columns, share) in _NOTATION.items():
        if random.random() < share:
            inputs[name] = inputs[name].copy()
            inputs[name][..., -columns:] = 0
    return inputs


def batch_of(rows: Sequence[Arrays], padding: int = 0) -> dict[str, Tensor]:
    """Inputs or targets of passages, padded to FRAMES and MEASURES."""
    batch = {}
    for name, example in rows[0].items():
        by_measure = name in ("measure", *MEASURE_OUTPUTS)
        shape = {"member": (MEASURES, FRAMES), "prints": (len(example), MEASURES, PRINT_SIZE)}.get(
            name, (MEASURES if by_measure else FRAMES, *example.shape[1:])
        )
        padded = np.full((len(rows), *shape), padding, example.dtype)
        for own, row in zip(padded, rows, strict=True):
            own[tuple(map(slice, row[name].shape))] = row[name]
        batch[name] = torch.from_numpy(padded).to(DEVICE)
    return batch
