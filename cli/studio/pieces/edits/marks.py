"""Edits of what stands around the notes: ties, slurs, marks, words and the heading."""

from dataclasses import replace
from typing import Literal

from cli.studio.pieces.edits.base import BaseEdit, Words
from continuation.writing.symbols import with_chart
from xunpu import Score, editing
from xunpu.editing.places import find_note
from xunpu.score.chords import parse_chart


class Tie(BaseEdit):
    kind: Literal["tie"]
    note: str
    on: bool

    def change(self, score: Score) -> Score:
        return editing.set_tie(score, self.note, self.on)


class Slur(BaseEdit):
    kind: Literal["slur"]
    note: str
    to: str | None = None
    on: bool

    def change(self, score: Score) -> Score:
        return editing.set_slur(score, self.note, self.to, self.on)


class Hairpin(BaseEdit):
    kind: Literal["hairpin"]
    note: str
    to: str | None = None
    shape: Literal["crescendo", "diminuendo", ""]

    def change(self, score: Score) -> Score:
        return editing.set_hairpin(score, self.note, self.shape, self.to)


class Mark(BaseEdit):
    kind: Literal["mark"]
    note: str
    mark: Words
    on: bool

    def change(self, score: Score) -> Score:
        return editing.set_mark(score, self.note, self.mark, self.on)


class DirectionEdit(BaseEdit):
    kind: Literal["dynamic", "pedal", "words", "tempo", "rehearsal"]
    note: str
    text: Words

    def change(self, score: Score) -> Score:
        return editing.set_direction(score, self.note, self.kind, self.text)


class ChordSymbol(BaseEdit):
    """Several, such as "C G | Am", are a chart for the bars from this note's on."""

    kind: Literal["chord"]
    note: str
    text: Words

    def change(self, score: Score) -> Score:
        if len(self.text.replace("|", " ").split()) < 2:
            return editing.set_chord_symbol(score, self.note, self.text.replace("|", ""))
        index, chart = find_note(score, self.note)[0], f"{self.text} |"
        full = [i for i in range(index, len(score.measures)) if not score.lead_in(i)]
        last = max(full[: len(parse_chart(chart))], default=index)
        return with_chart(score, range(index, last + 1), chart)


class Lyric(BaseEdit):
    kind: Literal["lyric"]
    note: str
    text: Words
    verse: int = 1

    def change(self, score: Score) -> Score:
        return editing.set_lyric(score, self.note, self.text, self.verse)


class SetHeading(BaseEdit):
    kind: Literal["title", "composer"]
    text: Words

    def change(self, score: Score) -> Score:
        text = self.text.strip()
        return replace(score, title=text) if self.kind == "title" else replace(score, composer=text)


class PartEdit(BaseEdit):
    kind: Literal["part"]
    part: int
    name: Words | None = None
    program: int | None = None

    def change(self, score: Score) -> Score:
        return editing.set_part(score, self.part, self.name, self.program)


MarkEdit = Tie | Slur | Hairpin | Mark | DirectionEdit | ChordSymbol | Lyric | SetHeading | PartEdit
