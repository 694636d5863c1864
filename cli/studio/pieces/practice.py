"""The routes for following someone who plays a piece on a MIDI keyboard."""

import io
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Annotated

import soundfile
from fastapi import APIRouter, Body, Response
from pydantic import BaseModel, Field

from cli.studio.database import Json, MissingError
from cli.studio.guard import RowId
from cli.studio.pieces.exports import score_file
from cli.studio.pieces.lines import named_lines, notes_only_in
from cli.studio.pieces.workbench import Piece, Workbench
from continuation.live.following import Follower, Mistake, PlannedNote
from continuation.live.following.marking import in_words, key_name, marked
from continuation.live.following.partner import as_midi_file
from continuation.live.sounds import DRUMS
from xunpu import Score
from xunpu.audio.synthesis import play

_RUNS_KEPT = 8
_SAMPLE_SECONDS, _SAMPLE_VELOCITY = 6, 80  # the page scales a sample to each note's velocity
_Midi = Annotated[int, Field(ge=0, le=127)]
_Seconds = Annotated[float, Field(allow_inf_nan=False)]  # on the page's clock


class Setup(BaseModel, extra="forbid"):
    played: list[str] = Field(min_length=1)  # lines, by name
    is_accompanied: bool
    first: int  # the measure in which the player is awaited


class KeyEvent(BaseModel, extra="forbid"):
    midi: _Midi
    time: _Seconds
    velocity: _Midi


@dataclass(frozen=True)
class _Run:
    """One time through, against the piece as it was when that began."""

    piece: Piece
    follower: Follower
    lock: Lock = field(default_factory=Lock)


def practice_routes(bench: Workbench) -> APIRouter:
    routes = APIRouter()
    runs: dict[str, _Run] = {}

    def run_named(name: str) -> _Run:
        if name not in runs:
            raise MissingError("That time through is no longer kept. Start again.")
        return runs[name]

    @routes.post("/pieces/{piece}/practice")
    def start(piece: RowId, setup: Setup) -> Json:
        """The run's `name`, and the `samples` that it needs, each a program and a key."""
        found, name = bench.open(piece), secrets.token_hex(8)
        others = [line for line in named_lines(found.score) if line not in setup.played]
        accompany = others if setup.is_accompanied else []
        follower = Follower(found.score, part=setup.played, accompany=accompany, start=setup.first)
        runs[name] = _Run(found, follower)
        for oldest in list(runs)[:-_RUNS_KEPT]:
            del runs[oldest]
        return {"name": name, "samples": _samples(found.score, accompany)}

    @routes.post("/practice/{name}/introduction")
    def introduce(name: str, time: Annotated[_Seconds, Body(embed=True)]) -> list[Json]:
        run = run_named(name)
        with run.lock:
            return _planned(run.follower.introduce(time))

    @routes.post("/practice/{name}/keys")
    def hear(name: str, keys: list[KeyEvent]) -> Json:
        """The `place` after them, new `mistakes`, and a new `accompaniment` if there is one."""
        run = run_named(name)
        with run.lock:
            answers = [run.follower.press(key.midi, key.time, key.velocity) for key in keys]
        score, place = run.piece.score, None
        accompaniment: list[Json] | None = None
        for key, answer in zip(keys, answers, strict=True):
            if position := answer.position:
                place = _place(score, position.measure, position.quarters)
                place |= {"tempo": round(position.tempo)}
            if answer.accompaniment is not None:
                begun = [note for note in accompaniment or () if note["start"] < key.time]
                accompaniment = begun + _planned(answer.accompaniment)
        mistakes = [_mistake_view(score, own) for answer in answers for own in answer.mistakes]
        return {"place": place, "mistakes": mistakes, "accompaniment": accompaniment}

    @routes.get("/practice/{name}/review")
    def review(name: str) -> Json:
        run = run_named(name)
        with run.lock:
            run.follower.check()
            score, mistakes = run.piece.score, run.follower.mistakes()
        return {
            "summary": in_words(score, mistakes),
            "mistakes": [_mistake_view(score, mistake) for mistake in mistakes],
        }

    @routes.get("/practice/{name}/marked")
    def marked_score(name: str) -> Response:
        run = run_named(name)
        with run.lock:
            score = marked(run.piece.score, run.follower.mistakes(), run.follower.tempos())
        return score_file(score, run.piece.title, "pdf", "as played")

    @routes.get("/samples/{program}/{midi}")
    def sample(program: Annotated[int, Field(ge=0, le=DRUMS)], midi: _Midi) -> Response:
        note = PlannedNote(0, _SAMPLE_SECONDS, midi, _SAMPLE_VELOCITY, program)
        stereo, rate = soundfile.read(io.BytesIO(play(as_midi_file([note]))), dtype="float32")
        soundfile.write(mono := io.BytesIO(), stereo.mean(axis=1), rate, format="WAV")
        return Response(mono.getvalue(), media_type="audio/wav")

    return routes


def _samples(score: Score, lines: Sequence[str]) -> list[tuple[int, int]]:
    """For the written pitches of these lines. The page asks for others as they come."""
    ids = notes_only_in(score, lines)
    notes = (note for measure in score.measures for note in measure.notes if note.id in ids)
    return sorted({(score.parts[n.part].program, n.sounding.midi) for n in notes if n.sounding})


def _planned(notes: Iterable[PlannedNote]) -> list[Json]:
    return [note._asdict() for note in notes]


def _place(score: Score, measure: int, quarters: float) -> Json:
    return {"measure": measure, "onset": quarters - float(score.starts()[measure - 1])}


def _mistake_view(score: Score, mistake: Mistake) -> Json:
    signature = score.measures[mistake.measure - 1].signatures[0]
    return _place(score, mistake.measure, mistake.quarters) | {
        "kind": mistake.kind,
        "note": mistake.note,
        "played": "" if mistake.played is None else key_name(mistake.played, signature),
    }
