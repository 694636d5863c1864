"""The likeliest other readings of a doubted bar."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from cli.studio.database import Json
from cli.studio.pieces.edits.notes import Accidental, Delete, Duration, Move, NoteEdit
from cli.studio.pieces.scans import BarScan
from cli.studio.pieces.state import State
from xunpu import OptionError, Score
from xunpu.editing import misfit
from xunpu.notation.spelling import ALTER_OF_ACCIDENTAL
from xunpu.score import Measure, Note, Value
from xunpu.score.excerpts import excerpt

_OFFERED, _TRIED = 3, 80
_UNSEEN = 1e-4  # the chance of a neighbouring value that the page gave no hint of
_IF_IT_ADDS_UP = 1e4  # how much likelier a reading is under which the bar does


@dataclass(frozen=True)
class OtherReading:
    edit: NoteEdit
    old: Note
    bar: Score  # that bar alone, as it would be


def other_readings(score: Score, measure: int, scan: BarScan) -> list[OtherReading]:
    """Each differs from the bar as it stands in one note or chord. The likeliest is first."""
    first = max(measure - 2, 0)
    around, index = State.imported(excerpt(score, first, measure + 1), 0), measure - 1 - first
    bar, is_misfit = around.score.measures[index], bool(misfit(score, measure))
    options = [
        (reading["chance"], note, edit)
        for note in bar.notes
        for reading in (
            *(scan.symbol_of(note) or {}).get("readings", ()),
            *(_neighbouring_values(note) if is_misfit else ()),
        )
        if note.printed and (edit := _edit_to(reading, note))
    ]
    # Only another value, or a note less, can mend a misfit.
    options.sort(key=lambda o: (is_misfit and isinstance(o[2], Move | Accidental), -o[0]))
    found: dict[object, tuple[float, OtherReading]] = {}
    for chance, note, edit in options[:_TRIED]:
        try:
            changed = edit.apply(around).score
        except OptionError:
            continue
        leaves_a_gap = _full_voices(bar) - _full_voices(changed.measures[index])
        adds_up = not misfit(changed, index + 1) and (is_misfit or not leaves_a_gap)
        if not adds_up and (not is_misfit or chance <= _UNSEEN):
            continue
        reading = OtherReading(edit, note, excerpt(changed, index, index + 1))
        weight = chance * (_IF_IT_ADDS_UP if adds_up else 1)
        found.setdefault(changed.measures[index].notes, (weight, reading))
        if not is_misfit and len(found) == _OFFERED:
            break
    return [reading for _, reading in sorted(found.values(), key=lambda f: -f[0])[:_OFFERED]]


def _full_voices(bar: Measure) -> set[tuple[int, int]]:
    return {(note.part, note.voice) for note in bar.notes if note.end == bar.length}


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
