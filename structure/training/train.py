"""Prepare scores, train the structure network and export it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

import numpy as np
import torch

from structure.training.corpora import training_rows
from structure.training.losses import Tensors, answers, label_losses
from structure.training.network import Size, StructureNetwork
from structure.training.passages import (
    FRAMES,
    Passage,
    batch_of,
    with_notation_withheld,
    with_notes_hidden,
)
from structure.training.pieces import UNKNOWN, LabelledPiece, load_pieces, prepare_pieces
from structure.training.teacher import Teacher, disagreement
from structure.training.validation import Validation
from structure.training.variants import varied
from xunpu.inference import Array
from xunpu.training.corpus import Report, prepare_each
from xunpu.training.loop import DEVICE, Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export

STEPS = 16_000  # about three hours of one core
_PASSAGES_A_STEP, _UNLABELLED_A_STEP = 12, 4
_RECIPE = Recipe(3.5e-3, weight_decay=0.1, averaged_steps=600, seconds_between_checkpoints=900)
_PIECES_A_FILE = 40
# Source -> its share of the passages, among the labelled ones or the others.
_SHARES = {"theorists": 0.93, "lead sheets": 0.045, "chorales": 0.025, "unlabelled": 1.0}
_EVENING = 0.2  # a corpus of twice the size is drawn 2 ** (1 - this) times as often
# Older labels mark phrase ends half as often, and would teach the network to miss them.
_LEGACY_TRUST, _LEGACY_CHANCE = 0.2, 0.6


def prepare(data: Path, folder: Path, report: Report) -> None:
    rows = training_rows(data, folder.parent)
    firsts = range(0, len(rows), _PIECES_A_FILE)
    jobs = [(str(first), rows[first : first + _PIECES_A_FILE]) for first in firsts]
    prepare_each(jobs, prepare_pieces, folder / "pieces", report)


def train(run: Run) -> None:
    size, pieces = Size(), load_pieces(run.folder / "pieces")
    model = StructureNetwork(size)
    training = [piece for piece in pieces if piece.split == "train"]
    validations = {
        split: Validation([piece for piece in pieces if piece.split == split])
        for split in ("val", "unseen")
    }

    def validate() -> dict[str, float]:
        figures = {
            f"{split}_{name}": value
            for split, validation in validations.items()
            for name, value in validation.figures(model).items()
        }
        return figures | {"val": 1 - float(np.mean(list(figures.values())))}

    def save() -> None:
        inputs = Passage.whole(training[0]).inputs()
        example = {name: torch.from_numpy(values)[None] for name, values in inputs.items()}
        free_axes = {"pitched": [1], "frame": [1], "measure": [1], "prints": [2], "member": [1, 2]}
        path = run.result / "structure.onnx"
        export(model.cpu(), example, free_axes, model.OUTPUTS, path, {"size": asdict(size)})

    whole_run = replace(run, steps=run.steps or STEPS)
    fit(model, batches_from(training, model), whole_run, _RECIPE, validate, save)
    save()


def batches_from(
    pieces: Sequence[LabelledPiece], model: StructureNetwork
) -> Callable[[np.random.Generator], Losses]:
    without_labels = [piece for piece in pieces if piece.source == "unlabelled"]
    count = _UNLABELLED_A_STEP if without_labels else 0
    labelled = _drawing([p for p in pieces if p.source != "unlabelled"], _PASSAGES_A_STEP - count)
    unlabelled = _drawing(without_labels, count)
    teacher = cache(lambda: Teacher(model))  # made once the run has loaded its weights

    def batch_losses(random: np.random.Generator) -> Losses:
        taught = unlabelled(random)
        outputs, sums = _answers_and_losses(model, [*labelled(random), *taught], random)
        if taught:
            chances = teacher().chances(batch_of([passage.inputs() for passage in taught]))
            sums["teacher"] = disagreement(outputs, chances)
        return {name: total / (FRAMES * len(outputs["key"])) for name, total in sums.items()}

    return batch_losses


def _drawing(
    pieces: Sequence[LabelledPiece], count: int
) -> Callable[[np.random.Generator], list[Passage]]:
    if not pieces:
        return lambda _: []
    chances = _chances(pieces)
    return lambda random: [
        Passage.anywhere(varied(pieces[index], random), random)
        for index in random.choice(len(pieces), count, p=chances)
    ]


def _chances(pieces: Sequence[LabelledPiece]) -> Array:
    lengths = np.array([len(piece.notes.lead_in) + 20.0 for piece in pieces])
    totals = Counter[str]()
    for piece, length in zip(pieces, lengths, strict=True):
        totals[piece.corpus] += length
    weights = lengths * [
        totals[piece.corpus] ** -_EVENING
        * (_LEGACY_CHANCE if piece.phrase_style == "legacy" else 1)
        for piece in pieces
    ]
    sources = np.array([piece.source for piece in pieces])
    for source in set(sources):
        weights[sources == source] *= _SHARES[source] / weights[sources == source].sum()
    return weights / weights.sum()


def _answers_and_losses(
    model: StructureNetwork, passages: Sequence[Passage], random: np.random.Generator
) -> tuple[Tensors, Losses]:
    inputs, targets = [], []
    for passage in passages:
        shown, hidden = with_notes_hidden(passage, random)
        inputs.append(with_notation_withheld(shown | passage.measure_inputs(), random))
        targets.append(passage.targets() | hidden)
    trust = [_LEGACY_TRUST if p.piece.phrase_style == "legacy" else 1.0 for p in passages]
    outputs = answers(model, batch_of(inputs))
    truth = batch_of(targets, UNKNOWN)
    return outputs, label_losses(outputs, truth, torch.tensor(trust, device=DEVICE))
