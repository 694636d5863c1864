"""The edits that the page can ask for. They are stored as JSON, so their fields are a format."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated, Literal, NamedTuple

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


class Origin(NamedTuple):
    name: str  # which stays with a measure, wherever it moves
    scanned: int | None = None  # its index among the measures of the scan


@dataclass(frozen=True)
class State:
    score: Score
    origins: tuple[Origin, ...]  # of each measure
    checked: frozenset[int] = frozenset()  # measures whose doubts are settled
    corrections: Corrections = Corrections()  # noqa: RUF009
    added: str = ""  # the id of the note that the last edit made

    @classmethod
    def imported(cls, score: Score, scanned: int) -> "State":
        indices = range(len(score.measures))
        return cls(score, tuple(Origin(str(i + 1), i if i < scanned else None) for i in indices))

    @property
    def names(self) -> list[str]:
        return [origin.name for origin in self.origins]


class _Edit(BaseModel, extra="forbid"):
    def apply(self, state: State) -> State:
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

    def apply(self, state: State) -> State:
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

    def apply(self, state: State) -> State:
        return replace(state, checked=state.checked | {self.measure})


class Numeral(_Edit):
    kind: Literal["numeral"]
    measure: int
    onset: _Ratio
    text: Annotated[str, Field(min_length=1, max_length=24)]

    def apply(self, state: State) -> State:
        index_of(state.score, self.measure)
        numerals = (*state.corrections.numerals, (self.measure, Fraction(self.onset), self.text))
        return replace(state, corrections=replace(state.corrections, numerals=numerals))


class Boundaries(_Edit):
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
        return replace(
            state,
            corrections=replace(
                state.corrections, boundaries=(*state.corrections.boundaries, *said)
            ),
        )


Edit = Move | Accidental | Duration | Voice | Delete | Add | Sign | Checked | Numeral | Boundaries
EDITS: TypeAdapter[Edit] = TypeAdapter(Annotated[Edit, Field(discriminator="kind")])


class Accept(BaseModel, extra="forbid"):
    """What the page asks for. It is stored as `Accepted`."""

    kind: Literal["accept"]
    take: int = Field(ge=0, lt=2**31)
    replace_later: bool = False


class Accepted(BaseModel, extra="forbid"):
    """Stored with the resulting MusicXML, since later edits name notes by their place there."""

    kind: Literal["accepted"] = "accepted"
    take: int | None  # None if it is migrated: its bars are named by position, as in its time
    first: int  # the index of the first new measure
    removed: int | None  # how many made way; None for all from there

    def apply(self, state: State, outcome: Score) -> State:
        resumes = len(state.origins) if self.removed is None else self.first + self.removed
        shift = len(outcome.measures) - len(state.origins)
        new = [
            Origin(str(index + 1) if self.take is None else f"{self.take}.{index - self.first}")
            for index in range(self.first, resumes + shift)
        ]
        staying = {measure: measure for measure in range(1, self.first + 1)}
        staying |= {m: m + shift for m in range(resumes + 1, len(state.origins) + 1)}
        said = state.corrections
        return State(
            outcome,
            (*state.origins[: self.first], *new, *state.origins[resumes:]),
            frozenset(staying[measure] for measure in state.checked if measure in staying),
            Corrections(
                tuple(
                    (staying[m], onset, text) for m, onset, text in said.numerals if m in staying
                ),
                tuple((staying[m], is_end) for m, is_end in said.boundaries if m in staying),
            ),
        )
