"""What the user may ask of a continuation."""

from dataclasses import dataclass
from typing import Literal, get_args

from xunpu.errors import OptionError
from xunpu.score import Key

Similarity = Literal["low", "medium", "high"]
Energy = Literal["down", "same", "up"]
Density = Literal["sparser", "same", "denser"]
Mood = Literal["same", "happy", "tense", "sad", "calm"]
Ending = Literal["closed", "open"]

MOST_BARS = 256


@dataclass(frozen=True)
class Controls:
    bars: int = 8
    seconds: float | None = None  # in place of `bars`: the nearest number of whole bars
    similarity: Similarity = "medium"
    energy: Energy = "same"
    density: Density = "same"
    mood: Mood = "same"
    ending: Ending = "closed"  # on the tonic, or on the dominant
    to_key: Key | None = None
    to_tempo: float | None = None  # quarters a minute
    reference: range | None = None  # the measures to go on from, counted from 1; else all
    seed: int = 0  # the same seed gives the same music

    def __post_init__(self) -> None:
        if not 1 <= self.bars <= MOST_BARS:
            raise OptionError(f"the number of bars must be from 1 to {MOST_BARS}")
        if self.seconds is not None and not 0 < self.seconds <= 3600:
            raise OptionError("the number of seconds must be above 0, and at most 3600")
        if self.to_tempo is not None and not 10 <= self.to_tempo <= 600:
            raise OptionError("the tempo must be from 10 to 600 quarters a minute")
        if self.seed < 0:
            raise OptionError("the seed must not be negative")
        kinds = {
            "similarity": Similarity,
            "energy": Energy,
            "density": Density,
            "mood": Mood,
            "ending": Ending,
        }
        for name, kind in kinds.items():
            if getattr(self, name) not in get_args(kind):
                raise OptionError(f"{name} must be one of {', '.join(get_args(kind))}")
