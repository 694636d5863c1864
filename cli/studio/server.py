"""The studio's routes."""

from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Body, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from cli.steering import controls_from
from cli.studio import views
from cli.studio.archive import Archive
from cli.studio.database import ConflictError, Database, Json, MissingError
from cli.studio.edits import Edit
from cli.studio.guard import Id, guard_for, refusal
from cli.studio.imports import Importer, Job
from cli.studio.songs import lyrics_routes, recording_routes
from cli.studio.store import Store
from cli.studio.workbench import Workbench
from continuation import generate_takes, regenerate
from continuation.controls import Density, Energy, Mood, Similarity
from continuation.writing.joining import without_trailing_silence
from xunpu import XunpuError
from xunpu.editing.places import index_of
from xunpu.files import pdfium_lock
from xunpu.formats.musicxml import write_musicxml
from xunpu.formats.writing import render
from xunpu.score.marks import closing_tempo

STATIC = Path(__file__).parent / "static"
_ALTERNATIVES = 3
_Revision = Annotated[int, Body(embed=True)]
_MEDIA = {
    "musicxml": "application/vnd.recordare.musicxml+xml",
    "pdf": "application/pdf",
    "mid": "audio/midi",
    "wav": "audio/wav",
    "ogg": "audio/ogg",
}


class Wish(BaseModel, extra="forbid"):
    revision: int
    after: int  # the last measure to keep
    redo: int | None = None  # in place of that: how many measures to write anew
    reference: tuple[int, int] | None = None
    prompt: str = ""
    bars: int | None = None
    similarity: Similarity | None = None
    energy: Energy | None = None
    density: Density | None = None
    mood: Mood | None = None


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
        *(_import_routes(Importer(store)), _piece_routes(bench), _take_routes(bench)),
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
    async def start(request: Request, name: str) -> Json:
        return {"job": importer.start(name, await request.body())}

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
    def change(piece: Id, revision: _Revision, edit: Annotated[Edit, Body(embed=True)]) -> Json:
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
        with views.engraver, pdfium_lock:
            (content,) = render(found.score, [Path(f"piece.{kind}")]).values()
        name = quote(f"{found.title[:80]}.{kind}", safe="")
        return Response(
            content,
            media_type=_MEDIA[kind],
            headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"},
        )

    return routes


def _take_routes(bench: Workbench) -> APIRouter:
    routes = APIRouter(prefix="/pieces/{piece}/takes")

    @routes.get("")
    def takes(piece: Id) -> list[Json]:
        return bench.store.takes(piece)

    @routes.post("")
    def compose(piece: Id, wish: Wish) -> Json:
        score = bench.current(piece, wish.revision).score
        kept = len(score.measures) - wish.redo if wish.redo else wish.after
        prefix = without_trailing_silence(score.until(index_of(score, kept) + 1))
        given = wish.model_dump(include={"bars", "similarity", "energy", "density", "mood"})
        given |= {
            "bars": wish.redo or wish.bars,
            "reference": wish.reference and range(wish.reference[0], wish.reference[1] + 1),
        }
        controls, said = controls_from(given, wish.prompt, closing_tempo(prefix.measures))
        made = (
            regenerate(controls, score, _ALTERNATIVES)
            if wish.redo
            else generate_takes(controls, prefix, _ALTERNATIVES)
        )
        asked = [
            f"{name} {given[name]}"
            for name in ("similarity", "energy", "density", "mood")
            if given[name]
        ]
        summary = ", ".join(
            [
                f"{made[0].bars} bars after bar {prefix.measures[-1].number}",
                *asked,
                *filter(None, [wish.prompt]),
            ]
        )
        bench.store.add_takes(
            piece, summary, len(prefix.measures), [write_musicxml(take.score) for take in made]
        )
        return {"notices": [*said, *made[0].score.notices]}

    @routes.get("/{take}")
    def show(piece: Id, take: Id) -> Json:
        return views.take_view(*bench.take(piece, take))

    @lru_cache(maxsize=2 * _ALTERNATIVES)
    def played(piece: int, take: int) -> bytes:
        return render(views.audible_part(*bench.take(piece, take)), [Path("take.wav")])[
            Path("take.wav")
        ]

    @routes.get("/{take}/sound")
    def sound(piece: Id, take: Id) -> Response:
        return Response(played(piece, take), media_type="audio/wav")

    return routes
