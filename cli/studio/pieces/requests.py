"""What the page asks of new music."""

from typing import Literal

from pydantic import BaseModel

from cli.studio.pieces.edits.base import Words
from continuation.controls import Density, Energy, Mood, Similarity


class TakeRequest(BaseModel, extra="forbid", frozen=True):
    """It is stored with its takes, so its fields are a format."""

    task: Literal["continue", "rewrite", "accompany"] = "continue"
    after: int | None = None  # the measure to go on from; by default the last
    bars: int | None = None
    reference: tuple[int, int] | None = None  # the measures whose manner to go on in
    form: Words | None = None
    span: tuple[int, int] | None = None  # the first and last measure to rewrite; by default all
    hand: Literal["left", "right"] | None = None
    part: int | None = None
    style: Literal["piano", "choir"] | None = None
    chords: str | None = None
    prompt: Words = ""
    similarity: Similarity | None = None
    energy: Energy | None = None
    density: Density | None = None
    mood: Mood | None = None
