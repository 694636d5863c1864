"""The MGSA study: do musicological priors in attention help to find Mozart's phrase ends?

Each run trains a narrow network from nothing on ten sonatas, chooses its threshold on four, and
is scored on four more. Finished runs are kept, so the study can be stopped and taken up again.
"""

import csv
import hashlib
import io
import json
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np
import torch

from structure.model.measure_features import HARMONY, RHYTHM, prints_of
from structure.model.vocabulary import PRIORS
from structure.phrases.boundaries import peaks
from structure.training.corpora import labelled_rows
from structure.training.losses import answers
from structure.training.network import Size, StructureNetwork
from structure.training.passages import Passage
from structure.training.pieces import LabelledPiece, load_pieces, prepare_pieces
from structure.training.train import batches_from
from xunpu.files import read_input, write_outputs
from xunpu.inference import Array
from xunpu.reporting.drawing import ACCENT, FAINT, FULL_WIDTH, LARGE, Drawing
from xunpu.reporting.figures import Table, f_measure, matches
from xunpu.training.corpus import Report, prepare_each
from xunpu.training.loop import Recipe, Run, fit

SEEDS = (42, 123, 2026, 3407, 8888)
FOLDS = 4
_NARROW = Size(12, 4, 32, 48, early=(1,), wide=(), late=(2,), closing=(1,))
_RECIPE = Recipe(0.01, weight_decay=0.1, seconds_between_checkpoints=np.inf)
_FULL, _CONTROL = "full MGSA", "matched pooling, no priors"
_DESIGNS: dict[str, Size | None] = {
    "novelty": None,
    "mean pooling, no priors": replace(_NARROW, priors=(), learns_pooling=False),
    _CONTROL: replace(_NARROW, priors=()),
    _FULL: _NARROW,
    **{
        f"without {out}": replace(_NARROW, priors=tuple(p for p in PRIORS if p != out))
        for out in PRIORS
    },
}
# The chart: a row for each design, with its name and then a bar in each of two panels.
_NAMES_END, _PANELS = 220, {"exact": 230, "within 1": 620}
_TITLE_Y, _TOP, _ROW, _MARGINS = 26, 44, 30, 70
_FULL_BAR, _BAR_HEIGHT, _TEXT_INDENT, _TEXT_Y = 360, 20, 6, 15
_SEED_WIDTH, _SEED_INSET = 2, 3
Result = dict[str, Any]


def run_study(data: Path, folder: Path, steps: int, report: Report) -> list[Table]:
    """Also writes runs.csv and study.svg in `folder`."""
    rows = [row for row in labelled_rows(data) if row["corpus"].startswith("mozart")]
    prepare_each([("mozart", rows)], prepare_pieces, folder / "pieces", report)
    files = [Path(row[kind]) for row in rows for kind in ("file", "labels")]
    fingerprint = hashlib.sha256(b"".join(map(read_input, files))).hexdigest()[:12]
    pieces = load_pieces(folder / "pieces")
    # The comparison that matters most comes first.
    jobs = [
        (fold, name, seed)
        for seed, fold, name in product(SEEDS[:2], range(FOLDS), (_CONTROL, _FULL))
    ]
    for name, size in _DESIGNS.items():
        jobs += [
            (0, name, seed) for seed in SEEDS[: None if size else 1] if (0, name, seed) not in jobs
        ]
    results = []
    for fold, name, seed in jobs:
        path = folder / f"{fingerprint} {steps} {fold} {name} {seed}.json"
        if not path.exists():
            report(f"fold {fold}, {name}, seed {seed}")
            by_work = _run(_split(pieces, fold), _DESIGNS[name], seed, steps)
            result = {
                "data": fingerprint,
                "steps": steps,
                "fold": fold,
                "design": name,
                "seed": seed,
            }
            write_outputs(
                {path: json.dumps(result | _scores(by_work) | {"works": by_work}).encode()}
            )
        results.append(json.loads(read_input(path)))
    write_outputs({folder / "runs.csv": _csv(results), folder / "study.svg": _chart(results)})
    return [_designs_table(results), _folds_table(results)]


def _split(pieces: list[LabelledPiece], fold: int) -> dict[str, list[LabelledPiece]]:
    """Every fourth sonata in Köchel order is for testing; fold 0 is the corpus's own split."""
    works = sorted({piece.work for piece in pieces})
    test, validation = (set(works[(start + fold) % FOLDS :: FOLDS][-4:]) for start in (0, 2))
    if not fold:
        test, validation = ({p.work for p in pieces if p.split == s} for s in ("test", "val"))
    split: dict[str, list[LabelledPiece]] = {"train": [], "val": [], "test": []}
    for piece in pieces:
        work = piece.work
        split["test" if work in test else "val" if work in validation else "train"].append(piece)
    return split


def _run(
    split: dict[str, list[LabelledPiece]], size: Size | None, seed: int, steps: int
) -> dict[str, list[int]]:
    """For each test sonata: exact hits, hits within one measure, boundaries found, and wanted."""
    model = None
    if size:
        torch.manual_seed(seed)
        model = StructureNetwork(size)
        with tempfile.TemporaryDirectory() as scratch:
            run = Run(Path(scratch), np.inf, lambda _: None, steps=steps, seed=seed)
            fit(model, batches_from(split["train"], model), run, _RECIPE)
    validation, test = ([(p, _chances(model, p)) for p in split[name]] for name in ("val", "test"))
    threshold = max(
        np.arange(0.05, 0.7, 0.025), key=lambda t: _scores(_counts(validation, t))["exact"]
    )
    return _counts(test, threshold)


def _chances(model: StructureNetwork | None, piece: LabelledPiece) -> Array:
    if model:
        inputs = {name: torch.tensor(x)[None] for name, x in Passage.whole(piece).inputs().items()}
        with torch.no_grad():
            return answers(model, inputs)["boundary"][0].softmax(1)[:, 1].numpy()
    # Foote's novelty: how unlike the two measures before a gap are to the two after it.
    prints = np.pad(
        np.hstack([*prints_of(piece.notes)[[HARMONY, RHYTHM]]]), ((1, 2), (0, 0)), "edge"
    )
    novelty = np.square(prints[:-3] + prints[1:-2] - prints[2:-1] - prints[3:]).sum(1)
    return novelty / novelty.max()


def _counts(forecasts: list[tuple[LabelledPiece, Array]], threshold: float) -> dict[str, list[int]]:
    totals: dict[str, Array] = {}
    for piece, chances in forecasts:
        ends = np.unique(piece.notes.measure_at(piece.tables["ends"][:, 0]))
        found, wanted = peaks(chances[:-1], threshold, 1), ends[ends < len(chances) - 1]
        counts = np.array(
            [matches(found, wanted, 0), matches(found, wanted, 1), len(found), len(wanted)]
        )
        totals[piece.work] = totals.get(piece.work, 0) + counts
    return {work: counts.tolist() for work, counts in totals.items()}


def _scores(by_work: dict[str, list[int]]) -> dict[str, float]:
    exact, near, found, wanted = np.sum(list(by_work.values()), 0).tolist()
    return {"exact": f_measure(exact, found, wanted), "within 1": f_measure(near, found, wanted)}


def _runs(results: list[Result], design: str, *folds: int) -> list[Result]:
    return [result for result in results if result["design"] == design and result["fold"] in folds]


def _designs_table(results: list[Result]) -> Table:
    def spread(values: list[float]) -> str:
        return f"{fmean(values):.3f}" + (f" ± {stdev(values):.3f}" if len(values) > 1 else "")

    rows = {
        design: {
            f"{name} F1": spread([run[name] for run in _runs(results, design, 0)])
            for name in ("exact", "within 1")
        }
        for design in _DESIGNS
    }
    return Table(f"Design (data {results[0]['data']})", rows)


def _folds_table(results: list[Result]) -> Table:
    """Exact F1 of full MGSA less its control, with a 95% bootstrap interval over test sonatas."""
    random = np.random.default_rng(0)
    rows: dict[str, dict[str, float | str]] = {}
    for label, folds in [*((str(fold), [fold]) for fold in range(FOLDS)), ("all", [*range(FOLDS)])]:
        counts = np.array(
            [
                [
                    np.mean([run["works"][work] for run in runs], 0)
                    for fold in folds
                    for runs in [_runs(results, design, fold)]
                    for work in sorted(runs[0]["works"])
                ]
                for design in (_FULL, _CONTROL)
            ]
        )  # (designs, works, counts)
        works = counts.shape[1]
        totals = counts[
            :, np.vstack([np.arange(works), random.integers(works, size=(2000, works))])
        ].sum(2)
        full, control = 2 * totals[..., 0] / (totals[..., 2] + totals[..., 3])
        low, high = np.percentile((full - control)[1:], [2.5, 97.5])
        rows[label] = {
            _FULL: float(full[0]),
            "control": float(control[0]),
            "difference": f"{full[0] - control[0]:+.3f} ({low:+.3f} to {high:+.3f})",
        }
    return Table("Fold", rows)


def _csv(results: list[Result]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(
        text, [name for name in results[0] if name != "works"], extrasaction="ignore"
    )
    writer.writeheader()
    writer.writerows(results)
    return text.getvalue().encode()


def _chart(results: list[Result]) -> bytes:
    drawing = Drawing(FULL_WIDTH, _MARGINS + _ROW * len(_DESIGNS))
    rows = {design: _TOP + _ROW * row for row, design in enumerate(_DESIGNS)}
    for design, y in rows.items():
        drawing.text(_NAMES_END, y + _TEXT_Y, design, anchor="end")
    for name, left in _PANELS.items():
        drawing.text(left, _TITLE_Y, f"F1, {name}: the mean, and each seed", LARGE)
        for design, y in rows.items():
            values = [run[name] for run in _runs(results, design, 0)]
            drawing.box(left, y, _FULL_BAR * fmean(values), _BAR_HEIGHT, FAINT)
            drawing.text(left + _TEXT_INDENT, y + _TEXT_Y, f"{fmean(values):.3f}")
            for value in values:
                x = left + _FULL_BAR * value - _SEED_WIDTH / 2
                drawing.box(x, y + _SEED_INSET, _SEED_WIDTH, _BAR_HEIGHT - 2 * _SEED_INSET, ACCENT)
    return drawing.svg().encode()
