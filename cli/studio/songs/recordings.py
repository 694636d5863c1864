"""Adding recordings, and the routes for reviewing their sections."""

import hashlib
from dataclasses import asdict
from itertools import pairwise
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from cli.studio.database import Json
from cli.studio.guard import Id
from cli.studio.songs.store import SongStore
from cli.studio.trash import Trash
from cli.studio.uploads import Added, Upload
from structure.audio import segment
from structure.audio.review import changes
from xunpu import InputError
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


def add_recording(store: SongStore, upload: Upload) -> Added:
    upload.report("Finding its sections")
    result, sound = segment(upload.first), as_mp3(upload.first)
    upload.report("Saving")
    kept_as, is_new = store.add_recording(
        upload.job.name,
        hashlib.sha256(upload.first.read_bytes()).hexdigest(),
        sound,
        (result.peaks.astype(float) / result.peaks.max()).round(2).tolist(),
        list(map(asdict, result.segments)),
    )
    return Added(remark=upload.remark_on(kept_as, is_new) + " Your review stays." * (not is_new))


def recording_routes(store: SongStore, trash: Trash) -> APIRouter:
    routes = APIRouter(prefix="/recordings")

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
            for row in store.recordings()
        ]

    @routes.get("/export")
    def export() -> Response:
        rows = (
            [row["name"], kind, *(section[name] for name in _COLUMNS)]
            for row in store.recordings()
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
        return store.recording(recording)

    @routes.get("/{recording}/sound")
    def sound(recording: Id) -> Response:
        return Response(store.sound(recording), media_type="audio/mpeg")

    @routes.put("/{recording}/review")
    def save(recording: Id, review: Review) -> Json:
        edges = [
            *(s.start for s in review.sections),
            store.recording(recording)["automatic"][-1]["end"],
        ]
        if edges[0] or any(start >= end for start, end in pairwise(edges)):
            raise InputError("The sections must follow one another from the recording's start.")
        sections = [
            s.model_dump() | {"end": end} for s, end in zip(review.sections, edges[1:], strict=True)
        ]
        revisions = range(review.revision, review.revision + 1 + review.overtakes)
        store.review(recording, revisions, sections, review.is_reviewed)
        return {"revision": revisions.stop}

    @routes.delete("/{recording}")
    def delete(recording: Id) -> str:
        return trash.delete("recording", recording)

    return routes
