"""The likeliest other readings of a doubted bar."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from cli.studio.database import Json
from cli.studio.pieces.edits.notes import Accidental, Delete, Duration, Move, NoteEdit
from cli.studio.pieces.scans import BarScan
from cli.studio.pieces.state import State
from xunpu import OptionError, Score
from xunpu.editing import misfit
from xunpu.editing.places import voice_of
from xunpu.notation.accidentals import ALTER_OF_ACCIDENTAL
from xunpu.score import Measure, Note, Value
from xunpu.score.excerpts import excerpt

_OFFERED, _TRIED = 3, 80
_UNSEEN = 1e-4  # the chance of a neighbouring value that the page gave no hint of
_PLAUSIBLE = 0.05  # the chance at which a reading is offered even if the bar is still a misfit


@dataclass(frozen=True)
class OtherReading:
    edit: NoteEdit
    old: Note
    bar: Score  # that bar alone, as it would be


class _Candidate(NamedTuple):
    chance: float
    note: Note
    edit: NoteEdit


def other_readings(score: Score, measure: int, scan: BarScan) -> list[OtherReading]:
    """Each differs from the bar as it stands in one note or chord. The likeliest is first."""
    first = max(measure - 2, 0)
    around, index = State(excerpt(score, first, measure + 1), ()), measure - 1 - first
    bar, is_misfit = around.score.measures[index], bool(misfit(score, measure))
    mending: dict[object, OtherReading] = {}
    others: dict[object, OtherReading] = {}
    for chance, note, edit in _candidates(bar, scan, is_misfit)[:_TRIED]:
        try:
            changed = edit.apply(around).score
        except OptionError:
            continue
        new = changed.measures[index]
        reading = OtherReading(edit, note, excerpt(changed, index, index + 1))
        if not (misfit(changed, index + 1) or _leaves_a_gap(bar, new, note)):
            mending.setdefault(new.notes, reading)
        elif is_misfit and chance > _PLAUSIBLE and _beats_off(new) <= _beats_off(bar):
            others.setdefault(new.notes, reading)
        if len(mending) == _OFFERED:
            break
    return [*mending.values(), *others.values()][:_OFFERED]


def _candidates(bar: Measure, scan: BarScan, is_misfit: bool) -> list[_Candidate]:
    """The likeliest first; but only another value, or a note less, can mend a misfit."""
    found = []
    for note in bar.notes:
        symbol = scan.symbol_of(note) or {}
        readings = [*symbol.get("readings", ()), *(_neighbouring_values(note) if is_misfit else ())]
        for reading in readings:
            if note.printed and (edit := _edit_to(reading, note)):
                found.append(_Candidate(reading["chance"], note, edit))
    found.sort(key=lambda candidate: -candidate.chance)
    if is_misfit:
        found.sort(key=lambda candidate: isinstance(candidate.edit, Move | Accidental))
    return found


def _beats_off(bar: Measure) -> Fraction:
    return abs(bar.length - bar.metre.quarters)


def _leaves_a_gap(old: Measure, new: Measure, changed: Note) -> bool:
    """Whether the note's voice ends earlier than it did, and before the bar does."""
    before, after = (
        max((note.end for note in voice_of(bar.notes, changed)), default=bar.length)
        for bar in (old, new)
    )
    return after < min(before, new.length)


def _neighbouring_values(note: Note) -> Iterator[Json]:
    if value := note.value:
        for base in value.base / 2, value.base * 2:
            yield {"base": str(base), "dots": value.dots, "chance": _UNSEEN}
        yield {"base": str(value.base), "dots": int(not value.dots), "chance": _UNSEEN}


def _edit_to(reading: Json, note: Note) -> NoteEdit | None:
    """None if the note is read so already."""
    if reading.get("is_absent"):
        return Delete(kind="delete", note=note.id)
    if "base" in reading and note.value:
        if Value(Fraction(reading["base"]), reading["dots"], note.value.tuplet) != note.value:
            return Duration(kind="value", note=note.id, base=reading["base"], dots=reading["dots"])
    elif "line" in reading and note.pitch:
        if steps := reading["line"] - note.pitch.diatonic:
            return Move(kind="move", note=note.id, steps=steps)
    elif "alter" in reading and note.pitch:
        as_it_is = ALTER_OF_ACCIDENTAL.get(note.accidental), note.pitch.alter
        if reading["alter"] not in as_it_is:
            return Accidental(kind="accidental", note=note.id, alter=reading["alter"])
    return None
