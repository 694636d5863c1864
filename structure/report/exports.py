"""An analysis's own files, by their extensions."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from structure.model.evidence import Evidence
from structure.report.dcml import as_tsv
from structure.report.romantext import as_romantext
from structure.report.text import as_data
from structure.report.webpage import as_html
from xunpu.score import Score
from xunpu.score.analysis import Analysis
from xunpu.score.annotate import annotate
from xunpu.writing import render

_LABELS: dict[str, Callable[[Score, Analysis], str]] = {
    ".json": lambda score, analysis: json.dumps(as_data(score, analysis), indent=1),
    ".rntxt": as_romantext,
    ".tsv": as_tsv,
}
ANALYSIS_SUFFIXES = (".musicxml", ".xml", ".mxl", ".svg", ".pdf", ".png", ".html", *_LABELS)


def analysis_files(
    score: Score,
    analysis: Analysis,
    evidence: Evidence,
    paths: Sequence[Path],
    notify: Callable[[str], None] | None = None,
) -> dict[Path, bytes]:
    """A name that is neither a report's nor the labels' gets the annotated score."""
    exports = _LABELS | {".html": partial(as_html, evidence=evidence)}
    contents = {
        path: export(score, analysis).encode()
        for path in paths
        if (export := exports.get(path.suffix.lower()))
    }
    if scores := [path for path in paths if path not in contents]:
        contents |= render(annotate(score, analysis, legend=True), scores, notify=notify)
    return contents
