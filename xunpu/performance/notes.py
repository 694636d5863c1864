"""A key pressed and let go."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PerformedNote:
    """Times are in quarters."""

    onset: float
    release: float
    midi: int
    velocity: int
    part: int
    is_drum: bool = False
    written: str = ""  # the id of its note in the score
