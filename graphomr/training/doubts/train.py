"""Read real pages with the installed symbol network, and learn from where it errs."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from graphomr.decode.assemble import decode
from graphomr.evaluation.accuracy import heard_in, paired_measures
from graphomr.graph import SymbolGraph
from graphomr.graph.storage import graph_from
from graphomr.training.doubts.pages import read_page
from graphomr.training.scanned.alignment import Written, written_bars
from xunpu import Hints, read
from xunpu.files import read_table, write_outputs
from xunpu.training.corpus import Report, load_prepared, prepare_each
from xunpu.training.loop import Run

PAGES = 200
_Page = tuple[SymbolGraph, list[Written]]


def prepare(data: Path, folder: Path, report: Report) -> None:
    rows = read_table(data / "omr/train/pages.tsv")
    jobs = [
        (
            f"{row['work']} {row['pdf_page']}",
            (
                data / f"omr/train/{row['work']}.pdf",
                *(int(row[n]) for n in ("pdf_page", "first", "last")),
                seed,
            ),
        )
        for seed in np.random.default_rng(0).permutation(len(rows))[:PAGES].tolist()
        for row in [rows[seed]]
    ]
    prepare_each(jobs, read_page, folder / "graphs", report)


def _pages(folder: Path) -> Iterator[_Page]:
    scores: dict[str, list[Written]] = {}
    for page in load_prepared(folder / "graphs"):
        kern, first, last = page["source"].tolist()
        scores[kern] = scores.get(kern) or written_bars(read(kern))
        graph = graph_from(json.loads(page["graph"].tobytes()))
        yield graph, scores[kern][max(0, int(first) - 3) : int(last) + 2]


def train(run: Run) -> None:
    """A fit of a few weights, which takes no account of `run.minutes`."""
    write_outputs(
        {run.result / "doubts.json": json.dumps(_fit(_pages(run.folder)), indent=1).encode()}
    )


def _fit(pages: Iterator[_Page]) -> dict[str, object]:
    """Logistic regression, with no weight below 0, so that every reason given is a true one."""
    rows, is_wrong = [], []
    for graph, written in pages:
        decoded = decode(graph, Hints())
        found, truth = (
            list(map(heard_in, decoded.score.measures)),
            [heard_in(w.measure) for w in written],
        )
        for ours, theirs in paired_measures(found, truth):
            rows.append(decoded.symptoms[ours])
            is_wrong.append(float(found[ours] != truth[theirs]))
    symptoms, wanted = torch.tensor([[1.0, *row.values()] for row in rows]), torch.tensor(is_wrong)
    weights = torch.zeros(symptoms.shape[1], requires_grad=True)
    optimiser = torch.optim.Adam([weights], 0.03)
    for _ in range(1000):
        optimiser.zero_grad()
        torch.autograd.backward(F.binary_cross_entropy_with_logits(symptoms @ weights, wanted))
        optimiser.step()
        weights.data[1:].clamp_(min=0)
    bias, *rest = (round(weight, 3) for weight in weights.tolist())
    return {"bias": bias, "weights": dict(zip(rows[0], rest, strict=True))}
