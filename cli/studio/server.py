"""The studio's routes."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Body, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from cli.studio import views
from cli.studio.archive import Archive
from cli.studio.composing import take_routes
from cli.studio.database import ConflictError, Database, Json, MissingError
from cli.studio.edits import Accept, Edit
from cli.studio.guard import Id, guard_for, refusal
from cli.studio.imports import Importer, Job, uploads_in
from cli.studio.songs import lyrics_routes, recording_routes
from cli.studio.store import Store
from cli.studio.workbench import Workbench
from xunpu import XunpuError
from xunpu.formats.writing import render

STATIC = Path(__file__).parent / "static"
_Change = Annotated[Edit | Accept, Body(embed=True, discriminator="kind")]
_Revision = Annotated[int, Body(embed=True)]
_MEDIA = {
    "musicxml": "application/vnd.recordare.musicxml+xml",
    "pdf": "application/pdf",
    "mid": "audio/midi",
    "wav": "audio/wav",
    "ogg": "audio/ogg",
}


def create_app(database: Database, port: int) -> FastAPI:
    store, archive = Store(database), Archive(database)
    # Requests name the user's files, so no OpenTelemetry setting of the machine may export them.
    app = FastAPI(
        openapi_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    bench = Workbench(store)
    app.middleware("http")(guard_for(port))

    @app.exception_handler(XunpuError)
    def explain(_: Request, error: XunpuError) -> Response:
        return refusal({ConflictError: 409, MissingError: 404}.get(type(error), 400), str(error))

    @app.exception_handler(RequestValidationError)
    def explain_form(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return refusal(400, f"{first['loc'][-1]}: {first['msg']}")

    for routes in (
        *(_import_routes(Importer(store)), _piece_routes(bench), take_routes(bench)),
        *(recording_routes(archive), lyrics_routes(archive)),
    ):
        app.include_router(routes, prefix="/api")
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


def _import_routes(importer: Importer) -> APIRouter:
    routes = APIRouter(prefix="/imports")

    def job_at(number: int) -> Job:
        if number >= len(importer.jobs):
            raise MissingError("The studio was restarted, so this import was lost.")
        return importer.jobs[number]

    @routes.post("")
    async def start(
        request: Request,
        name: Annotated[list[str], Query()],
        size: Annotated[list[int] | None, Query()] = None,
    ) -> Json:
        """Several names are the pages of one piece, whose files follow each other in the body."""
        body = await request.body()
        return {"job": importer.start(uploads_in(body, name, size or [len(body)]))}

    @routes.get("/{job}")
    def progress(job: Id) -> Json:
        return asdict(job_at(job))

    @routes.delete("/{job}")
    def cancel(job: Id) -> None:
        job_at(job).is_cancelled = True

    return routes


def _piece_routes(bench: Workbench) -> APIRouter:
    routes = APIRouter(prefix="/pieces")

    @routes.get("")
    def pieces() -> list[Json]:
        return bench.store.pieces()

    @routes.get("/{piece}")
    def show(piece: Id) -> Json:
        return views.piece_view(bench.open(piece))

    @routes.delete("/{piece}")
    def delete(piece: Id) -> None:
        bench.store.delete_piece(piece)

    @routes.post("/{piece}/edits")
    def change(piece: Id, revision: _Revision, edit: _Change) -> Json:
        return views.piece_view(bench.edit(piece, revision, edit))

    @routes.post("/{piece}/history/{way}")
    def step(piece: Id, way: Literal["undo", "redo"], revision: _Revision) -> Json:
        return views.piece_view(bench.step(piece, revision, 1 if way == "redo" else -1))

    @routes.get("/{piece}/stretches/{index}")
    def stretch(piece: Id, index: Id, analysed: bool = False) -> Json:
        return views.stretch_view(bench.open(piece), index, analysed)

    @routes.get("/{piece}/analysis")
    def analysis(piece: Id) -> Json:
        return views.analysis_view(bench.open(piece))

    @routes.get("/{piece}/sheets/{number}")
    def sheet(piece: Id, number: Id) -> Response:
        return Response(bench.store.sheet(piece, number), media_type="image/png")

    @routes.get("/{piece}/export/{kind}")
    def export(piece: Id, kind: Literal["musicxml", "pdf", "mid", "wav", "ogg"]) -> Response:
        found = bench.open(piece)
        with views.engraver:
            (content,) = render(found.score, [Path(f"piece.{kind}")]).values()
        name = quote(f"{found.title[:80]}.{kind}", safe="")
        return Response(
            content,
            media_type=_MEDIA[kind],
            headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"},
        )

    return routes
