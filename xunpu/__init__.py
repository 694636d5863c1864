"""Scores: reading, writing, engraving and playing them."""

from xunpu.errors import InputError, OptionError, OutputError, XunpuError
from xunpu.formats.ecosystem import from_music21, from_partitura, to_music21, to_partitura
from xunpu.notebooks import teach_to_draw
from xunpu.reading import read
from xunpu.score import Chord, Key, Metre, Score
from xunpu.score.annotate import annotate
from xunpu.score.hints import Hints
from xunpu.writing import write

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

teach_to_draw()
