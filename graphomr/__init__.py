"""Optical music recognition: printed pages to a typed symbol graph and a score."""

from graphomr.decode.doubts import Doubt
from graphomr.overlay import draw_overlay
from graphomr.recognition import Recognition, recognize

__all__ = ["Doubt", "Recognition", "draw_overlay", "recognize"]
