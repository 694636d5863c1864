"""What the user knows of a score that its file leaves open."""

from dataclasses import dataclass
from fractions import Fraction

from xunpu.score import Key, Metre


@dataclass(frozen=True)
class Hints:
    metre: Metre | None = None
    tempo: float | None = None  # quarters a minute
    key: Key | None = None
    pickup: Fraction | None = None  # quarters before the first full bar


NO_HINTS = Hints()
