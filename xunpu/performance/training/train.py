"""Prepare aligned performances, train the expression network and export it."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from xunpu.corpora import performances
from xunpu.performance.aligned import read_match
from xunpu.performance.expression import UNITS
from xunpu.performance.features import FEATURES, features_of
from xunpu.training.convolutions import DilatedStack
from xunpu.training.corpus import Arrays, Report, load_prepared, prepare_each
from xunpu.training.loop import DEVICE, Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export

_PASSAGE, _PASSAGES_A_STEP = 256, 12


def _prepare_one(job: tuple[Path, str]) -> Arrays:
    recording = read_match(job[0])
    expression = (recording.expression() / UNITS).astype(np.float32)
    return {
        "notes": features_of(recording.timeline),
        "expression": expression,
        "split": np.array(job[1]),
    }


def prepare(data: Path, folder: Path, report: Report) -> None:
    rows = [row for row in performances(data, folder.parent) if row["split"] != "test"]
    prepare_each(
        [(row["path"], (Path(row["file"]), row["split"])) for row in rows],
        _prepare_one,
        folder / "pieces",
        report,
    )


def _losses(model: DilatedStack, notes: np.ndarray, expression: np.ndarray) -> Losses:
    guess, truth = (
        model(torch.tensor(notes, device=DEVICE)).float(),
        torch.tensor(expression, device=DEVICE),
    )
    losses = {
        name: F.smooth_l1_loss(guess[:, i], truth[:, i])
        for i, name in enumerate(("velocity", "delay", "held"))
    }
    return losses | {"pedal": 0.3 * F.binary_cross_entropy_with_logits(guess[:, 3], truth[:, 3])}


def train(run: Run) -> None:
    model = DilatedStack(FEATURES, 40, (1, 3, 9, 18, 1), len(UNITS))
    pieces = list(load_prepared(run.folder / "pieces"))
    training, validation = (
        [
            np.concatenate([p[name] for p in pieces if p["split"] == split])
            for name in ("notes", "expression")
        ]
        for split in ("train", "val")
    )

    def batch_losses(random: np.random.Generator) -> Losses:
        firsts = random.integers(len(training[0]) - _PASSAGE, size=(_PASSAGES_A_STEP, 1))
        return _losses(
            model, *(array[(firsts + np.arange(_PASSAGE)).ravel()] for array in training)
        )

    def validate() -> dict[str, float]:
        losses = {f"val_{name}": loss.item() for name, loss in _losses(model, *validation).items()}
        return losses | {"val": sum(losses.values())}

    fit(model, batch_losses, run, Recipe(3e-3, weight_decay=0.2), validate=validate)
    export(
        model,
        {"notes": torch.zeros(9, FEATURES)},
        {"notes": [0]},
        ["expression"],
        run.result / "expression.onnx",
        {},
    )
