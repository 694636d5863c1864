"""Copies of a score to practise from. Each function returns a new score."""

from xunpu.practice.copies import extract, one_hand
from xunpu.practice.lines import part_number
from xunpu.practice.transposing import transpose
from xunpu.score.tempo import at_tempo

__all__ = ["at_tempo", "extract", "one_hand", "part_number", "transpose"]
