"""Major and minor chords as numbers: the root's pitch class, and 12 more if minor."""

import re

from xunpu.errors import OptionError
from xunpu.score.pitch import fifths_of, name_of, nearest_spelling

NO_CHORD = 24


def parse_chord(name: str) -> int:
    """From a lead sheet's "Am7" or Harte's "A:min7/b3". What lies beyond the third is dropped."""
    if name in ("N", "N.C."):
        return NO_CHORD
    found = re.fullmatch(
        r"([A-G][#b]?):?(maj|M|min|m|-|hdim|dim|°|ø|aug|\+|sus|add|)([\d#b(),*/+A-G]|sus|add|maj)*",
        name.replace("♭", "b").replace("♯", "#"),
    )
    if not found:
        raise OptionError(f"{name!r} is not a chord: write them like C, F#m or Bb7")
    is_minor = found[2] in ("min", "m", "-", "hdim", "dim", "°", "ø")
    return fifths_of(found[1]) * 7 % 12 + 12 * is_minor


def parse_chart(text: str) -> tuple[int, ...]:
    """ "C Am F G" has a chord a bar; "C Am | F G" shares bars. The result is by half bars."""
    bars = [bar.split() for bar in (text.split("|") if "|" in text else text.split())]
    bars = [bar for bar in bars if bar]
    if not bars or max(map(len, bars)) > 2:
        raise OptionError("give one or two chords a bar, like 'C | Am | F G'")
    return tuple(parse_chord(name) for bar in bars for name in (bar[0], bar[-1]))


def chord_name(chord: int) -> str:
    """In Harte's syntax."""
    if chord == NO_CHORD:
        return "N"
    is_minor = chord >= 12
    root = name_of(nearest_spelling(chord % 12, 0.5 + 3 * is_minor))
    return f"{root}:{'min' if is_minor else 'maj'}"


def chord_tones(chord: int) -> tuple[int, int, int]:
    """The pitch classes of its root, third and fifth."""
    return chord % 12, (chord + 4 - chord // 12) % 12, (chord + 7) % 12
