"""Time signatures and their beats."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import accumulate

from xunpu.errors import OptionError

_fraction = cache(Fraction)  # which is slow to make


@dataclass(frozen=True, slots=True)
class Metre:
    count: int
    unit: int
    symbol: str = ""  # "common", "cut", or "" for numerals

    @classmethod
    def parse(cls, text: str) -> "Metre":
        found = re.fullmatch(r"([1-9]\d?)/(1|2|4|8|16|32)", text.strip())
        if not found:
            raise OptionError(f"{text!r} is not a metre: write it like 3/4 or 6/8")
        return cls(int(found[1]), int(found[2]))

    @property
    def quarters(self) -> Fraction:
        return _fraction(4 * self.count, self.unit)

    @property
    def is_compound(self) -> bool:
        return self.count % 3 == 0 and (self.count > 3 or self.unit >= 8)

    @property
    def beats(self) -> tuple[Fraction, ...]:
        """Where each beat starts, in quarters: 6/8 has two, and 7/8 is 2 + 2 + 3."""
        return _beats(self)

    def complaint(self, quarters: Fraction) -> str:
        """What to say of a bar that holds so many quarters."""
        beats = float(quarters * self.unit / 4)
        return f"its beats come to {beats:.3g}, but {self} asks for {self.count}"

    def __str__(self) -> str:
        return f"{self.count}/{self.unit}"


@cache
def _beats(metre: Metre) -> tuple[Fraction, ...]:
    if metre.is_compound:
        groups = [3] * (metre.count // 3)
    elif metre.unit >= 8 and metre.count > 3:
        groups = [2] * (metre.count // 2 - 1) + [2 + metre.count % 2]
    else:
        groups = [1] * metre.count
    return tuple(Fraction(4 * start, metre.unit) for start in accumulate(groups[:-1], initial=0))
