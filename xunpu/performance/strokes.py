"""A key pressed and let go."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stroke:
    """Times are in quarters."""

    onset: float
    release: float
    midi: int
    velocity: int
    part: int
    is_drum: bool = False
