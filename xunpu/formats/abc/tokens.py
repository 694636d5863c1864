"""The signs that a line of ABC music is made of."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

from xunpu.score.pitch import LETTERS

Token = re.Match[str]

ALTERS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
ACCIDENTAL = r"\^\^|__|[=^_]"
PITCH = r"[A-Ga-g][,']{0,9}"
_LENGTH = r"\d{0,4}(?:/\d{0,4}){0,6}"
_PASSES = r"\d\d?(?:[-,]\d\d?)*"
_KINDS = {
    "note": rf"(?:(?P<accidental>{ACCIDENTAL})(?P<microtone>\d*/\d*|\d+)?)?"
    rf"(?P<pitch>{PITCH})(?P<length>{_LENGTH})",
    "space": r"\s+",
    "barline": r"(?P<strokes>\.?(?::+ ?)?\[?\|(?:\[\||[|\]])*:*|::+|:\])"
    rf"(?: ?(?P<bar_passes>{_PASSES})\.?)?",
    "rest": rf"[zx](?P<rest_length>{_LENGTH})",
    "bars_of_rest": r"[ZX](?P<bars>\d{0,6})",
    "field": r"\[(?P<name>[A-Za-z]):(?P<content>[^\]]{0,999})\]",
    "ending": rf"\[(?P<passes>{_PASSES})\.?",
    "chord_start": r"\[",
    "chord_end": rf"\](?P<chord_length>{_LENGTH})",
    "quoted": r'"(?P<text>(?:\\"(?=[AEIOUYaeiouy][^"]*")|\\[^"]|[^"]){0,999}?)"',
    "decoration": r"!(?P<sign>[^!\s|\[\]:]{1,30})!",
    "between_pluses": r"\+(?P<inside>[^+\s|]{1,40})\+",
    "tuplet": r"\((?P<actual>[1-9]\d?)(?::(?P<normal>\d{0,2})(?::(?P<count>\d{0,2}))?)?",
    "overlay_start": r"\(&",
    "overlay_end": r"&\)",
    "overlay": "&+",
    "slur_start": r"\.?\([,']?",
    "slur_end": r"\.?\)",
    "tie": r"\.?-",
    "broken_rhythm": ">{1,3}|<{1,3}",
    "grace_start": r"\{/?",
    "grace_end": r"\}",
    "layout": r"y\d*|[`\\$!*]",
    "shorthand": "[.~H-Wh-w]",
    "unknown": ".",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))


def tokens_of(line: str) -> Iterator[Token]:
    """Each token's `lastgroup` is its kind."""
    return _TOKEN.finditer(line)


@lru_cache(maxsize=1024)
def multiplier_of(length: str) -> Fraction:
    """What "3/2", "//" or "" does to the unit note length."""
    times, *divisors = length.split("/")
    multiplier = Fraction(int(times or 1))
    for divisor in divisors:
        multiplier /= int(divisor or 2) or 1
    return multiplier


@lru_cache(maxsize=1024)
def diatonic_of(pitch: str) -> int:
    """Staff steps above C0, of "C," or "c'"."""
    octave = 4 + pitch[0].islower() + pitch.count("'") - pitch.count(",")
    return 7 * octave + LETTERS.index(pitch[0].upper())
