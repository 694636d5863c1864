"""Edits of the analysis."""

from dataclasses import replace
from fractions import Fraction
from typing import Literal, Self

from cli.studio.pieces.edits.base import BaseEdit, Ratio, Words
from cli.studio.pieces.state import State
from structure.corrections import checked_numeral
from xunpu import Key
from xunpu.editing.places import index_of


class Numeral(BaseEdit):
    kind: Literal["numeral"]
    measure: int
    onset: Ratio
    text: Words

    def as_stored(self) -> Self:
        return self.model_copy(update={"text": checked_numeral(self.text)})

    def apply(self, state: State) -> State:
        index_of(state.score, self.measure)
        numerals = (*state.corrections.numerals, (self.measure, Fraction(self.onset), self.text))
        return replace(state, corrections=replace(state.corrections, numerals=numerals))


class LocalKey(BaseEdit):
    kind: Literal["key"]
    measure: int
    onset: Ratio
    text: Words

    def apply(self, state: State) -> State:
        index_of(state.score, self.measure)
        keys = (*state.corrections.keys, (self.measure, Fraction(self.onset), Key.parse(self.text)))
        return replace(state, corrections=replace(state.corrections, keys=keys))


class Boundaries(BaseEdit):
    """Both at once move a boundary."""

    kind: Literal["boundary"]
    add: int | None = None
    remove: int | None = None

    def apply(self, state: State) -> State:
        said = [
            (1 + index_of(state.score, m), is_end)
            for m, is_end in ((self.remove, False), (self.add, True))
            if m is not None
        ]
        boundaries = (*state.corrections.boundaries, *said)
        return replace(state, corrections=replace(state.corrections, boundaries=boundaries))


AnalysisEdit = Numeral | LocalKey | Boundaries
