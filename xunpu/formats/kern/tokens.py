"""What one cell of a spine says: a note, a clef, a key, a chord symbol or a text."""

import html
import re
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from xunpu.formats.musicxml.harmony import read_chord
from xunpu.formats.signs import chord_or_words, interval_of
from xunpu.score import Clef, Direction, Key, Note, Pitch, Value
from xunpu.score.pitch import fifths_of, mode_named
from xunpu.xml import add, new_element

_ZERO = Fraction(0)
_BASES = tuple(Fraction(2) ** power for power in range(-8, 6))
_MARKS = {"'": "staccato", "`": "staccatissimo", "^": "accent", "^^": "strong-accent",
          "~": "tenuto", ";": "fermata", "t": "trill-mark", "T": "trill-mark", "m": "mordent",
          "M": "mordent", "w": "inverted-mordent", "W": "inverted-mordent", "S": "turn",
          "$": "inverted-turn", ":": "arpeggiate", "(": "slur-start", ")": "slur-stop"}  # fmt: skip
_NOTES_IN_TEXT = {"quarter": "♩", "quarter-dot": "♩.", "eighth": "♪", "eighth-dot": "♪."}
_SIGNS_IN_TEXT = {"[segno]": "segno", "[coda]": "coda"}


@lru_cache(maxsize=50_000)
def notes_of(token: str) -> tuple[Note, ...]:
    return tuple(note for text in token.split(" ") if (note := _note_of(text)))


@lru_cache(maxsize=50_000)
def _note_of(text: str) -> Note | None:
    """One note or rest, not yet placed. In a chord it may lack a value of its own."""
    name, rhythm = re.search(r"([a-gA-G])\1*", text), re.search(r"(\d{1,5})(?:%(\d{1,4}))?", text)
    if not name and "r" not in text:
        return None
    pitch = value = None
    if name and "r" not in text:
        octave = 3 + len(name[0]) if name[1].islower() else 4 - len(name[0])
        pitch = Pitch(name[1].upper(), text.count("#") - text.count("-"), octave)
    if rhythm:
        value = _value(rhythm[1], rhythm[2], text.count("."))
    is_grace = "q" in text.lower()
    return Note(
        *("", _ZERO, value.quarters if value and not is_grace else _ZERO, pitch),
        value=value or (Value(Fraction(1, 2)) if is_grace else None),
        grace=is_grace,
        tie_start="[" in text or "_" in text,
        tie_stop="]" in text or "_" in text,
        stem="up" if "/" in text else "down" if "\\" in text else "",
        marks=tuple(_MARKS[sign] for sign in re.findall(r"\^\^|.", text) if sign in _MARKS),
        printed="yy" not in text,
    )


@lru_cache(maxsize=1024)
def _value(parts: str, wholes: str | None, dots: int) -> Value:
    """So many whole notes in so many equal parts; "0" is a breve, and "00" a long."""
    divisor = int(parts) or Fraction(1, 2 ** len(parts))
    length = max(Fraction(4 * int(wholes or 1)) / divisor, _BASES[0])
    base = next((base for base in _BASES if base >= length), _BASES[-1])
    return Value(base, dots, None if base == length else (base / length).as_integer_ratio())


def clef_of(token: str) -> Clef | None:
    if token.startswith("*clefX"):
        return Clef("percussion", 2)
    found = re.match(r"\*clef([GFC])(v{0,2})(\^{0,2})([1-5]?)", token)
    if not found:
        return None
    line = int(found[4] or {"G": 2, "F": 4, "C": 3}[found[1]])
    return Clef(found[1], line, len(found[3]) - len(found[2]))


def key_of(token: str) -> Key | None:
    """Of "*E-:", "*f#:" or "*d:dor"."""
    found = re.fullmatch(r"\*([A-Ga-g])([#-]?):([a-z]*)", token)
    if not found:
        return None
    mode = mode_named(found[3]) or ("minor" if found[1].islower() else "major")
    return Key(fifths_of(found[1] + found[2].replace("-", "b")), mode)


def transposition_of(token: str) -> tuple[int, int] | None:
    """From written to sounding. Kern's pitches are those that sound, so it says the reverse."""
    found = re.fullmatch(r"\*ITrd(-?\d\d?)c(-?\d\d?)", token)
    return interval_of(-int(found[2]), -int(found[1])) if found else None


def chord_of(token: str, onset: Fraction, part: int) -> Direction:
    """Of "B- minor-seventh/F", in MusicXML's words, or of a symbol as it is printed."""
    if token == "none":
        return Direction.of_chord(onset, None, part)
    found = re.fullmatch(r"([A-G][#-]{0,2}) ([a-z][-a-z\d]{3,})(?:/([A-G][#-]{0,2}))?", token)
    if not found:
        symbol = re.sub(r"^[\d.]+(?=[A-G])|:", "", token)  # **jazz starts with a duration
        return chord_or_words(onset, re.sub(r"(?<=[A-G])-", "b", symbol), part)
    harmony = new_element("harmony")
    add(harmony, "kind", found[2])
    for role, name in ("root", found[1]), ("bass", found[3]):
        if name:
            add(note := add(harmony, role), f"{role}-step", name[0])
            add(note, f"{role}-alter", name.count("#") - name.count("-"))
    return Direction.of_chord(onset, read_chord(harmony), part)


def syllable_of(token: str) -> str:
    """Kern repeats a hyphen at the start of the next syllable; "|" and "_" hold one."""
    text = html.unescape(token).strip("|_")
    return text.removeprefix("-") if text.strip("-") else ""


def text_of(comment: str) -> Direction | None:
    """Of a layout comment such as "!LO:TX:b:t=Fine"."""
    settings = comment.split(":")
    text = next((setting[2:] for setting in settings if setting.startswith("t=")), "")
    text = " ".join(html.unescape(text.replace("\\n", " ")).split())
    if text in _SIGNS_IN_TEXT:
        return Direction(_ZERO, "jump", _SIGNS_IN_TEXT[text])
    if text in ("", "P"):  # "P" flags a problem for the editors
        return None
    words = Direction(_ZERO, "words", re.sub(r"\[([-a-z]+)\]", _note_sign, text))
    return replace(words, is_below="b" in settings)


def _note_sign(name: re.Match[str]) -> str:
    return _NOTES_IN_TEXT.get(name[1], name[0])
