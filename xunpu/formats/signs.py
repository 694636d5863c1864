"""Signs that ABC, MEI and kern all give as short texts or plain numbers."""

import re
from contextlib import suppress
from fractions import Fraction

from xunpu.errors import OptionError
from xunpu.score import Chord, Direction, Key, Metre
from xunpu.score.model import FASTEST_TEMPO, SLOWEST_TEMPO
from xunpu.score.pitch import MODES

MOST_PASSES = 16  # through one repeat
_NO_CHORD = re.compile(r"N\.? ?C\.?", re.IGNORECASE)


def passes_of(text: str) -> tuple[int, ...]:
    """The passes that play an ending: "1,3", "1.-3." or "2"."""
    passes: set[int] = set()
    for first, last in re.findall(r"(\d{1,3})(?:\.? ?[-–] ?(\d{1,3}))?", text):
        passes.update(range(max(int(first), 1), min(int(last or first), MOST_PASSES) + 1))
    return tuple(sorted(passes))


def metre_of(counts: str, unit: int, symbol: str = "") -> Metre | None:
    """An additive count, such as "3+2", is its sum."""
    count = sum(map(int, re.findall(r"\d{1,3}", counts)))
    return Metre(count, unit, symbol) if 0 < count < 1000 and 0 < unit < 1000 else None


def mode_of(tonic: int, signature: int) -> str:
    """The mode that starts on a tonic and has a signature; "" if there is none."""
    return next((mode for mode in MODES if Key(tonic, mode).signature == signature), "")


def interval_of(semitones: int, steps: int | None = None) -> tuple[int, int]:
    """A transposition in steps and semitones. Steps that are unsaid, or far off, are the usual."""
    usual = 7 * semitones / 12
    return (round(usual) if steps is None or abs(steps - usual) >= 1 else steps), semitones


def tempo_mark(onset: Fraction, quarters_a_minute: float, printed: bool = True) -> list[Direction]:
    """Empty for a rate that nobody could play."""
    if not SLOWEST_TEMPO <= quarters_a_minute <= FASTEST_TEMPO:
        return []
    return [Direction(onset, "tempo", f"{quarters_a_minute:g}", printed=printed)]


def chord_or_words(onset: Fraction, text: str, part: int = 0) -> Direction:
    """What stands in a chord symbol's place; people also put "Fine" or "slower" there."""
    if _NO_CHORD.fullmatch(text):
        return Direction.of_chord(onset, None, part)
    symbol = re.sub(r"^\((.*)\)$", r"\1", text).replace("♮", "")
    symbol = re.sub(r"(?<=.) ?\([A-G].*\)$", "", symbol)  # an alternative, as in "G(Em)"
    symbol = re.sub(r"/[a-g](?=[#b♯♭]?$)", lambda bass: bass[0].upper(), symbol)
    with suppress(OptionError):
        return Direction.of_chord(onset, Chord.parse(symbol), part)
    return Direction(onset, "words", text, part)
