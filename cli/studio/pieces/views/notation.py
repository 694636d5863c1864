"""Engraved bars, and the notes in them."""

from fractions import Fraction
from threading import Lock

from cli.studio.database import Json, MissingError
from cli.studio.pieces.readings import OtherReading, other_readings
from cli.studio.pieces.scans import BarScan
from cli.studio.pieces.views.stretches import stretch_from, unnamed
from cli.studio.pieces.workbench import Piece
from xunpu import Score, annotate
from xunpu.editing.places import directions_at, index_of
from xunpu.editing.texts import syllable_of
from xunpu.engraving import engrave
from xunpu.formats.musicxml.names import TYPE_OF_BASE
from xunpu.score import Measure, Note
from xunpu.score.excerpts import excerpt

USUAL_WIDTH = 2000
_DIRECTIONS = ("dynamic", "pedal", "words", "tempo", "rehearsal", "chord", "wedge")
engraver = Lock()  # Verovio keeps state that its toolkits share


def drawn(score: Score, width: int = USUAL_WIDTH) -> str:
    with engraver:
        return engrave(score, screen_width=width)[0]


def stretch_view(piece: Piece, first: int, is_analysed: bool, width: int) -> Json:
    """From this measure on."""
    score = annotate(piece.score, piece.analysis()) if is_analysed else piece.score
    if not 1 <= first <= len(score.measures):
        raise MissingError("The piece is not that long.")
    shown = stretch_from(score, first - 1, width)
    measures = score.measures[first - 1 : first - 1 + len(shown.measures)]
    notes = [
        _note_view(note, measure, piece.scan_of(position)) | {"measure": position}
        for position, measure in enumerate(measures, first)
        for note in sorted(measure.notes, key=_reading_order)
        if note.printed
    ]
    return {"svg": drawn(shown, width), "notes": notes, "revision": piece.revision}


def _reading_order(note: Note) -> tuple[int, int, Fraction, bool, int, int]:
    pitch = note.pitch.midi if note.pitch else 0
    return note.part, note.staff, note.onset, not note.grace, note.grace, pitch


def _pitch_name(note: Note) -> str:
    pitch = str(note.pitch or "")
    return pitch[:1] + pitch[1:].replace("#", "♯").replace("b", "♭")


def _value_name(note: Note) -> str:
    if not note.value:
        return "whole bar"
    base = TYPE_OF_BASE[note.value.base]
    return f"dotted {base}" if note.value.dots else base


def _name(note: Note) -> str:
    if note.is_rest:
        return f"{_value_name(note)} rest"
    return f"{_pitch_name(note)} {_value_name(note)}".lstrip()


def _note_view(note: Note, measure: Measure, scan: BarScan) -> Json:
    value, symbol = note.value, scan.symbol_of(note)
    chord = [
        other
        for other in measure.notes
        if (other.part, other.voice, other.staff, other.grace)
        == (note.part, note.voice, note.staff, note.grace)
        and other.onset == note.onset
    ]
    verses = range(1, 2 + max(len(member.verses) for member in chord))
    said = {kind: directions_at(measure, note, kind) for kind in _DIRECTIONS if measure.directions}
    return {
        "id": note.id,
        "part": note.part,
        "staff": note.staff,
        "voice": note.voice,
        "grace": note.grace,
        "name": _name(note),
        "onset": float(note.onset),
        "base": str(value.base) if value else "",
        "dots": value.dots if value else 0,
        "tuplet": value.tuplet[0] if value and value.tuplet else 0,
        "is_rest": note.is_rest,
        "is_tied": note.tie_start,
        "marks": [mark for member in chord for mark in member.marks],
        "lyrics": [max(syllable_of(member, verse) for member in chord) for verse in verses],
        "directions": {kind: [d.text for d in own] for kind, own in said.items() if own},
        "place": symbol and {"page": symbol["page"], "box": symbol["box"]},
    }


def doubt_view(piece: Piece, measure: int) -> Json:
    """One bar alone, and its other readings."""
    index = index_of(piece.score, measure)
    readings = other_readings(piece.score, measure, piece.scan_of(measure))
    return {
        "svg": drawn(unnamed(excerpt(piece.score, index, index + 1))),
        "readings": [
            {
                "edit": reading.edit.model_dump(),
                "words": _in_words(reading),
                "svg": drawn(unnamed(reading.bar)),
            }
            for reading in readings
        ],
    }


def _in_words(reading: OtherReading) -> str:
    old = reading.old
    new = next((note for note in reading.bar.measures[0].notes if note.id == old.id), None)
    if not new:
        return f"No {_name(old)}"
    return f"{_name(new)}, not {_pitch_name(old) if new.value == old.value else _value_name(old)}"
