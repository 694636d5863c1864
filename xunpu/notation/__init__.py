"""Plain notes to readable notation: spelling, voices, ties, rests, beams, tuplets and clefs."""

from xunpu.notation.notate import notate

__all__ = ["notate"]
