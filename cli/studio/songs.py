"""The routes for reviewing recordings and searching their words."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from cli.studio.archive import Archive
from cli.studio.database import Json
from cli.studio.guard import Id
from structure.audio import segment
from structure.audio.review import changes
from structure.lyrics import Index, read_collection
from xunpu import InputError, XunpuError
from xunpu.audio.recording import as_mp3
from xunpu.reporting.tables import as_csv

_Feeling = Annotated[float, Field(ge=-1, le=1)]
_COLUMNS = ("start", "end", "label", "valence", "arousal", "is_automatic")


class Section(BaseModel):
    start: float = Field(ge=0, allow_inf_nan=False)
    label: str = Field(max_length=200)
    valence: _Feeling
    arousal: _Feeling
    is_automatic: bool


class Review(BaseModel):
    revision: int = Field(ge=0, lt=2**31)
    sections: list[Section] = Field(min_length=1)
    is_reviewed: bool
    overtakes: bool = False  # the page is closing, and its previous save may not have arrived


@contextmanager
def _uploaded(name: str, data: bytes) -> Iterator[Path]:
    """As a file, whose errors speak of the user's own name for it."""
    with tempfile.TemporaryDirectory() as folder:
        suffix = PurePosixPath(name).suffix
        path = Path(folder, "upload" + suffix * (suffix[1:].isalnum() and len(suffix) < 9))
        path.write_bytes(data)
        try:
            yield path
        except XunpuError as error:
            raise InputError(str(error).replace(str(path), name)) from error


def recording_routes(archive: Archive) -> APIRouter:
    routes = APIRouter(prefix="/recordings")

    def add(name: str, data: bytes) -> int:
        with _uploaded(name, data) as path:
            result, sound = segment(path), as_mp3(path)
        peaks = (result.peaks.astype(float) / result.peaks.max()).round(2).tolist()
        segments = list(map(asdict, result.segments))
        return archive.add_recording(name, hashlib.sha256(data).hexdigest(), sound, peaks, segments)

    @routes.post("")
    async def upload(request: Request, name: str) -> Json:
        return {"id": await run_in_threadpool(add, name, await request.body())}

    @routes.get("")
    def collection() -> list[Json]:
        return [
            {name: row[name] for name in ("id", "name", "is_reviewed")}
            | {"sections": len(row["review"] or row["automatic"])}
            | asdict(
                changes(
                    *(
                        [s["start"] for s in row[c] or row["automatic"]][1:]
                        for c in ("automatic", "review")
                    )
                )
            )
            for row in archive.recordings()
        ]

    @routes.get("/export")
    def export() -> Response:
        rows = (
            [row["name"], kind, *(section[name] for name in _COLUMNS)]
            for row in archive.recordings()
            for column, kind in (
                ("automatic", "automatic"),
                ("review", "reviewed" if row["is_reviewed"] else "in review"),
            )
            for section in row[column] or ()
        )
        attachment = {"Content-Disposition": 'attachment; filename="segments.csv"'}
        return Response(
            as_csv(("recording", "source", *_COLUMNS), rows), 200, attachment, "text/csv"
        )

    @routes.get("/{recording}")
    def show(recording: Id) -> Json:
        return archive.recording(recording)

    @routes.get("/{recording}/sound")
    def sound(recording: Id) -> Response:
        return Response(archive.sound(recording), media_type="audio/mpeg")

    @routes.put("/{recording}/review")
    def save(recording: Id, review: Review) -> Json:
        edges = [
            *(s.start for s in review.sections),
            archive.recording(recording)["automatic"][-1]["end"],
        ]
        if edges[0] or any(start >= end for start, end in pairwise(edges)):
            raise InputError("The sections must follow one another from the recording's start.")
        sections = [
            s.model_dump() | {"end": end} for s, end in zip(review.sections, edges[1:], strict=True)
        ]
        revisions = range(review.revision, review.revision + 1 + review.overtakes)
        archive.review(recording, revisions, sections, review.is_reviewed)
        return {"revision": revisions.stop}

    @routes.delete("/{recording}")
    def delete(recording: Id) -> None:
        archive.delete_recording(recording)

    return routes


def lyrics_routes(archive: Archive) -> APIRouter:
    routes = APIRouter(prefix="/lyrics")

    @cache
    def index() -> Index:
        if not (texts := archive.texts()):
            raise InputError("Add some texts first.")
        return Index(texts)

    def add(name: str, data: bytes) -> None:
        with _uploaded(name, data) as path:
            archive.add_texts(name, read_collection(path, name))
        index.cache_clear()

    @routes.post("")
    async def upload(request: Request, name: str) -> None:
        await run_in_threadpool(add, name, await request.body())

    @routes.get("")
    def sources() -> list[Json]:
        return archive.sources()

    @routes.delete("")
    def remove(name: str) -> None:
        archive.delete_texts(name)
        index.cache_clear()

    @routes.post("/search")
    def search(query: Annotated[str, Body(embed=True)]) -> list[Json]:
        return index().shown(query, 20, whole=True)

    return routes
