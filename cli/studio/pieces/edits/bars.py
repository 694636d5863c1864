"""Edits of clefs, signatures, barlines and whole bars."""

from dataclasses import replace
from fractions import Fraction
from typing import Literal

from cli.studio.pieces.edits.base import BaseEdit
from cli.studio.pieces.state import Origin, State
from xunpu import Metre, Score, editing
from xunpu.editing.places import find_note
from xunpu.score import Clef

_CLEFS = {
    "treble": Clef("G", 2),
    "bass": Clef("F", 4),
    "alto": Clef("C", 3),
    "tenor": Clef("C", 4),
    "treble-8": Clef("G", 2, -1),
}
_METRE_SIGNS = {"common": Metre(4, 4, "common"), "cut": Metre(2, 2, "cut")}


class Sign(BaseEdit):
    """A clef, key signature or metre, from the start of a note's measure."""

    kind: Literal["sign"]
    note: str
    clef: Literal["treble", "bass", "alto", "tenor", "treble-8"] | None = None
    at_note: bool = False  # the clef stands before the note itself
    sharps: int | None = None
    metre: str | None = None

    def change(self, score: Score) -> Score:
        index, note = find_note(score, self.note)
        if self.clef:
            onset = note.onset if self.at_note else Fraction(0)
            clef = replace(_CLEFS[self.clef], part=note.part, staff=note.staff, onset=onset)
            score = editing.set_clef(score, index + 1, clef)
        if self.sharps is not None:
            score = editing.set_signature(score, index + 1, self.sharps)
        if self.metre:
            metre = _METRE_SIGNS.get(self.metre) or Metre.parse(self.metre)
            score = editing.set_metre(score, index + 1, metre)
        return score


class SetBarline(BaseEdit):
    kind: Literal["barline"]
    measure: int
    name: Literal["single", "double", "final", "repeat"]

    def change(self, score: Score) -> Score:
        return editing.set_barline(score, self.measure, self.name)


class RepeatStart(BaseEdit):
    kind: Literal["repeat-start"]
    measure: int
    on: bool

    def change(self, score: Score) -> Score:
        return editing.set_repeat_start(score, self.measure, self.on)


class SetEnding(BaseEdit):
    kind: Literal["ending"]
    first: int
    last: int
    passes: list[int]

    def change(self, score: Score) -> Score:
        return editing.set_ending(score, self.first, self.last, self.passes)


class InsertBar(BaseEdit):
    kind: Literal["insert-bar"]
    after: int

    def apply(self, state: State) -> State:
        score = editing.insert_bar(state.score, self.after)
        new = Origin(state.new_name(max(self.after - 1, 0)))
        state = state.spliced(score, range(self.after, self.after), [new])
        return replace(state, added=score.measures[self.after].notes[0].id)


class DeleteBars(BaseEdit):
    kind: Literal["delete-bars"]
    first: int
    last: int

    def apply(self, state: State) -> State:
        score = editing.delete_bars(state.score, self.first, self.last)
        return state.spliced(score, range(self.first - 1, self.last), [])


class SplitBar(BaseEdit):
    kind: Literal["split-bar"]
    note: str

    def apply(self, state: State) -> State:
        index, note = find_note(state.score, self.note)
        score, whole = editing.split_bar(state.score, self.note), state.origins[index]

        def moved(measure: int, onset: Fraction) -> tuple[int, Fraction]:
            if (measure, onset) < (index + 1, note.onset):
                return measure, onset
            return measure + 1, onset - note.onset if measure == index + 1 else onset

        # The name stays with the bar's end, which is what a take follows.
        halves = (
            Origin(state.new_name(index), whole.scanned_before(note.onset)),
            Origin(whole.name, whole.scanned_from(note.onset)),
        )
        split = state.spliced(score, range(index, index + 1), halves)
        return replace(split, corrections=state.corrections.moved(moved))


class JoinBars(BaseEdit):
    kind: Literal["join-bars"]
    measure: int

    def apply(self, state: State) -> State:
        score, index = editing.join_bars(state.score, self.measure), self.measure - 1
        first, second = state.origins[index : index + 2]
        length = state.score.measures[index].length

        def moved(measure: int, onset: Fraction) -> tuple[int, Fraction]:
            if measure <= self.measure:
                return measure, onset
            return measure - 1, onset + length if measure == self.measure + 1 else onset

        later = (piece._replace(shift=piece.shift + length) for piece in second.scanned)
        whole = Origin(second.name, (*first.scanned, *later))
        joined = state.spliced(score, range(index, index + 2), [whole])
        return replace(joined, corrections=state.corrections.moved(moved))


BarEdit = Sign | SetBarline | RepeatStart | SetEnding | InsertBar | DeleteBars | SplitBar | JoinBars
