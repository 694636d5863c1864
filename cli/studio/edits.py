"""The edits that the page can ask for. They are stored as JSON, so their fields are a format."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from structure.corrections import Corrections
from xunpu import Metre, Score, editing
from xunpu.editing.places import find_note, index_of
from xunpu.score import Clef

CLEFS = {
    "treble": Clef("G", 2),
    "bass": Clef("F", 4),
    "alto": Clef("C", 3),
    "tenor": Clef("C", 4),
    "treble-8": Clef("G", 2, -1),
}
_Ratio = Annotated[str, Field(pattern=r"^\d{1,4}(/[1-9]\d{0,3})?$")]


@dataclass(frozen=True)
class State:
    score: Score
    scanned: int  # how many of its measures still stand for those of the scan
    checked: frozenset[int] = frozenset()  # measures whose doubts are settled
    corrections: Corrections = Corrections()  # noqa: RUF009
    added: str = ""  # the id of the note that the last edit made


Takes = Callable[[int], tuple[Score, int]]


class _Edit(BaseModel, extra="forbid"):
    def apply(self, state: State, takes: Takes) -> State:
        return replace(state, score=self.change(state.score))

    def change(self, score: Score) -> Score:
        return score


class Move(_Edit):
    kind: Literal["move"]
    note: str
    steps: int

    def change(self, score: Score) -> Score:
        return editing.move_note(score, self.note, self.steps)


class Accidental(_Edit):
    kind: Literal["accidental"]
    note: str
    alter: int | None

    def change(self, score: Score) -> Score:
        return editing.set_accidental(score, self.note, self.alter)


class Duration(_Edit):
    kind: Literal["value"]
    note: str
    base: _Ratio | None = None
    dots: int | None = None
    triplet: bool | None = None

    def change(self, score: Score) -> Score:
        return editing.set_value(
            score, self.note, Fraction(self.base or 0), self.dots, self.triplet
        )


class Voice(_Edit):
    kind: Literal["voice"]
    note: str
    voice: int

    def change(self, score: Score) -> Score:
        return editing.set_voice(score, self.note, self.voice)


class Delete(_Edit):
    kind: Literal["delete"]
    note: str

    def change(self, score: Score) -> Score:
        return editing.delete_note(score, self.note)


class Add(_Edit):
    kind: Literal["add"]
    note: str
    where: Literal["before", "after", "above"]
    rest: bool = False

    def apply(self, state: State, takes: Takes) -> State:
        score, added = editing.add_note(state.score, self.note, self.where, self.rest)
        return replace(state, score=score, added=added)


class Sign(_Edit):
    """A clef, key signature or metre, from the start of a note's measure."""

    kind: Literal["sign"]
    note: str
    clef: Literal["treble", "bass", "alto", "tenor", "treble-8"] | None = None
    sharps: int | None = None
    metre: str | None = None

    def change(self, score: Score) -> Score:
        index, note = find_note(score, self.note)
        if self.clef:
            score = editing.set_clef(
                score, index + 1, replace(CLEFS[self.clef], part=note.part, staff=note.staff)
            )
        if self.sharps is not None:
            score = editing.set_signature(score, index + 1, self.sharps)
        return editing.set_metre(score, index + 1, Metre.parse(self.metre)) if self.metre else score


class Checked(_Edit):
    kind: Literal["checked"]
    measure: int

    def apply(self, state: State, takes: Takes) -> State:
        return replace(state, checked=state.checked | {self.measure})


class Numeral(_Edit):
    kind: Literal["numeral"]
    measure: int
    onset: _Ratio
    text: Annotated[str, Field(min_length=1, max_length=24)]

    def apply(self, state: State, takes: Takes) -> State:
        index_of(state.score, self.measure)
        numerals = (*state.corrections.numerals, (self.measure, Fraction(self.onset), self.text))
        return replace(state, corrections=replace(state.corrections, numerals=numerals))


class Boundaries(_Edit):
    """Both at once move a boundary."""

    kind: Literal["boundary"]
    add: int | None = None
    remove: int | None = None

    def apply(self, state: State, takes: Takes) -> State:
        said = [
            (1 + index_of(state.score, m), is_end)
            for m, is_end in ((self.remove, False), (self.add, True))
            if m is not None
        ]
        return replace(
            state,
            corrections=replace(
                state.corrections, boundaries=(*state.corrections.boundaries, *said)
            ),
        )


class Accept(_Edit):
    kind: Literal["accept"]
    take: int

    def apply(self, state: State, takes: Takes) -> State:
        score, kept = takes(self.take)
        return State(score, min(state.scanned, kept), state.checked, state.corrections.until(kept))


Edit = Annotated[
    Move
    | Accidental
    | Duration
    | Voice
    | Delete
    | Add
    | Sign
    | Checked
    | Numeral
    | Boundaries
    | Accept,
    Field(discriminator="kind"),
]
EDITS: TypeAdapter[Edit] = TypeAdapter(Edit)
