"""What every edit can do."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import BaseModel, Field

from cli.studio.pieces.state import State
from xunpu import Score

Ratio = Annotated[str, Field(pattern=r"^\d{1,4}(/[1-9]\d{0,3})?$")]
Words = Annotated[str, Field(max_length=300)]


class BaseEdit(BaseModel, extra="forbid"):
    def as_stored(self) -> Self:
        """Asked of a new edit alone, so it may refuse what an earlier Xunpu stored."""
        return self

    def apply(self, state: State) -> State:
        """An edit of the score alone gives its `change`, and any other overrides this."""
        return replace(state, score=self.change(state.score))

    def change(self, score: Score) -> Score:
        return score
