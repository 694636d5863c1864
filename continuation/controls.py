"""What the user may ask of a continuation."""

from dataclasses import dataclass
from typing import Literal, get_args

from xunpu.errors import OptionError

Similarity = Literal["low", "medium", "high"]
Energy = Literal["down", "same", "up"]
Density = Literal["sparser", "same", "denser"]
Ending = Literal["closed", "open"]

MOST_BARS = 256


@dataclass(frozen=True)
class Controls:
    bars: int = 8
    similarity: Similarity = "medium"
    energy: Energy = "same"
    density: Density = "same"
    ending: Ending = "closed"  # on the tonic, or on the dominant
    seed: int = 0  # the same seed gives the same music

    def __post_init__(self) -> None:
        if not 1 <= self.bars <= MOST_BARS:
            raise OptionError(f"the number of bars must be from 1 to {MOST_BARS}")
        if self.seed < 0:
            raise OptionError("the seed must not be negative")
        kinds = {"similarity": Similarity, "energy": Energy, "density": Density, "ending": Ending}
        for name, kind in kinds.items():
            if getattr(self, name) not in get_args(kind):
                raise OptionError(f"{name} must be one of {', '.join(get_args(kind))}")
