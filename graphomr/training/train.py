"""Prepare pages, train the symbol network and export it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from graphomr.training.crops import Pages, joined
from graphomr.training.losses import symbol_losses
from graphomr.training.network import Size, SymbolNetwork
from xunpu.files import read_table
from xunpu.formats.corpora import piano_scores
from xunpu.training.corpus import Report, load_prepared, prepare_each
from xunpu.training.loop import Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export

BATCH = 12
_SCANS_AN_EDITION = 60
# Archive -> synthetic pages drawn from it.
_PAGES = {
    "polish-scores": 150, "lieder": 110, "chopin-first-editions": 25, "mozart-sonatas": 25,
    "beethoven-sonatas": 35, "haydn-sonatas": 10, "scarlatti-sonatas": 10, "joplin": 20,
    "bach-chorales": 15, "scriabin": 20, "chopin-mazurkas": 10, "hummel-preludes": 5,
}  # fmt: skip


def prepare(data: Path, folder: Path, report: Report, fonts: Sequence[Path] = ()) -> None:
    _prepare_synthetic(data, folder, fonts, report)
    _prepare_scans(data, folder, report)


def _prepare_synthetic(data: Path, folder: Path, fonts: Sequence[Path], report: Report) -> None:
    from graphomr.training.synthetic.pages import engrave_page

    held_out = {row["work"] for row in read_table(data / "omr/dev/index.tsv")}
    rows = [
        row
        for row in piano_scores(data, folder.parent)
        if row["work"] not in held_out and row["use"] != "copyright" and int(row["notes"]) < 2500
    ]
    random = np.random.default_rng(0)
    jobs = []
    for archive, count in _PAGES.items():
        files = [row["file"] for row in rows if row["archive"].startswith(archive)]
        for seed, file in enumerate(np.resize(random.permutation(files), count) if files else []):
            jobs.append((f"{Path(file).name} {seed}", (Path(file), fonts, seed)))
    prepare_each(jobs, engrave_page, folder / "synthetic", report)


def _prepare_scans(data: Path, folder: Path, report: Report) -> None:
    """Label real pages with the network that is installed."""
    from graphomr.training.scanned.labelling import label_scan

    editions = defaultdict(list)
    for row in read_table(data / "omr/train/pages.tsv"):
        editions[row["work"].split("-")[0]].append(row)
    random = np.random.default_rng(0)
    jobs = []
    for rows in editions.values():
        # First pages come first: only they show titles and metres.
        order = sorted(rows, key=lambda row: random.random() - 0.4 * (row["pdf_page"] == "1"))
        for row in order[:_SCANS_AN_EDITION]:
            numbers = (int(row[name]) for name in ("pdf_page", "first", "last"))
            jobs.append(
                (
                    f"{row['work']} {row['pdf_page']}",
                    (data / f"omr/train/{row['work']}.pdf", *numbers),
                )
            )
    prepare_each(jobs, label_scan, folder / "scans", report)


def train(run: Run) -> None:
    size = Size()
    model = SymbolNetwork(size).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    synthetic = Pages(list(load_prepared(run.folder / "synthetic")), wear=1.0)

    sources = [synthetic]
    if scans := list(load_prepared(run.folder / "scans")):
        sources.append(Pages(scans, wear=0.45))

    def batch_losses(random: np.random.Generator) -> Losses:
        with torch.autocast("cpu", enabled=False):  # warping needs exact coordinates
            batch = joined([pages.batch(BATCH // len(sources), random) for pages in sources])
        return symbol_losses(model, batch, random)

    fit(model, batch_losses, run, Recipe(4e-3))
    example = {"ink": torch.rand(1, 1, 64, 64), "threshold": torch.tensor(0.0)}
    outputs = ("peaks", "strengths", "attributes", "masks")
    export(
        model,
        example,
        {"ink": [2, 3]},
        outputs,
        run.result / "symbols.onnx",
        {"size": asdict(size)},
    )
