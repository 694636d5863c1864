"""Copies of a score to practise from, and tracks to practise with. No score is ever changed."""

from xunpu.practice.copies import extract, one_hand, part_for
from xunpu.practice.lines import part_number
from xunpu.practice.tracks import Track
from xunpu.practice.transposing import for_instrument, to_key, transpose
from xunpu.practice.writing import write
from xunpu.score.tempo import at_tempo

__all__ = [
    "Track",
    "at_tempo",
    "extract",
    "for_instrument",
    "one_hand",
    "part_for",
    "part_number",
    "to_key",
    "transpose",
    "write",
]
