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
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np
import torch

from structure.model.vocabulary import PRIORS
from structure.phrases.boundaries import peaks
from structure.training.network import Size, StructureNetwork
from structure.training.pieces import prepare_piece
from structure.training.train import passage, train_on
from xunpu.files import read_input, read_table, write_outputs
from xunpu.inference import Array
from xunpu.reporting.drawing import ACCENT, FAINT, Drawing
from xunpu.reporting.figures import Table, f_measure, matches
from xunpu.training.corpus import Arrays, Report, load_prepared, prepare_each
from xunpu.training.loop import DEVICE, Run

SEEDS = (42, 123, 2026, 3407, 8888)
FOLDS = 4
_NARROW = Size(pitched=12, plain=32, measure=48, frame_blocks=((1,), (), (2,)))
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
Result = dict[str, Any]


def run_study(data: Path, folder: Path, steps: int, report: Report) -> list[Table]:
    """Also writes runs.csv and study.svg in `folder`."""
    source = data / "structure"
    rows = [row for row in read_table(source / "pieces.tsv") if row["corpus"].startswith("mozart")]
    prepare_each(
        [(row["piece"], (source, row, [])) for row in rows],
        prepare_piece,
        folder / "pieces",
        report,
    )
    files = [
        source / f"{kind}/{row['corpus']}/{row['piece']}.{suffix}"
        for row in rows
        for kind, suffix in (("scores", "mxl"), ("labels", "tsv"))
    ]
    fingerprint = hashlib.sha256(b"".join(map(read_input, files))).hexdigest()[:12]
    pieces = list(load_prepared(folder / "pieces"))
    jobs = [
        (0, name, seed)
        for name, size in _DESIGNS.items()
        for seed in (SEEDS if size else SEEDS[:1])
    ]
    jobs += [
        (fold, name, seed)
        for fold in range(1, FOLDS)
        for name in (_CONTROL, _FULL)
        for seed in SEEDS[:2]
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


def _split(pieces: list[Arrays], fold: int) -> dict[str, list[Arrays]]:
    """Every fourth sonata in Köchel order is for testing; fold 0 is the corpus's own split."""
    works = sorted({str(piece["work"]) for piece in pieces})
    test, validation = (set(works[(start + fold) % FOLDS :: FOLDS][-4:]) for start in (0, 2))
    if not fold:
        test, validation = (
            {str(p["work"]) for p in pieces if p["split"] == s} for s in ("test", "val")
        )
    split: dict[str, list[Arrays]] = {"train": [], "val": [], "test": []}
    for piece in pieces:
        work = str(piece["work"])
        split["test" if work in test else "val" if work in validation else "train"].append(piece)
    return split


def _run(
    split: dict[str, list[Arrays]], size: Size | None, seed: int, steps: int
) -> dict[str, list[int]]:
    """For each test sonata: exact hits, hits within one measure, boundaries found, and wanted."""
    model = None
    if size:
        torch.manual_seed(seed)
        model = StructureNetwork(size)
        with tempfile.TemporaryDirectory() as scratch:
            train_on(
                model,
                split["train"],
                [],
                Run(Path(scratch), np.inf, lambda _: None, steps=steps, seed=seed),
                learning_rate=0.012,
            )
    validation, test = ([(p, _chances(model, p)) for p in split[name]] for name in ("val", "test"))
    threshold = max(
        np.arange(0.05, 0.7, 0.025), key=lambda t: _scores(_counts(validation, t))["exact"]
    )
    return _counts(test, threshold)


def _chances(model: StructureNetwork | None, piece: Arrays) -> Array:
    if model:
        with torch.no_grad():
            inputs, _ = passage(piece, 0, len(piece["measure"]))
            return (
                model.to(DEVICE)(**inputs)[model.OUTPUTS.index("boundary")]
                .softmax(1)[:, 1]
                .cpu()
                .numpy()
            )
    # Foote's novelty: how unlike the two measures before a gap are to the two after it.
    prints = np.pad(
        np.hstack([piece["prints"][1], piece["prints"][3]]).astype(float), ((1, 2), (0, 0)), "edge"
    )
    novelty = np.square(prints[:-3] + prints[1:-2] - prints[2:-1] - prints[3:]).sum(1)
    return novelty / novelty.max()


def _counts(forecasts: list[tuple[Arrays, Array]], threshold: float) -> dict[str, list[int]]:
    totals: dict[str, Array] = {}
    for piece, chances in forecasts:
        found, wanted = peaks(chances[:-1], threshold, 1), np.flatnonzero(piece["boundary"][:-1])
        counts = np.array(
            [matches(found, wanted, 0), matches(found, wanted, 1), len(found), len(wanted)]
        )
        totals[str(piece["work"])] = totals.get(str(piece["work"]), 0) + counts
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
    drawing = Drawing(1000, 70 + 30 * len(_DESIGNS))
    for left, name in (230, "exact"), (620, "within 1"):
        drawing.text(left, 26, f"F1, {name}: the mean, and each seed", 17)
        for row, design in enumerate(_DESIGNS):
            values, y = [run[name] for run in _runs(results, design, 0)], 44 + 30 * row
            drawing.text(220, y + 15, design, anchor="end")
            drawing.box(left, y, 360 * fmean(values), 20, FAINT)
            drawing.text(left + 6, y + 15, f"{fmean(values):.3f}")
            for value in values:
                drawing.box(left + 360 * value - 1, y + 3, 2, 14, ACCENT)
    return drawing.svg().encode()
