"""A note moved by an interval, with the signs that depend on its pitch."""

import math
from dataclasses import replace

from xunpu.notation.accidentals import ACCIDENTAL_OF_ALTER, ALTER_OF_ACCIDENTAL
from xunpu.score import Note, Pitch
from xunpu.score.pitch import nearest_spelling

_QUARTER_TONES = {
    -1.5: "three-quarters-flat", -0.5: "quarter-flat",
    0.5: "quarter-sharp", 1.5: "three-quarters-sharp",
}  # fmt: skip


def transposed(note: Note, semitones: int, fifths: int) -> Note:
    """`fifths` is the move along the line of fifths, which decides the spelling."""
    if not note.pitch:
        return note
    spelling = note.pitch.fifths + fifths
    spelling -= 12 * ((spelling > 19) - (spelling < -15))  # there are no triple sharps
    pitch = Pitch.spelled(note.pitch.midi + semitones, spelling)
    if note.microtone and abs(pitch.alter) > 1:
        pitch = Pitch.spelled(pitch.midi, nearest_spelling(pitch.midi % 12, 2))
    accidental = note.accidental and _accidental(pitch.alter + note.microtone, note)
    marks = tuple(_ornament_sign(mark, note, pitch) for mark in note.marks)
    return replace(note, pitch=pitch, accidental=accidental, marks=marks)


def _accidental(alter: float, old: Note) -> str:
    """A sign with an arrow keeps it, and one of another tradition stays if its meaning does."""
    if old.pitch and alter == old.pitch.alter + old.microtone:
        return old.accidental
    if (arrow := old.accidental.rpartition("-")[2]) in ("up", "down"):
        plain = math.floor(alter) if arrow == "up" else math.ceil(alter)
        return f"{ACCIDENTAL_OF_ALTER[plain]}-{arrow}"
    return _QUARTER_TONES.get(round(2 * alter) / 2) or ACCIDENTAL_OF_ALTER[round(alter)]


def _ornament_sign(mark: str, note: Note, pitch: Pitch) -> str:
    """An ornament's accidental, once its note has moved to `pitch`. Other marks stay."""
    side, _, sign = mark.partition("-")
    if side not in ("above", "below") or not note.pitch:
        return mark
    is_turn = any("turn" in other for other in note.marks)
    step = -1 if "mordent" in note.marks or (is_turn and side == "below") else 1
    old = Pitch.at(note.pitch.diatonic + step, ALTER_OF_ACCIDENTAL[sign])
    new = old.transposed(pitch.diatonic - note.pitch.diatonic, pitch.midi - note.pitch.midi)
    return f"{side}-{ACCIDENTAL_OF_ALTER.get(new.alter, sign)}"
