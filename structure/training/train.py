"""Prepare labelled scores, train the structure network and export it."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from structure.model import features
from structure.model.vocabulary import FRAME_OUTPUTS, MEASURE_OUTPUTS, PITCHED_OUTPUTS
from structure.training.network import Size, StructureNetwork
from structure.training.pieces import MELODY, prepare_piece
from xunpu.files import read_table
from xunpu.training.corpus import Arrays, Report, load_prepared, prepare_each
from xunpu.training.loop import DEVICE, Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export

PASSAGES_A_STEP = 5
_WEIGHTS = {
    "tonicised": 0.4,
    "bass": 0.5,
    "arrival": 3.0,
    "goal": 4.0,
    "boundary": 2.5,
    "section": 2.0,
}


def prepare(data: Path, folder: Path, report: Report) -> None:
    sections = defaultdict(list)
    for row in read_table(data / "structure/form/when_in_rome.tsv"):
        sections[row["corpus"], row["piece"]].append(int(row["measure"]))
    jobs = [
        (
            f"{row['corpus']}/{row['piece']}",
            (data / "structure", row, sections[row["corpus"], row["piece"]]),
        )
        for row in read_table(data / "structure/pieces.tsv")
        if row["split"] != "test"
    ]
    prepare_each(jobs, prepare_piece, folder / "pieces", report)


def passage(
    piece: Arrays, first: int, last: int, prefix: str = ""
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The inputs and targets of measures `first` up to `last`."""
    of_frame = piece[prefix + "frame_measure"]
    frames, measures = slice(*np.searchsorted(of_frame, [first, last])), slice(first, last)
    inputs = {
        "pitched": piece[prefix + "pitched"][frames],
        "frame": piece[prefix + "frame"][frames],
        "measure": piece[prefix + "measure"][measures],
        "prints": piece[prefix + "prints"][:, measures],
        "member": of_frame[frames] == np.arange(first, last)[:, None],
    }
    targets = {name: piece[prefix + name][frames] for name in (*PITCHED_OUTPUTS, *FRAME_OUTPUTS)}
    targets |= {name: piece[prefix + name][measures] for name in MEASURE_OUTPUTS}
    return (
        {name: torch.tensor(x, device=DEVICE).float() for name, x in inputs.items()},
        {name: torch.tensor(x, device=DEVICE).long() for name, x in targets.items()},
    )


def _passage_losses(model: StructureNetwork, piece: Arrays, random: np.random.Generator) -> Losses:
    count, length = len(piece["measure"]), int(random.integers(24, 72))
    first = int(random.integers(-length // 2, max(count - length // 2, 1)))
    last = min(count, max(first + length, 8))
    inputs, targets = passage(piece, max(first, 0), last, MELODY if random.random() < 0.07 else "")
    for name, columns, share in (
        ("pitched", features.PITCHED_NOTATION, 0.2),
        ("frame", features.FRAME_NOTATION, 0.4),
        ("measure", features.MEASURE_NOTATION, 0.3),
    ):
        inputs[name][..., -columns:] *= random.random() > share
    outputs = dict(zip(model.OUTPUTS, model(**inputs), strict=True))
    losses = {}
    for name, truth in targets.items():
        total = F.cross_entropy(outputs[name].float(), truth, ignore_index=-1, reduction="sum")
        usual_count = 40 if name in MEASURE_OUTPUTS else 220
        # Older labels mark ends half as often, and would teach the network to miss them.
        is_doubtful = piece["is_sparse"] and name in ("boundary", "goal")
        losses[name] = total / usual_count * _WEIGHTS.get(name, 1.0) * (0.2 if is_doubtful else 1.0)
    drafted = torch.stack([targets["boundary"], targets["cadence"]], 1)
    error = F.binary_cross_entropy_with_logits(
        outputs["draft"].float(), (drafted > 0).float(), reduction="none"
    )
    return losses | {"draft": (error * (drafted >= 0)).sum() / 120}


def _validate(model: StructureNetwork, pieces: list[Arrays]) -> dict[str, float]:
    right, ends, truths = [], [], []
    for piece in pieces:
        inputs, targets = passage(piece, 0, min(len(piece["measure"]), 96))
        outputs = dict(zip(model.OUTPUTS, model(**inputs), strict=True))
        same = [outputs[name].argmax(1) == targets[name] for name in ("key", "chord", "bass")]
        right.append(torch.stack([same[0], same[0] & same[1] & same[2]], 1)[targets["key"] >= 0])
        known = (targets["boundary"][:-1] >= 0) & (not piece["is_sparse"])
        ends.append(outputs["boundary"].softmax(1)[:-1, 1][known] > 0.35)
        truths.append(targets["boundary"][:-1][known] > 0)
    key, chord = torch.cat(right).float().mean(0).tolist()
    found, wanted = torch.cat(ends), torch.cat(truths)
    f1 = 2 * (found & wanted).sum() / (found.sum() + wanted.sum())
    figures = {"val_key": key, "val_key_chord_bass": chord, "val_boundary": f1.item()}
    return figures | {"val": 1 - (chord + f1.item()) / 2}


def train_on(
    model: StructureNetwork,
    training: list[Arrays],
    validation: list[Arrays],
    run: Run,
    learning_rate: float,
) -> None:
    chances = np.array(
        [(len(p["measure"]) + 20) * (0.5 if p["is_sparse"] else 1.0) for p in training]
    )

    def batch_losses(random: np.random.Generator) -> Losses:
        chosen = random.choice(len(training), PASSAGES_A_STEP, p=chances / chances.sum())
        # These matrices are too small to gain from 16 bits.
        with torch.autocast(DEVICE.type, enabled=False):
            each = [_passage_losses(model, training[index], random) for index in chosen]
        return {name: torch.stack([losses[name] for losses in each]).mean() for name in each[0]}

    fit(
        model,
        batch_losses,
        run,
        Recipe(learning_rate, weight_decay=0.08),
        validate=lambda: _validate(model, validation) if validation else {},
    )


def train(run: Run) -> None:
    size = Size()
    model, pieces = StructureNetwork(size), list(load_prepared(run.folder / "pieces"))
    training, validation = ([p for p in pieces if p["split"] == s] for s in ("train", "val"))
    train_on(model, training, validation, run, learning_rate=3e-3)
    example = {name: x.cpu() for name, x in passage(training[0], 0, 7)[0].items()}
    free_axes = {"pitched": [0], "frame": [0], "measure": [0], "prints": [1], "member": [0, 1]}
    export(
        model,
        example,
        free_axes,
        model.OUTPUTS,
        run.result / "structure.onnx",
        {"size": asdict(size)},
    )
