"""Prepare the corpus, train the continuation network and export it."""

from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from continuation.encoding.events import BARLINE, Step
from continuation.encoding.note_rows import CHOICES, COLUMN, ROW_SIZES, Stream
from continuation.encoding.passage import shift_to_home
from continuation.encoding.plan import STYLE_SIZE, Plan, style_of, with_texture_of
from continuation.training.network import ContinuationNetwork, Size
from continuation.training.pieces import prepare_pieces, training_files
from xunpu.inference import Array
from xunpu.training.corpus import Arrays, Report, load_prepared, prepare_each
from xunpu.training.loop import DEVICE, Losses, Run, fit
from xunpu.training.onnx_file import export

BATCH = 10
_FILES_A_JOB = 25
# Parts of the plan, and how often each goes unsaid, so that the model can do without.
_UNSAID = {
    ("bars_left", "goal"): 0.15, ("upper_attacks", "lower_attacks"): 0.5, ("thickness",): 0.5,
    ("top", "bottom"): 0.5, ("intensity",): 0.3, ("tempo",): 0.3, ("mood",): 0.2, ("texture",): 0.1,
}  # fmt: skip


def prepare(data: Path, folder: Path, report: Report) -> None:
    rows = training_files(data, folder.parent)
    batches = [rows[first : first + _FILES_A_JOB] for first in range(0, len(rows), _FILES_A_JOB)]
    jobs = [(" ".join(Path(row["file"]).name for row in batch), batch) for batch in batches]
    prepare_each(jobs, prepare_pieces, folder / "pieces", report)


class Corpus:
    def __init__(self, pieces: list[Arrays], context: int) -> None:
        self._pieces, self._context = pieces, context
        chances = np.array([piece["weight"] * len(piece["steps"]) ** 0.85 for piece in pieces])
        self._chances = chances / chances.sum()

    def batch(self, size: int, random: np.random.Generator) -> tuple[Array, Array, Array]:
        """Rows (size, context, columns), what was chosen after each (-1: nothing), and styles."""
        rows, chosen, styles = zip(*(self._excerpt(random) for _ in range(size)), strict=True)
        return np.stack(rows), np.stack(chosen), np.stack(styles)

    def _excerpt(self, random: np.random.Generator) -> tuple[Array, Array, Array]:
        piece = self._pieces[random.choice(len(self._pieces), p=self._chances)]
        edges = np.concatenate([[0], np.cumsum(piece["counts"], dtype=int)])
        latest = max(edges[-1] - self._context, 0)
        first = int(np.searchsorted(edges, np.clip(random.uniform(-150, latest + 150), 0, latest)))
        plans = piece["plans"][first : first + self._context].tolist()
        shift = shift_to_home(Plan(*plans[random.integers(min(len(plans), 16))]).key)
        unsaid = {
            name: 0 for names, share in _UNSAID.items() if random.random() < share for name in names
        }
        unsaid_from = random.integers(2) * random.integers(12)  # a reference is always described
        stream, rows = Stream(), []
        chosen: list[tuple[int, ...]] = []
        for bar, values in enumerate(plans, first):
            notes = [
                Step(position, line, min(max(pitch + shift, 1), 126), duration, touch)
                for position, line, pitch, duration, touch in piece["steps"][
                    edges[bar] : edges[bar + 1]
                ].tolist()
            ]
            plan = with_texture_of(Plan(*values).transposed(shift), notes)
            plan = replace(plan, **unsaid) if bar - first >= unsaid_from else plan
            stream.open_bar(
                plan, int(piece["downbeats"][bar] - piece["downbeats"][max(bar - 1, 0)])
            )
            for step in notes:
                rows.append(stream.row())
                around = stream.surroundings(step.position, step.line)
                chosen.append((plan.chord, plan.second_chord, *step[:2], *around, *step[2:]))
                stream.add(step)
            rows.append(stream.row())
            chosen.append((plan.chord, plan.second_chord, BARLINE, *[-1] * 6))
            if len(rows) >= self._context:
                break
        style = style_of(piece["steps"][: edges[min(first + 6, len(edges) - 1)]]) * (
            random.random() < 0.8
        )
        padding = ((0, max(0, self._context - len(rows))), (0, 0))
        return (
            np.pad(rows[: self._context], padding),
            np.pad(chosen[: self._context], padding, constant_values=-1),
            style,
        )


def _losses(model: ContinuationNetwork, batch: tuple[Array, Array, Array]) -> Losses:
    """Nats a step, for each choice."""
    rows, chosen, style = (torch.tensor(array, device=DEVICE) for array in batch)
    is_real = chosen[..., 0] >= 0
    states, rows, chosen = model.trunk.whole(rows, style)[is_real], rows[is_real], chosen[is_real]
    logits = model.speller(states, rows, chosen.clamp(min=0))
    chosen = chosen.clone()
    chosen[rows[:, COLUMN["position"]] != BARLINE, :2] = -1  # chords are chosen at barlines
    return {
        name: F.cross_entropy(
            guess, chosen[:, CHOICES.index(name)], ignore_index=-1, reduction="sum"
        )
        / len(rows)
        for name, guess in zip(model.speller.OUTPUTS, logits, strict=True)
    }


def _pieces(folder: Path) -> list[Arrays]:
    pieces: dict[tuple[int, str], Arrays] = defaultdict(dict)
    for index, arrays in enumerate(load_prepared(folder)):
        for path, values in arrays.items():
            piece, name = path.split("/")
            pieces[index, piece][name] = values
    return list(pieces.values())


def train(run: Run, folder: Path) -> None:
    size = Size()
    model, pieces = ContinuationNetwork(size), _pieces(run.folder / "pieces")
    training, validation = (
        Corpus([p for p in pieces if p["split"] == s], size.context) for s in ("train", "val")
    )
    notes = sum(len(piece["steps"]) for piece in pieces if piece["split"] == "train")
    run.report(f"{notes} training notes, {sum(p.numel() for p in model.parameters())} parameters")
    held_out = validation.batch(40, np.random.default_rng(0))
    fit(
        model,
        lambda random: _losses(model, training.batch(BATCH, random)),
        run,
        learning_rate=3e-3,
        weight_decay=0.03,
        validate=lambda: {"val": sum(loss.item() for loss in _losses(model, held_out).values())},
    )
    _export(model, size, folder)


def _export(model: ContinuationNetwork, size: Size, folder: Path) -> None:
    cache = {
        f"{kind}{layer}": torch.zeros(2, size.heads, 5, size.width // size.heads)
        for layer in range(size.layers)
        for kind in ("keys", "values")
    }
    rows = torch.zeros(2, 3, len(ROW_SIZES), dtype=torch.long)
    example = {
        "rows": rows,
        "style": torch.zeros(2, STYLE_SIZE),
        "places": torch.zeros(3),
        "mask": torch.zeros(3, 8),
    }
    free_axes = {"rows": [0, 1], "style": [0], "places": [0], "mask": [0, 1]}
    free_axes |= {name: [0, 2] for name in cache}
    outputs = ["state", *(f"new_{name}" for name in cache)]
    export(
        model.trunk,
        example | cache,
        free_axes,
        outputs,
        folder / "trunk.onnx",
        {"size": asdict(size)},
    )
    example = {
        "state": torch.zeros(2, size.width),
        "row": rows[:, 0],
        "chosen": torch.zeros(2, len(CHOICES), dtype=torch.long),
    }
    export(
        model.speller,
        example,
        dict.fromkeys(example, (0,)),
        model.speller.OUTPUTS,
        folder / "speller.onnx",
        {},
    )
