"""An analysis's own files, by their extensions."""

import json
from collections.abc import Callable

from structure.report.dcml import as_tsv
from structure.report.romantext import as_romantext
from structure.report.text import as_data
from structure.report.webpage import as_html
from xunpu.score import Score
from xunpu.score.analysis import Analysis

EXPORTS: dict[str, Callable[[Score, Analysis], str]] = {
    ".html": as_html,
    ".json": lambda score, analysis: json.dumps(as_data(score, analysis), indent=1),
    ".rntxt": as_romantext,
    ".tsv": as_tsv,
}
