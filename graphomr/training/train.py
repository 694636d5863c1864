"""Prepare pages, train the symbol network and export it."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from graphomr.detect.network import IN_8_BITS
from graphomr.training.crops import Batch, Pages, joined
from graphomr.training.losses import symbol_losses
from graphomr.training.network import Size, SymbolNetwork
from graphomr.training.quantising import quantise
from xunpu.training.corpus import Report, prepare_each, prepared_files
from xunpu.training.loop import Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export

STEPS = 60_000  # about ten hours of one core
_SYNTHETIC_A_STEP, _SCANNED_A_STEP = 5, 3  # crops
_WEAR_OF_SCANS = 0.5
_RECIPE = Recipe(2.5e-3, decay_share=0.65, averaged_steps=800, seconds_between_checkpoints=900)
_VALIDATION_BATCHES, _VALIDATION_CROPS = 25, 8
_HELD_OUT_FILES = 25  # one in so many of those that are engraved


def prepare(data: Path, folder: Path, report: Report, fonts: Sequence[Path] = ()) -> None:
    """Real pages are labelled with the help of the network that is installed."""
    from graphomr.training.scanned.editions import scans_in
    from graphomr.training.scanned.labelling import label_scan
    from graphomr.training.sources import pages_wanted
    from graphomr.training.synthetic.fonts import Fonts
    from graphomr.training.synthetic.pages import engrave_pages

    faces, wanted = Fonts.among(fonts), pages_wanted(data, folder.parent)
    jobs = [(f"{path.parent.name}/{path.name}", (path, n, faces)) for path, n in wanted.items()]
    prepare_each(jobs, engrave_pages, folder / "synthetic", report)
    scans = scans_in(data)
    for name, is_held_out in ("scans", False), ("validation", True):
        own = [(str(scan), scan) for scan in scans if scan.is_for_validation == is_held_out]
        prepare_each(own, label_scan, folder / name, report)


def train(run: Run) -> None:
    size = Size()
    model = SymbolNetwork(size).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    engraved, scans, held_out_scans = (
        prepared_files(run.folder / name) for name in ("synthetic", "scans", "validation")
    )
    held_out = engraved[::_HELD_OUT_FILES]
    sources = {Pages([f for f in engraved if f not in held_out], wear=1.0): _SYNTHETIC_A_STEP}
    if scans:
        sources[Pages(scans, _WEAR_OF_SCANS)] = _SCANNED_A_STEP
    checks = {"engraved": _fixed_batches(held_out, 1.0), "scans": _fixed_batches(held_out_scans, 0)}

    def batch_losses(random: np.random.Generator) -> Losses:
        with torch.autocast("cpu", enabled=False):  # warping needs exact coordinates
            batch = joined([pages.batch(count, random) for pages, count in sources.items()])
        return symbol_losses(model, batch, random)

    def validate() -> dict[str, float]:
        figures = {f"val_{name}": _mean_loss(model, own) for name, own in checks.items() if own}
        return figures | {"val": float(np.mean(list(figures.values())))}

    def save() -> None:
        example = {"ink": torch.rand(1, 1, 64, 64), "threshold": torch.tensor(0.0)}
        path, outputs = run.result / "symbols.onnx", SymbolNetwork.OUTPUTS
        export(model.cpu(), example, {"ink": [2, 3]}, outputs, path, {"size": asdict(size)})

    fit(model, batch_losses, replace(run, steps=run.steps or STEPS), _RECIPE, validate, save)
    save()
    crops = (ink.cpu().numpy() for batch in chain(*checks.values()) for ink in batch.ink)
    quantise(run.result / "symbols.onnx", run.result / IN_8_BITS, crops)


def _fixed_batches(files: Sequence[Path], wear: float) -> list[Batch]:
    if not files:
        return []
    torch.manual_seed(0)
    pages, random = Pages(files, wear), np.random.default_rng(0)
    count = min(_VALIDATION_BATCHES, len(files))
    return [pages.batch(_VALIDATION_CROPS, random) for _ in range(count)]


def _mean_loss(model: SymbolNetwork, batches: Sequence[Batch]) -> float:
    random = np.random.default_rng(0)
    totals = [sum(map(float, symbol_losses(model, batch, random).values())) for batch in batches]
    return float(np.mean(totals))
