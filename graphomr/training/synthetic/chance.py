"""Drawing lots."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Random = np.random.Generator
_Option = TypeVar("_Option")


def one_of(options: Sequence[_Option], random: Random) -> _Option:
    return options[int(random.integers(len(options)))]


def habit(random: Random, share_of_pages: float, most: float) -> float:
    """How often a page's engraver does something: on most pages never, on some up to `most`."""
    return random.uniform(most / 4, most) if random.random() < share_of_pages else 0.0
