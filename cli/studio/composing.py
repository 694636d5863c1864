"""The routes for composing takes, and for seeing and hearing them in the piece as it stands."""

from functools import lru_cache
from pathlib import Path

from fastapi import APIRouter, Response
from pydantic import BaseModel

from cli.steering import controls_from
from cli.studio import views
from cli.studio.database import Json
from cli.studio.guard import Id
from cli.studio.takes import Take, sounding_until
from cli.studio.workbench import Workbench
from continuation import generate_takes, regenerate
from continuation.controls import Density, Energy, Mood, Similarity
from xunpu import InputError
from xunpu.editing.places import index_of
from xunpu.formats.writing import render
from xunpu.score.marks import closing_tempo

_ALTERNATIVES = 3
_MANNERS = ("similarity", "energy", "density", "mood")


class Wish(BaseModel, extra="forbid"):
    revision: int
    after: int  # the measure to go on from
    redo: int | None = None  # in place of that: how many measures to write anew
    reference: tuple[int, int] | None = None
    prompt: str = ""
    bars: int | None = None
    similarity: Similarity | None = None
    energy: Energy | None = None
    density: Density | None = None
    mood: Mood | None = None


def take_routes(bench: Workbench) -> APIRouter:
    routes = APIRouter(prefix="/pieces/{piece}/takes")

    @routes.get("")
    def takes(piece: Id) -> list[Json]:
        return bench.store.takes(piece)

    @routes.post("")
    def compose(piece: Id, wish: Wish) -> Json:
        state = bench.current(piece, wish.revision).state
        score = state.score
        after = 1 + index_of(score, len(score.measures) - wish.redo if wish.redo else wish.after)
        if not (kept := sounding_until(score, after)):
            raise InputError("There are no notes to go on from.")
        given = wish.model_dump(include=set(_MANNERS)) | {
            "bars": wish.redo or wish.bars,
            "reference": wish.reference and range(wish.reference[0], wish.reference[1] + 1),
        }
        controls, said = controls_from(given, wish.prompt, closing_tempo(score.measures[:kept]))
        # Empty bars at the end may hold chord symbols to follow.
        prefix = score if sounding_until(score, len(score.measures)) == kept else score.until(kept)
        made = (
            regenerate(controls, score, _ALTERNATIVES)
            if wish.redo
            else generate_takes(controls, prefix, _ALTERNATIVES)
        )
        asked = [f"{name} {given[name]}" for name in _MANNERS if given[name]]
        place = f"{made[0].bars} bars after bar {score.measures[kept - 1].number}"
        bench.add_takes(
            piece,
            ", ".join(filter(None, [place, *asked, wish.prompt])),
            [Take.cut_from(t.score, score, state.names, kept, bool(wish.redo)) for t in made],
        )
        return {"notices": [*said, *made[0].score.notices]}

    @routes.get("/{take}")
    def show(piece: Id, take: Id) -> Json:
        return views.take_view(bench.trying(bench.open(piece), take))

    @lru_cache(maxsize=2 * _ALTERNATIVES)
    def played(piece: int, revision: int, take: int) -> bytes:
        heard = views.audible_part(bench.trying(bench.open(piece), take))
        (sound,) = render(heard, [Path("take.wav")]).values()
        return sound

    @routes.get("/{take}/sound")
    def sound(piece: Id, take: Id) -> Response:
        return Response(played(piece, bench.open(piece).revision, take), media_type="audio/wav")

    return routes
