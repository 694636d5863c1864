"""An analysis's own files, by their extensions."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from structure.report.dcml import as_tsv
from structure.report.romantext import as_romantext
from structure.report.text import as_data
from structure.report.webpage import as_html
from xunpu.score import Score
from xunpu.score.analysis import Analysis
from xunpu.score.annotate import annotate
from xunpu.writing import render

EXPORTS: dict[str, Callable[[Score, Analysis], str]] = {
    ".html": as_html,
    ".json": lambda score, analysis: json.dumps(as_data(score, analysis), indent=1),
    ".rntxt": as_romantext,
    ".tsv": as_tsv,
}
ANALYSIS_SUFFIXES = (".musicxml", ".xml", ".mxl", ".svg", ".pdf", ".png", *EXPORTS)


def analysis_files(
    score: Score,
    analysis: Analysis,
    paths: Sequence[Path],
    notify: Callable[[str], None] | None = None,
) -> dict[Path, bytes]:
    """A name that is not among `EXPORTS` gets the annotated score."""
    contents = {
        path: export(score, analysis).encode()
        for path in paths
        if (export := EXPORTS.get(path.suffix.lower()))
    }
    if scores := [path for path in paths if path not in contents]:
        contents |= render(annotate(score, analysis, legend=True), scores, notify=notify)
    return contents
