"""The score model. Time is a `Fraction` of quarter notes, and every value is immutable."""

from xunpu.score.chords import Chord
from xunpu.score.metre import Metre
from xunpu.score.model import Clef, Direction, Measure, Note, Part, Played, Score, StaffId, Value
from xunpu.score.pitch import Key, Pitch
from xunpu.score.tones import Tone, tones_of

__all__ = [
    "Chord",
    "Clef",
    "Direction",
    "Key",
    "Measure",
    "Metre",
    "Note",
    "Part",
    "Pitch",
    "Played",
    "Score",
    "StaffId",
    "Tone",
    "Value",
    "tones_of",
]
