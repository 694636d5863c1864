"""Edits of notes and rests."""

from dataclasses import replace
from fractions import Fraction
from typing import Literal

from cli.studio.pieces.edits.base import BaseEdit, Ratio
from cli.studio.pieces.state import State
from xunpu import Score, editing


class Move(BaseEdit):
    kind: Literal["move"]
    note: str
    steps: int

    def change(self, score: Score) -> Score:
        return editing.move_note(score, self.note, self.steps)


class Accidental(BaseEdit):
    kind: Literal["accidental"]
    note: str
    alter: int | None

    def change(self, score: Score) -> Score:
        return editing.set_accidental(score, self.note, self.alter)


class Duration(BaseEdit):
    kind: Literal["value"]
    note: str
    base: Ratio | None = None
    dots: int | None = None
    triplet: bool | None = None  # as version 2 of the store has it
    tuplet: int | None = None

    def change(self, score: Score) -> Score:
        tuplet = self.tuplet if self.triplet is None else 3 if self.triplet else 0
        return editing.set_value(score, self.note, Fraction(self.base or 0), self.dots, tuplet)


class MoveToVoice(BaseEdit):
    kind: Literal["voice"]
    note: str
    voice: int

    def change(self, score: Score) -> Score:
        return editing.set_voice(score, self.note, self.voice)


class Grace(BaseEdit):
    kind: Literal["grace"]
    note: str
    on: bool

    def change(self, score: Score) -> Score:
        return editing.set_grace(score, self.note, self.on)


class MoveToStaff(BaseEdit):
    kind: Literal["staff"]
    note: str
    staff: int

    def change(self, score: Score) -> Score:
        return editing.set_staff(score, self.note, self.staff)


class Rest(BaseEdit):
    kind: Literal["rest"]
    note: str
    on: bool

    def change(self, score: Score) -> Score:
        return editing.set_rest(score, self.note, self.on)


class Delete(BaseEdit):
    kind: Literal["delete"]
    note: str

    def change(self, score: Score) -> Score:
        return editing.delete_note(score, self.note)


class Add(BaseEdit):
    kind: Literal["add"]
    note: str
    where: Literal["before", "after", "above", "under"]
    rest: bool = False

    def apply(self, state: State) -> State:
        score, added = editing.add_note(state.score, self.note, self.where, self.rest)
        return replace(state, score=score, added=added)


NoteEdit = Move | Accidental | Duration | MoveToVoice | Grace | MoveToStaff | Rest | Delete | Add
