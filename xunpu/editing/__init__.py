"""Corrections to a score. Each returns a new score, and raises `OptionError` if it cannot apply.

They correct a reading: like the printed sign itself, a new clef, key signature, accidental or
barline leaves every note on its line or space, and changes what the notes that it governs sound as.
Notes are named by their ids, and measures by their positions, counted from 1.
"""

from xunpu.editing.appending import append
from xunpu.editing.barlines import set_barline, set_ending, set_repeat_start
from xunpu.editing.bars import delete_bars, insert_bar, join_bars, split_bar
from xunpu.editing.marks import set_hairpin, set_mark, set_slur, set_tie
from xunpu.editing.misfits import misfit
from xunpu.editing.pitches import move_note, set_accidental, set_clef, set_signature
from xunpu.editing.rhythm import (
    add_note,
    delete_note,
    set_grace,
    set_metre,
    set_rest,
    set_staff,
    set_value,
    set_voice,
)
from xunpu.editing.texts import set_chord_symbol, set_direction, set_lyric, set_part

__all__ = [
    "add_note",
    "append",
    "delete_bars",
    "delete_note",
    "insert_bar",
    "join_bars",
    "misfit",
    "move_note",
    "set_accidental",
    "set_barline",
    "set_chord_symbol",
    "set_clef",
    "set_direction",
    "set_ending",
    "set_grace",
    "set_hairpin",
    "set_lyric",
    "set_mark",
    "set_metre",
    "set_part",
    "set_repeat_start",
    "set_rest",
    "set_signature",
    "set_slur",
    "set_staff",
    "set_tie",
    "set_value",
    "set_voice",
    "split_bar",
]
