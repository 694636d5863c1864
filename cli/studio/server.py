"""The studio's web application."""

from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Literal

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from cli.studio.database import ConflictError, Database, MissingError
from cli.studio.guard import guard_for, refusal
from cli.studio.pieces.exports import export_routes
from cli.studio.pieces.importing import add_piece
from cli.studio.pieces.practice import practice_routes
from cli.studio.pieces.routes import piece_routes, take_routes
from cli.studio.pieces.store import PieceStore
from cli.studio.pieces.workbench import Workbench
from cli.studio.songs.lyrics import add_texts, lyrics_routes
from cli.studio.songs.recordings import add_recording, recording_routes
from cli.studio.songs.store import SongStore
from cli.studio.trash import Trash
from cli.studio.uploads import upload_routes
from cli.studio.wording import explained, refusal_of, sentence
from xunpu import XunpuError

STATIC = Path(__file__).parent / "static"


def create_app(database: Database, port: int) -> FastAPI:
    bench, songs, trash = Workbench(PieceStore(database)), SongStore(database), Trash(database)
    # Requests name the user's files, so no OpenTelemetry setting of the machine may export them.
    app = FastAPI(
        openapi_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.middleware("http")(guard_for(port))

    @app.exception_handler(XunpuError)
    def explain(_: Request, error: XunpuError) -> Response:
        status = {ConflictError: 409, MissingError: 404}.get(type(error), 400)
        return refusal(status, sentence(explained(error)))

    @app.exception_handler(RequestValidationError)
    def explain_form(_: Request, error: RequestValidationError) -> Response:
        return refusal(400, refusal_of(error.errors()[0]))

    @app.post("/api/trash/{ticket}")
    def restore(ticket: str) -> None:
        trash.restore(ticket)

    @app.get("/fonts/{family}.css")
    def font(family: Literal["Leipzig", "Liberation"]) -> Response:
        """Those that the engraving is spaced for: its signs, and its words."""
        sheet = files("verovio") / "data" / f"{family}.css"
        return Response(sheet.read_bytes(), media_type="text/css")

    uploading = upload_routes(
        {
            "pieces": partial(add_piece, bench),
            "recordings": partial(add_recording, songs),
            "lyrics": partial(add_texts, songs),
        }
    )
    for routes in (
        uploading,
        piece_routes(bench, trash),
        take_routes(bench),
        export_routes(bench),
        practice_routes(bench),
        recording_routes(songs, trash),
        lyrics_routes(songs, trash),
    ):
        app.include_router(routes, prefix="/api")
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app
