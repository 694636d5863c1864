"""Scores: reading, writing, engraving and playing them."""

from xunpu.errors import InputError, OptionError, OutputError, XunpuError
from xunpu.formats.hints import Hints
from xunpu.formats.reading import read
from xunpu.formats.writing import write
from xunpu.score import Key, Metre, Score
from xunpu.score.annotate import annotate

__all__ = [
    "Hints",
    "InputError",
    "Key",
    "Metre",
    "OptionError",
    "OutputError",
    "Score",
    "XunpuError",
    "annotate",
    "read",
    "write",
]
