"""Time as a file counts it, in divisions of a quarter."""

import math
from fractions import Fraction
from functools import lru_cache

from xunpu.errors import InputError
from xunpu.xml import Element, add

Ticks = int | Fraction  # nearly always whole, and then much faster to add


@lru_cache(maxsize=4096)
def number_in(text: str | None) -> Ticks:
    try:
        number = Fraction(f"{float(text or 0):.6f}")
    except ValueError as error:
        raise InputError(f"{text!r} is not a number") from error
    return number.numerator if number.denominator == 1 else number


def as_text(ticks: Ticks) -> str:
    return f"{float(ticks):.12g}"


def duration_of(element: Element) -> Ticks:
    stated = next(element.iterchildren("grace", "duration"), None)
    return 0 if stated is None or stated.tag == "grace" else number_in(stated.text)


@lru_cache(maxsize=8192)
def quarters_of(ticks: Ticks, divisions: Ticks) -> Fraction:
    # Programs round tuplets to their divisions; the true value has a small denominator.
    return max(Fraction(0), Fraction(ticks, divisions).limit_denominator(256))


def make_room(part: Element, needed: int) -> int:
    """Give the part one number of divisions that is a multiple of `needed`, and return it."""
    first = part.find("measure")
    if first is None:
        return needed
    if first.find("attributes/divisions") is None:
        first.insert(0, add(first, "attributes"))
        add(first[0], "divisions", 1)
    stated = {Fraction(number_in(d.text)) or Fraction(1) for d in part.iter("divisions")}
    divisions = math.lcm(needed, *(number.numerator for number in stated))
    if stated != {divisions}:
        factor = Fraction(1)
        for element in part.iter("divisions", "duration", "offset"):
            if element.tag == "divisions":
                factor = divisions / (Fraction(number_in(element.text)) or Fraction(1))
            element.text = as_text(number_in(element.text) * factor)
    return divisions
