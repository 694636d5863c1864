"""The routes for a piece: seeing, changing, hearing, continuing and exporting it."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Body, Response

from cli.studio.database import Json
from cli.studio.guard import Id
from cli.studio.pieces.composing import Brief, compose
from cli.studio.pieces.edits import Edit
from cli.studio.pieces.edits.accepting import Accept
from cli.studio.pieces.playback import Playback, passage
from cli.studio.pieces.views.analysis import analysis_view
from cli.studio.pieces.views.notation import doubt_view, engraver, stretch_view
from cli.studio.pieces.views.piece import piece_view
from cli.studio.pieces.views.takes import take_view
from cli.studio.pieces.workbench import Workbench
from cli.studio.trash import Trash
from structure.report.exports import EXPORTS
from xunpu import annotate
from xunpu.formats.writing import render

_Change = Annotated[Edit | Accept, Body(embed=True, discriminator="kind")]
_Revision = Annotated[int, Body(embed=True)]
_Export = Literal["musicxml", "pdf", "mid", "wav", "ogg", "html"]
_MEDIA = {
    "musicxml": "application/vnd.recordare.musicxml+xml",
    "pdf": "application/pdf",
    "mid": "audio/midi",
    "wav": "audio/wav",
    "ogg": "audio/ogg",
    "html": "text/html",
}


def piece_routes(bench: Workbench, trash: Trash) -> APIRouter:
    routes = APIRouter(prefix="/pieces")

    @routes.get("")
    def pieces() -> list[Json]:
        return bench.store.pieces()

    @routes.get("/{piece}")
    def show(piece: Id) -> Json:
        return piece_view(bench.open(piece))

    @routes.delete("/{piece}")
    def delete(piece: Id) -> str:
        return trash.delete("piece", piece)

    @routes.post("/{piece}/edits")
    def change(piece: Id, revision: _Revision, edit: _Change) -> Json:
        return piece_view(bench.edit(piece, revision, edit))

    @routes.post("/{piece}/history/{way}")
    def step(piece: Id, way: Literal["undo", "redo"], revision: _Revision) -> Json:
        return piece_view(bench.step(piece, revision, 1 if way == "redo" else -1))

    @routes.get("/{piece}/stretches/{first}")
    def stretch(piece: Id, first: Id, analysed: bool = False) -> Json:
        return stretch_view(bench.open(piece), first, analysed)

    @routes.get("/{piece}/doubts/{measure}")
    def doubt(piece: Id, measure: Id) -> Json:
        return doubt_view(bench.open(piece), measure)

    @routes.get("/{piece}/analysis")
    def analysis(piece: Id) -> Json:
        return analysis_view(bench.open(piece))

    @routes.get("/{piece}/sheets/{number}")
    def sheet(piece: Id, number: Id) -> Response:
        return Response(bench.store.sheet(piece, number), media_type="image/png")

    @routes.post("/{piece}/sound")
    def sound(piece: Id, asked: Playback) -> Json:
        found = bench.open(piece)
        score = found.score if asked.take is None else bench.trying(found, asked.take).score
        return passage(score, asked)

    @routes.get("/{piece}/export/{kind}")
    def export(piece: Id, kind: _Export, analysed: bool = False) -> Response:
        """As a web page it is the report of its analysis."""
        found = bench.open(piece)
        score = annotate(found.score, found.analysis()) if analysed else found.score
        with engraver:
            if kind == "html":
                content = EXPORTS[".html"](found.score, found.analysis()).encode()
            else:
                (content,) = render(score, [Path(f"piece.{kind}")]).values()
        name = quote(f"{found.title[:80]}{' (analysis)' * analysed}.{kind}", safe="")
        attachment = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
        return Response(content, 200, attachment, _MEDIA[kind])

    return routes


def take_routes(bench: Workbench) -> APIRouter:
    routes = APIRouter(prefix="/pieces/{piece}/takes")

    @routes.get("")
    def takes(piece: Id) -> list[Json]:
        return bench.store.takes(piece)

    @routes.post("")
    def add_round(piece: Id, revision: _Revision, brief: Brief) -> Json:
        made = compose(bench.current(piece, revision), brief)
        bench.add_takes(piece, made.summary, made.takes)
        return {"notices": made.notices}

    @routes.get("/{take}")
    def show(piece: Id, take: Id) -> Json:
        return take_view(bench.take(piece, take), bench.trying(bench.open(piece), take))

    return routes
