"""Edits that are stored with MusicXML of their own: accepting a take, and appending pages."""

from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from cli.studio.guard import RowId
from cli.studio.pieces.state import Origin, State
from xunpu import Score, editing


class Accept(BaseModel, extra="forbid"):
    """What the page asks for. It is stored as `Accepted`."""

    kind: Literal["accept"]
    take: RowId
    replace_later: bool = False


class Accepted(BaseModel, extra="forbid"):
    """Stored with the resulting MusicXML, since later edits name notes by their place there."""

    kind: Literal["accepted"] = "accepted"
    take: int
    first: int  # the index of the first new measure
    removed: int | None  # how many made way; None for all from there
    is_migrated: bool = False  # then its bars are named by position, as in its time

    def apply(self, state: State, outcome: Score) -> State:
        resumes = len(state.origins) if self.removed is None else self.first + self.removed
        shift = len(outcome.measures) - len(state.origins)
        new = [
            Origin(str(index + 1) if self.is_migrated else f"{self.take}.{index - self.first}")
            for index in range(self.first, resumes + shift)
        ]
        state = state.spliced(outcome, range(self.first, resumes), new)
        return replace(state, accepted=state.accepted | {self.take})


class Appended(BaseModel, extra="forbid"):
    """Stored with the MusicXML and the reading of what was appended."""

    kind: Literal["appended"] = "appended"
    revision: int  # at which it was, which makes the names of its bars unique

    def apply(self, state: State, more: State) -> State:
        new = (own._replace(name=f"{self.revision}/{own.name}") for own in more.origins)
        return replace(
            state,
            score=editing.append(state.score, more.score),
            origins=(*state.origins, *new),
            notices=(*state.notices, *more.notices),
            pages=(*state.pages, *more.pages),
        )
