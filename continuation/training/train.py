"""Prepare the corpus, train the harmoniser, the planner and the note model, and export them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from continuation.encoding import note_rows, plan_rows
from continuation.encoding.hints import HeadInputs
from continuation.encoding.plan import FIELDS
from continuation.training.batch import Batch
from continuation.training.corpora import training_files
from continuation.training.corpus import EncodedPiece, load_pieces
from continuation.training.harmoniser import HarmoniserSettings, train_harmoniser
from continuation.training.network import Model
from continuation.training.note_batches import Excerpts
from continuation.training.pieces import prepare_pieces
from continuation.training.plan_batches import Stretches
from xunpu.errors import OptionError
from xunpu.training.corpus import Report, prepare_each
from xunpu.training.loop import DEVICE, HAS_BFLOAT16, Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export
from xunpu.training.transformer import Size

_FILES_A_JOB = 25
_LOADERS = 12  # processes that feed a GPU; on a CPU, training needs the cores itself


@dataclass(frozen=True)
class Settings:
    width: int
    layers: int
    heads: int
    context: int
    batch: int  # sequences to a step
    steps: int
    validation: int  # sequences
    dropout: int = 10  # per cent


DEFAULTS: dict[str, Settings | HarmoniserSettings] = {
    "harmoniser": HarmoniserSettings(),
    "planner": Settings(192, 4, 4, context=96, batch=24, steps=3200, validation=300, dropout=25),
    "notes": Settings(320, 6, 5, context=512, batch=16, steps=14000, validation=240),
}
_RECIPE = Recipe(
    learning_rate=2.2e-3,
    weight_decay=0.2,
    edge_decay=0.1,
    decay_share=0.7,
    averaged_steps=200,
    seconds_between_checkpoints=600,
)
_CPU_STEPS = 2304  # for each core in one pass; more spill out of its cache
_CACHED_WEIGHTS = 4_000_000  # a trunk with more runs much faster in 8 bits


def prepare(data: Path, folder: Path, report: Report) -> None:
    rows = training_files(data, folder.parent)
    batches = [rows[first : first + _FILES_A_JOB] for first in range(0, len(rows), _FILES_A_JOB)]
    jobs = [(" ".join(Path(row["file"]).name for row in batch), batch) for batch in batches]
    prepare_each(jobs, prepare_pieces, folder / "pieces", report)


def train(run: Run) -> None:
    """Each network in turn, for the run's minutes or until its steps are done."""
    known = {f"{name}.{setting.name}" for name, own in DEFAULTS.items() for setting in fields(own)}
    if unknown := run.settings.keys() - known:
        raise OptionError(
            f"there is no setting {min(unknown)}; there are {' '.join(sorted(known))}"
        )
    pieces = load_pieces(run.folder / "pieces")
    for name, usual in DEFAULTS.items():
        own = {key.split(".")[1]: n for key, n in run.settings.items() if key.startswith(name)}
        settings = type(usual)(**asdict(usual) | own)
        own_run = replace(run, part=name, steps=settings.steps)
        if isinstance(settings, HarmoniserSettings):
            train_harmoniser(pieces, settings, own_run)
        else:
            _train(name, pieces, settings, own_run)


def untrained(name: str, size: Size, dropout: float = 0.0) -> Model:
    hints: dict[str, HeadInputs] = {}
    if name == "notes":
        rows, chosen = np.zeros((2, len(note_rows.COLUMNS)), int), np.zeros((2, 3), int)
        hints = {choice: note_rows.hints_for(choice, rows, chosen) for choice in note_rows.CHOICES}
        return Model(list(note_rows.SHOWN.values()), hints, size, dropout)
    settings = np.zeros((2, len(plan_rows.SETTING) + len(plan_rows.LAGS)), int)
    bars = plan_rows.PlanRows(np.zeros((3, len(FIELDS)), int), np.array([1, 2]), settings)
    hints = {kind: bars.hints(field) for field, kind in enumerate(FIELDS)}
    return Model(plan_rows.SHOWN, hints, size, dropout)


def _train(name: str, pieces: list[EncodedPiece], settings: Settings, run: Run) -> None:
    size = Size(settings.width, settings.layers, settings.heads, settings.context)
    model, source = untrained(name, size, settings.dropout / 100), _SOURCES[name]
    training = source([piece for piece in pieces if not piece.is_held_out], size.context)
    validation = source([piece for piece in pieces if piece.is_held_out], size.context)
    run.report(f"{name}: {sum(weights.numel() for weights in model.parameters())} parameters")
    at_once = _sequences_at_once(settings)
    random = np.random.default_rng(0)
    held_out = [
        validation.plain(at_once, random) for _ in range(-(-settings.validation // at_once))
    ]
    batches: Iterator[Batch] | None = None

    def batch_losses(random: np.random.Generator) -> Losses:
        nonlocal batches
        if batches is None:
            workers = _LOADERS * (DEVICE.type == "cuda")
            batches = iter(
                DataLoader(_Endless(training, at_once, random), None, num_workers=workers)
            )
        return next(batches).losses(model)

    fit(
        model,
        batch_losses,
        run,
        replace(_RECIPE, batches_a_step=settings.batch // at_once),
        validate=lambda: _validate(model, held_out),
        on_better=lambda: export_model(model, run.result),
    )
    export_model(model, run.result)


def _sequences_at_once(settings: Settings) -> int:
    """As many as the processor takes well, and a whole share of the batch."""
    if DEVICE.type == "cuda":
        return settings.batch
    most = max(_CPU_STEPS * torch.get_num_threads() // settings.context, 1)
    return max(count for count in range(1, most + 1) if settings.batch % count == 0)


_SOURCES: dict[str, type[Stretches] | type[Excerpts]] = {"planner": Stretches, "notes": Excerpts}


class _Endless(IterableDataset[Batch]):
    def __init__(
        self, source: Stretches | Excerpts, size: int, random: np.random.Generator
    ) -> None:
        self._source, self._size, self._random = source, size, random

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        random = self._random.spawn(_LOADERS)[worker.id if worker else 0]
        while True:
            yield self._source.batch(self._size, random)


def _validate(model: Model, batches: list[Batch]) -> dict[str, float]:
    nats: dict[str, float] = defaultdict(float)
    count = sum(batch.count for batch in batches)
    with torch.autocast(DEVICE.type, torch.bfloat16, enabled=HAS_BFLOAT16):
        for batch in batches:
            for head, loss in batch.losses(model).items():
                nats[f"val_{head}"] += loss.item() * batch.count / count
    return nats | {"val": sum(nats.values())}


def export_model(model: Model, folder: Path) -> None:
    size, trunk = model.size, model.cpu().trunk
    folder.mkdir(parents=True, exist_ok=True)
    heads, depth = size.heads, size.width // size.heads
    # Two sequences, of three new steps after five shared ones and four of their own.
    shapes = {
        "shared_keys": ((heads, depth, 5), [2]),
        "shared_values": ((heads, 5, depth), [1]),
        "keys": ((2, heads, depth, 4), [0, 3]),
        "values": ((2, heads, 4, depth), [0, 2]),
    }
    example = {
        "x": torch.zeros(2, 3, size.width),
        "places": torch.zeros(3),
        "mask": torch.zeros(3, 12),
    }
    free_axes = {"x": [0, 1], "places": [0], "mask": [0, 1]}
    outputs = ["states"]
    for layer in range(size.layers):
        outputs += [f"new_keys{layer}", f"new_values{layer}"]
        for name, (shape, axes) in shapes.items():
            example[f"{name}{layer}"], free_axes[f"{name}{layer}"] = torch.zeros(shape), axes
    is_large = sum(weights.numel() for weights in trunk.parameters()) > _CACHED_WEIGHTS
    metadata = {"size": asdict(size)}
    export(trunk, example, free_axes, outputs, folder / "trunk.onnx", metadata, in_8_bits=is_large)
    rows = {"rows": torch.zeros(2, len(model.columns.offsets), dtype=torch.long)}
    export(model.columns, rows, {"rows": [0]}, ["x"], folder / "columns.onnx", {})
    for name, hints in model.hints.items():
        example = {"state": torch.zeros(2, size.width)}
        example |= {key: torch.from_numpy(values) for key, values in hints.inputs().items()}
        path, axes_of = folder / f"{name}.onnx", dict.fromkeys(example, (0,))
        export(model.get_submodule(name), example, axes_of, ["logits"], path, {})
