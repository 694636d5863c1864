"""The routes that give a piece as a file."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response

from cli.studio.downloads import attachment
from cli.studio.guard import RowId
from cli.studio.pieces.views.notation import engraver
from cli.studio.pieces.workbench import Workbench
from structure.report.exports import EXPORTS
from xunpu import Score, annotate
from xunpu.formats.writing import render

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
        with engraver:
            page = EXPORTS[".html"](found.score, found.analysis())
        return attachment(f"{found.title[:_LONGEST_TITLE]} (analysis).html", page, "text/html")

    @routes.get("/annotated/{suffix}")
    def annotated(piece: RowId, suffix: _Format) -> Response:
        found = bench.open(piece)
        name = f"{found.title[:_LONGEST_TITLE]} (analysis)"
        return _file(annotate(found.score, found.analysis()), name, suffix)

    @routes.get("/{suffix}")
    def plain(piece: RowId, suffix: _Format) -> Response:
        found = bench.open(piece)
        return _file(found.score, found.title[:_LONGEST_TITLE], suffix)

    return routes


def _file(score: Score, name: str, suffix: _Format) -> Response:
    with engraver:
        (content,) = render(score, [Path(f"piece.{suffix}")]).values()
    return attachment(f"{name}.{suffix}", content, _MEDIA_TYPES[suffix])
