"""Edits that settle a doubt."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from cli.studio.pieces.edits.base import BaseEdit
from cli.studio.pieces.edits.notes import NoteEdit
from cli.studio.pieces.state import State
from xunpu.editing import misfit


def _settled(state: State, measure: int, problem: str) -> State:
    name = state.names[measure - 1]
    return replace(state, checked={**state.checked, name: (*state.checked.get(name, ()), problem)})


class Checked(BaseEdit):
    """The bar is right as it is, even if it does not add up."""

    kind: Literal["checked"]
    measure: int

    def apply(self, state: State) -> State:
        return _settled(state, self.measure, misfit(state.score, self.measure))


class ChooseReading(BaseEdit):
    """Another reading of a doubted bar is the right one."""

    kind: Literal["reading"]
    measure: int
    edit: Annotated[NoteEdit, Field(discriminator="kind")]

    def apply(self, state: State) -> State:
        state = self.edit.apply(state)
        return state if misfit(state.score, self.measure) else _settled(state, self.measure, "")


DoubtEdit = Checked | ChooseReading
