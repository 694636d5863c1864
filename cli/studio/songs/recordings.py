"""Adding recordings, and the routes for reviewing their sections."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict
from itertools import pairwise
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from cli.studio.database import Json
from cli.studio.downloads import attachment
from cli.studio.guard import RowId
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


class SongSection(BaseModel):
    start: float = Field(ge=0, allow_inf_nan=False)
    label: str = Field(max_length=200)
    valence: _Feeling
    arousal: _Feeling
    is_automatic: bool


class Review(BaseModel):
    revision: RowId
    sections: list[SongSection] = Field(min_length=1)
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
    remark = upload.remark_on(kept_as, is_new)
    return Added(remark=remark if is_new else f"{remark} Your review stays.")


def _overview(recording: Json) -> Json:
    """How far its review has come, and what that changed."""
    automatic = recording["automatic"]
    present = recording["review"] or automatic
    found, kept = ([section["start"] for section in own[1:]] for own in (automatic, present))
    return {
        "id": recording["id"],
        "name": recording["name"],
        "is_reviewed": recording["is_reviewed"],
        "sections": len(present),
        **asdict(changes(found, kept)),
    }


def _table_rows(recording: Json) -> Iterator[list[object]]:
    review = "reviewed" if recording["is_reviewed"] else "in review"
    for source, sections in ("automatic", recording["automatic"]), (review, recording["review"]):
        for section in sections or ():
            yield [recording["name"], source, *(section[column] for column in _COLUMNS)]


def recording_routes(store: SongStore, trash: Trash) -> APIRouter:
    routes = APIRouter(prefix="/recordings")

    @routes.get("")
    def collection() -> list[Json]:
        return list(map(_overview, store.recordings()))

    @routes.get("/export")
    def export() -> Response:
        rows = (row for recording in store.recordings() for row in _table_rows(recording))
        table = as_csv(("recording", "source", *_COLUMNS), rows)
        return attachment("segments.csv", table, "text/csv")

    @routes.get("/{recording}")
    def show(recording: RowId) -> Json:
        return store.recording(recording)

    @routes.get("/{recording}/sound")
    def sound(recording: RowId) -> Response:
        return Response(store.sound(recording), media_type="audio/mpeg")

    @routes.put("/{recording}/review")
    def save(recording: RowId, review: Review) -> Json:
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
    def delete(recording: RowId) -> str:
        return trash.delete("recording", recording)

    return routes
