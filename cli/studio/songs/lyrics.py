"""Adding song texts, and the routes for searching them."""

from dataclasses import replace
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Body

from cli.studio.database import Json
from cli.studio.songs.store import SongStore
from cli.studio.trash import Trash
from cli.studio.uploads import Added, Upload
from structure.lyrics import Index, Text, read_collection
from xunpu import InputError


def add_texts(store: SongStore, upload: Upload) -> Added:
    name = upload.job.name
    texts = read_collection(upload.first, name)
    upload.report("Saving")
    kept_as, is_new = store.add_texts(name, texts)
    return Added(remark=upload.remark_on(kept_as, is_new))


@lru_cache(maxsize=1)
def _index(texts: tuple[tuple[str, Text], ...]) -> Index:
    """Two files may use one id, so here a text goes by its place."""
    return Index([replace(text, id=str(place)) for place, (_, text) in enumerate(texts)])


def lyrics_routes(store: SongStore, trash: Trash) -> APIRouter:
    routes = APIRouter(prefix="/lyrics")

    @routes.get("")
    def sources() -> list[Json]:
        return store.sources()

    @routes.delete("")
    def remove(name: str) -> str:
        return trash.delete("texts", name)

    @routes.post("/search")
    def search(query: Annotated[str, Body()], most: Annotated[int, Body(ge=1)]) -> Json:
        if not (texts := store.texts()):
            raise InputError("Add some texts first.")
        hits = _index(texts).shown(query, most + 1, whole=True)
        for hit in hits:
            source, text = texts[int(hit["id"])]
            hit |= {"source": source, "id": text.id}
        return {"hits": hits[:most], "has_more": len(hits) > most}

    return routes
