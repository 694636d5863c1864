"""The routes that give a piece as a file."""

from contextlib import nullcontext
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response

from cli.studio.downloads import attachment
from cli.studio.guard import RowId
from cli.studio.pieces.views.notation import engraver
from cli.studio.pieces.workbench import Workbench
from structure.model.evidence import gather_evidence
from structure.report.webpage import as_html
from xunpu import Score, annotate
from xunpu.writing import render

_LONGEST_TITLE = 80  # in a file's name
_Format = Literal["musicxml", "pdf", "mid", "wav", "ogg"]
_MEDIA_TYPES = {
    "musicxml": "application/vnd.recordare.musicxml+xml",
    "pdf": "application/pdf",
    "mid": "audio/midi",
    "wav": "audio/wav",
    "ogg": "audio/ogg",
}


def export_routes(bench: Workbench) -> APIRouter:
    routes = APIRouter(prefix="/pieces/{piece}/export")

    @routes.get("/report")
    def report(piece: RowId) -> Response:
        found = bench.open(piece)
        evidence = gather_evidence(found.score)
        with engraver:
            page = as_html(found.score, found.analysis(), evidence)
        return attachment(_file_name(found.title, "html", "analysis"), page, "text/html")

    @routes.get("/annotated/{suffix}")
    def annotated(piece: RowId, suffix: _Format) -> Response:
        found = bench.open(piece)
        handout = annotate(found.score, found.analysis(), legend=True)
        return score_file(handout, found.title, suffix, "analysis")

    @routes.get("/{suffix}")
    def plain(piece: RowId, suffix: _Format) -> Response:
        found = bench.open(piece)
        return score_file(found.score, found.title, suffix)

    return routes


def score_file(score: Score, title: str, suffix: _Format, remark: str = "") -> Response:
    # Sound takes long to make, and the page could draw nothing meanwhile.
    with engraver if suffix == "pdf" else nullcontext():
        (content,) = render(score, [Path(f"piece.{suffix}")]).values()
    return attachment(_file_name(title, suffix, remark), content, _MEDIA_TYPES[suffix])


def _file_name(title: str, suffix: str, remark: str) -> str:
    title = title[:_LONGEST_TITLE]
    return f"{title} ({remark}).{suffix}" if remark else f"{title}.{suffix}"
