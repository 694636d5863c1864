"""Scores: reading, writing, engraving and playing them."""

from xunpu.errors import InputError, OptionError, OutputError, XunpuError
from xunpu.formats.ecosystem import from_music21, from_partitura, to_music21, to_partitura
from xunpu.formats.hints import Hints
from xunpu.formats.reading import read
from xunpu.formats.writing import write
from xunpu.score import Chord, Key, Metre, Score
from xunpu.score.annotate import annotate

__all__ = [
    "Chord",
    "Hints",
    "InputError",
    "Key",
    "Metre",
    "OptionError",
    "OutputError",
    "Score",
    "XunpuError",
    "annotate",
    "from_music21",
    "from_partitura",
    "read",
    "to_music21",
    "to_partitura",
    "write",
]
