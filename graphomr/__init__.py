"""Optical music recognition: printed pages to a typed symbol graph and a score."""

from graphomr.decode.doubts import Doubt
from graphomr.graph.storage import load_graph
from graphomr.overlay import draw_overlay
from graphomr.pieces import split_pieces
from graphomr.recognition import Recognition, decode_graph, recognize

__all__ = [
    "Doubt",
    "Recognition",
    "decode_graph",
    "draw_overlay",
    "load_graph",
    "recognize",
    "split_pieces",
]
