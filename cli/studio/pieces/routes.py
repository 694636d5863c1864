"""The routes for seeing, changing, hearing and continuing a piece."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Response

from cli.studio.database import Json
from cli.studio.guard import RowId
from cli.studio.pieces.composing import Round, compose, compose_again
from cli.studio.pieces.edits import Edit
from cli.studio.pieces.edits.base import Words
from cli.studio.pieces.edits.documents import Accept
from cli.studio.pieces.lines import named_lines
from cli.studio.pieces.playback import Playback, passage
from cli.studio.pieces.requests import TakeRequest
from cli.studio.pieces.views.analysis import analysis_view
from cli.studio.pieces.views.notation import USUAL_WIDTH, doubt_view, stretch_view
from cli.studio.pieces.views.piece import piece_view
from cli.studio.pieces.views.takes import take_view
from cli.studio.pieces.workbench import Workbench
from cli.studio.trash import Trash

_Change = Annotated[Edit | Accept, Body(embed=True, discriminator="kind")]
_Revision = Annotated[int, Body(embed=True)]
_Width = Annotated[int, Query(ge=500, le=5000)]  # of the engraving


def piece_routes(bench: Workbench, trash: Trash) -> APIRouter:
    routes = APIRouter(prefix="/pieces")

    @routes.get("")
    def pieces() -> list[Json]:
        return bench.store.pieces()

    @routes.get("/{piece}")
    def show(piece: RowId) -> Json:
        return piece_view(bench.open(piece))

    @routes.delete("/{piece}")
    def delete(piece: RowId) -> str:
        return trash.delete("piece", piece)

    @routes.post("/{piece}/edits")
    def change(piece: RowId, revision: _Revision, edit: _Change) -> Json:
        if isinstance(edit, Accept):
            return piece_view(bench.accept(piece, revision, edit))
        return piece_view(bench.edit(piece, revision, edit))

    @routes.post("/{piece}/history/undo")
    def undo(piece: RowId, revision: _Revision) -> Json:
        return piece_view(bench.undo(piece, revision))

    @routes.post("/{piece}/history/redo")
    def redo(piece: RowId, revision: _Revision) -> Json:
        return piece_view(bench.redo(piece, revision))

    @routes.get("/{piece}/stretches/{first}")
    def stretch(
        piece: RowId, first: int, analysed: bool = False, width: _Width = USUAL_WIDTH
    ) -> Json:
        return stretch_view(bench.open(piece), first, analysed, width)

    @routes.get("/{piece}/doubts/{measure}")
    def doubt(piece: RowId, measure: int) -> Json:
        return doubt_view(bench.open(piece), measure)

    @routes.get("/{piece}/analysis")
    def analysis(piece: RowId) -> Json:
        return analysis_view(bench.open(piece))

    @routes.get("/{piece}/lines")
    def lines(piece: RowId) -> list[Json]:
        found = named_lines(bench.open(piece).score)
        return [{"name": name, "label": line.name} for name, line in found.items()]

    @routes.get("/{piece}/sheets/{number}")
    def sheet(piece: RowId, number: RowId) -> Response:
        return Response(bench.store.sheet(piece, number), media_type="image/png")

    @routes.post("/{piece}/sound")
    def sound(piece: RowId, asked: Playback) -> Json:
        found = bench.open(piece)
        if asked.take is None:
            return passage(found.score, asked)
        return passage(found.trying(bench.take(piece, asked.take)).score, asked)

    return routes


def take_routes(bench: Workbench) -> APIRouter:
    routes = APIRouter(prefix="/pieces/{piece}/takes")

    def kept(piece: int, made: Round) -> Json:
        bench.add_takes(piece, made.summary, made.takes)
        return {"notices": made.notices}

    @routes.get("")
    def takes(piece: RowId) -> list[Json]:
        return bench.store.takes(piece)

    @routes.post("")
    def add_round(piece: RowId, revision: _Revision, request: TakeRequest) -> Json:
        return kept(piece, compose(bench.current(piece, revision), request))

    @routes.get("/{take}")
    def show(piece: RowId, take: RowId, width: _Width = USUAL_WIDTH) -> Json:
        return take_view(bench.open(piece), bench.take(piece, take), width)

    @routes.post("/{take}/again")
    def write_again(piece: RowId, take: RowId, revision: _Revision, chords: list[Words]) -> Json:
        found = bench.current(piece, revision)
        return kept(piece, compose_again(found, bench.take(piece, take), chords))

    return routes
