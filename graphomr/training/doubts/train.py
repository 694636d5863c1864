"""Read real pages with the installed symbol network, and learn from where it errs."""

import json
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from graphomr.decode.assemble import decode
from graphomr.evaluation.accuracy import SoundingNote, heard_in, paired_measures
from graphomr.graph import SymbolGraph
from graphomr.graph.storage import graph_from
from graphomr.training.doubts.pages import read_page
from graphomr.training.scanned.editions import scans_in
from xunpu import Hints
from xunpu.files import write_outputs
from xunpu.training.corpus import Report, load_prepared, prepare_each
from xunpu.training.loop import Run

_PAGES = 200  # all those of the validation editions, and others by lot
_Page = tuple[SymbolGraph, list[set[SoundingNote]]]


def prepare(data: Path, folder: Path, report: Report) -> None:
    scans, random = scans_in(data), np.random.default_rng(0)
    scans.sort(key=lambda scan: random.random() - scan.is_for_validation)
    jobs = [(str(scan), (scan, seed)) for seed, scan in enumerate(scans[:_PAGES])]
    prepare_each(jobs, read_page, folder / "graphs", report)


def transcribed_pages(folder: Path) -> Iterator[_Page]:
    for page in load_prepared(folder / "graphs"):
        truth = [
            {
                SoundingNote(midi, onset and Fraction(onset), Fraction(length))
                for midi, onset, length in bar
            }
            for bar in json.loads(str(page["truth"]))
        ]
        yield graph_from(json.loads(page["graph"].tobytes())), truth


def train(run: Run) -> None:
    """A fit of a few weights, which takes no account of `run.minutes`."""
    write_outputs(
        {
            run.result / "doubts.json": json.dumps(
                _fit(transcribed_pages(run.folder)), indent=1
            ).encode()
        }
    )


def _fit(pages: Iterator[_Page]) -> dict[str, object]:
    """Logistic regression, with no weight below 0, so that every reason given is a true one."""
    rows, is_wrong = [], []
    for graph, truth in pages:
        decoded = decode(graph, Hints())
        found = list(map(heard_in, decoded.score.measures))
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
