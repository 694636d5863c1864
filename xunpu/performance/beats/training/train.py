"""Prepare aligned performances, train the beat network and export it."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from xunpu.corpora import performances
from xunpu.performance.aligned import read_match
from xunpu.performance.beats.tracking import FEATURES, FRAME, frames_of
from xunpu.training.convolutions import DilatedStack
from xunpu.training.corpus import Arrays, Report, load_prepared, prepare_each
from xunpu.training.loop import DEVICE, Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export

_PASSAGE, _PASSAGES_A_STEP = 1200, 8  # frames
_PACE_SPREAD = 0.13
_ONE_LOUDNESS_SHARE = 0.1
_LENGTH_POWER = 0.6  # a long piece is drawn more often, but not in proportion


def _prepare_one(path: Path) -> Arrays:
    recording = read_match(path)
    pitches = np.array([tone.midi for tone in recording.timeline.tones])
    beats, downbeats = recording.beat_times()
    notes = np.stack([recording.onsets, recording.releases, pitches, recording.velocities])
    return {"notes": notes, "beats": beats, "downbeats": downbeats}


def prepare(data: Path, folder: Path, report: Report) -> None:
    rows = [row for row in performances(data, folder.parent) if row["split"] == "train"]
    prepare_each(
        [(row["path"], Path(row["file"])) for row in rows], _prepare_one, folder / "pieces", report
    )


def _passage(piece: Arrays, random: np.random.Generator) -> np.ndarray:
    """Frames and, in two more columns, their targets; transposed, and at another pace."""
    onsets, ends, pitches, velocities = piece["notes"]
    start = random.uniform(onsets.min() - 3, onsets.max() - 10)
    pace = np.exp(random.normal(0, _PACE_SPREAD))
    inside = (onsets >= start) & (onsets < start + _PASSAGE * FRAME * pace)
    struck, released = ((edge[inside] - start) / pace for edge in (onsets, ends))
    has_one_loudness = random.random() <= _ONE_LOUDNESS_SHARE  # as some keyboards have
    evenness = velocities[inside] * (not has_one_loudness)
    frames = frames_of(
        struck, released, pitches[inside] + random.integers(-5, 6), evenness, _PASSAGE
    )
    places = [(piece[name] - start) / pace / FRAME for name in ("beats", "downbeats")]
    steps = np.arange(_PASSAGE)
    gaps = [np.abs(steps - p[np.searchsorted((p[1:] + p[:-1]) / 2, steps)]) for p in places]
    return np.column_stack([frames, *(np.clip(2 - gap, 0, 1) for gap in gaps)]).astype(np.float32)


def train(run: Run) -> None:
    model = DilatedStack(FEATURES, 32, (1, 2, 4, 8, 16, 32, 64, 3, 9, 27, 1), 2)
    pieces = list(load_prepared(run.folder / "pieces"))
    chances = np.array([np.ptp(piece["beats"]) for piece in pieces]) ** _LENGTH_POWER

    def batch_losses(random: np.random.Generator) -> Losses:
        chosen = random.choice(len(pieces), _PASSAGES_A_STEP, p=chances / chances.sum())
        batch = torch.tensor(
            np.vstack([_passage(pieces[i], random) for i in chosen]), device=DEVICE
        )
        errors = F.binary_cross_entropy_with_logits(
            model(batch[:, :-2]).float(), batch[:, -2:], reduction="none"
        )
        return dict(zip(("beats", "downbeats"), 4 * errors.mean(0), strict=True))

    fit(model, batch_losses, run, Recipe(5e-3, weight_decay=0.05))
    export(
        model,
        {"frames": torch.zeros(9, FEATURES)},
        {"frames": [0]},
        ["odds"],
        run.result / "beats.onnx",
        {},
    )
