"""The sections of a recorded song."""

from structure.audio.segmentation import Segment, Segmentation, segment
from structure.audio.timed_lines import read_timed_lines

__all__ = ["Segment", "Segmentation", "read_timed_lines", "segment"]
