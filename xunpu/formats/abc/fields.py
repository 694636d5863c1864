"""What the fields for metre, key, clef, tempo and the order of parts say."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from xunpu import limits
from xunpu.formats.abc.text import unescaped
from xunpu.formats.abc.tokens import ACCIDENTAL, ALTERS, PITCH, diatonic_of
from xunpu.formats.signs import interval_of, metre_of, mode_of, tempo_mark
from xunpu.score import Clef, Direction, Key, Metre, Pitch
from xunpu.score.pitch import LETTERS, fifths_of, mode_named, signature_alter
from xunpu.xml import whole_number

_CLEFS = {"treble": ("G", 2), "bass": ("F", 4), "baritone": ("F", 3), "tenor": ("C", 4),
          "alto": ("C", 3), "mezzosoprano": ("C", 2), "soprano": ("C", 1),
          "perc": ("percussion", 2), "G": ("G", 2), "F": ("F", 4), "C": ("C", 3),
          "P": ("percussion", 2), "none": ("G", 2)}  # fmt: skip
_CLEF = re.compile(rf"({'|'.join(_CLEFS)})(?:ussion)?([1-5]?)(?:([-+^_])(8|15))?")
_PROPERTY = re.compile(r'(?:([A-Za-z]+) ?= ?)?("[^"]*"|\S+)')
_TONIC = re.compile(r"([A-Ga-g][#b]?)( ?[A-Za-z]*)")
_KEY_ACCIDENTAL = re.compile(rf"({ACCIDENTAL})([A-Ga-g])")
_KEY_ACCIDENTALS = re.compile(rf"(?<!\S)(?:exp\b|(?:{_KEY_ACCIDENTAL.pattern})+(?!\S))")
_BAGPIPES = "Amix"
_MOST_OCTAVES = 4  # that a voice is moved by


@dataclass(frozen=True)
class Signature:
    """`alters` are those of C to B. Where no usual signature has them, `sharps` is only near."""

    sharps: int = 0
    mode: str = ""
    alters: tuple[int, ...] = (0,) * 7


@dataclass(frozen=True)
class PitchSettings:
    """How a voice's letters become written and sounding pitches."""

    clef: Clef | None = None
    clef_octaves: int = 0  # the 8 of "treble-8" moves the notes; that of "treble_8" doesn't
    octaves: int = 0
    middle: int | None = None  # the letter on the middle line, in steps above C0
    semitones: int = 0
    midi_semitones: int = 0

    @property
    def written_octaves(self) -> int:
        return self.clef_octaves + self.octaves + self._middle_octaves

    @property
    def transposition(self) -> tuple[int, int]:
        return interval_of(self.semitones + self.midi_semitones - 12 * self._middle_octaves)

    @property
    def _middle_octaves(self) -> int:
        """`middle=` moves the print, and not the sound."""
        if self.middle is None or self.clef is None:
            return 0
        return round((replace(self.clef, octave=0).bottom_line + 4 - self.middle) / 7)


def read_metre(text: str) -> Metre | None:
    """None for free metre."""
    if symbol := re.match(r"C(\|?)(?![\w/])", text):
        return Metre(2, 2, "cut") if symbol[1] else Metre(4, 4, "common")
    found = re.search(r"(\d[\d+ ]{0,40})\)? ?/ ?(\d{1,3})", text)
    return metre_of(found[1], int(found[2])) if found else None


def read_unit(text: str) -> Fraction | None:
    """In quarters."""
    found = re.match(r"([1-9]\d?)(?: ?/ ?([1-9]\d{0,2}))?", text)
    return Fraction(4 * int(found[1]), int(found[2] or 1)) if found else None


def default_unit(metre: Metre | None) -> Fraction:
    return Fraction(1, 4) if metre and metre.quarters < 3 else Fraction(1, 2)


def read_key(text: str, before: Signature) -> tuple[Signature, str]:
    """The signature of a K: field, and the rest of the field. A bare clef keeps the key."""
    text = re.sub("^H[Pp]", _BAGPIPES, text.replace("♯", "#").replace("♭", "b"))
    if not text or text.lower().startswith("none"):
        return Signature(), text[len("none") :]
    key, rest = _key(text)
    signature = Signature(key.signature, key.mode, _alters(key.signature)) if key else before
    changes = " ".join(found[0] for found in _KEY_ACCIDENTALS.finditer(rest))
    if changes:
        signature = _changed(signature, changes, key)
    sharps = min(max(signature.sharps, -7), 7)
    if sharps != signature.sharps:
        signature = Signature(sharps, "", signature.alters)
    return signature, _KEY_ACCIDENTALS.sub("", rest)


def _key(text: str) -> tuple[Key | None, str]:
    found = _TONIC.match(text)
    if not found:
        return None, text
    word, rest = found[2].strip(), text[found.end() :]
    is_property = found[2] == " m" and rest.startswith("=")
    if mode := "" if is_property else mode_named(word[:3]):
        return Key(fifths_of(found[1]), mode), rest
    if found[1][0].isupper() or not word:
        return Key(fifths_of(found[1])), text[found.end(1) :]
    return None, text


def _alters(sharps: int) -> tuple[int, ...]:
    return tuple(signature_alter(letter, sharps) for letter in LETTERS)


def _changed(signature: Signature, changes: str, key: Key | None) -> Signature:
    if "exp" in changes:
        signature = Signature()
    alters = list(signature.alters)
    for accidental, letter in _KEY_ACCIDENTAL.findall(changes):
        alters[LETTERS.index(letter.upper())] = ALTERS[accidental]
    if tuple(alters) != _alters(sum(alters)):
        return replace(signature, alters=tuple(alters))
    return Signature(sum(alters), mode_of(key.tonic, sum(alters)) if key else "", tuple(alters))


def read_properties(text: str) -> tuple[dict[str, str], list[str]]:
    """The `name=value` pairs of a K: or V: field, a bare clef among them, and its other words."""
    properties, words = {}, []
    for name, value in _PROPERTY.findall(text):
        if name or (len(value) > 2 and _CLEF.fullmatch(value.lower())):
            properties[name.lower() or "clef"] = value.strip('"')
        else:
            words.append(value)
    return properties, words


def read_staff(properties: dict[str, str], staff: PitchSettings) -> PitchSettings:
    name = properties.get("clef") or properties.get("cl", "")
    if found := _CLEF.fullmatch(name.lower() if len(name) > 2 else name.upper()):
        sign, line = _CLEFS[found[1]]
        side = found[3] or ""
        octaves = {"8": 1, "15": 2}.get(found[4], 0) * (-1 if side in ("-", "_") else 1)
        clef = Clef(sign, int(found[2] or line), octaves)
        staff = replace(staff, clef=clef, clef_octaves=octaves * (side in "+-"), middle=None)
    if re.fullmatch(PITCH, middle := properties.get("middle") or properties.get("m", "")):
        staff = replace(staff, middle=diatonic_of(middle))
    if octaves_text := properties.get("octave"):
        staff = replace(staff, octaves=semitones_in(octaves_text, 12) // 12)
    if semitones := properties.get("transpose") or properties.get("t"):
        staff = replace(staff, semitones=semitones_in(semitones))
    return staff


def semitones_in(text: str, step: int = 1) -> int:
    semitones = step * whole_number(text)
    limits.check(abs(semitones), 12 * _MOST_OCTAVES, "semitones of transposition")
    return semitones


def read_pitch(text: str) -> Pitch | None:
    """A lone note in a directive, such as "^c'"."""
    found = re.fullmatch(rf"({ACCIDENTAL})?({PITCH})", text)
    return Pitch.at(diatonic_of(found[2]), ALTERS.get(found[1], 0)) if found else None


def read_tempo(text: str, unit: Fraction) -> list[Direction]:
    """The words and the rate of a Q: field. A rate that names no beat counts unit notes."""
    words = " ".join(filter(None, map(unescaped, re.findall(r'"([^"]*)"', text))))
    beats, _, rate = re.sub(r'"[^"]*"', "", text).rpartition("=")
    lengths = re.findall(r"(\d{1,3}) ?/ ?([1-9]\d{0,2})", beats)
    beat = sum(Fraction(4 * int(count), int(part)) for count, part in lengths)
    number = re.search(r"\d{1,4}(\.\d+)?", rate)
    if not number:
        words = words or unescaped(rate)
    marks = [Direction(Fraction(0), "words", words)] if words else []
    if number and "/" not in rate:
        beat = beat or unit * whole_number(beats, 1)
        marks += tempo_mark(Fraction(0), float(number[0]) * beat)
    return marks


def read_order(text: str) -> str:
    """The letters of a header's P: field in playing order: "(AB)2C" is "ABABC". "" for prose."""
    order = re.sub(r"[.\s,-]", "", text)
    if not re.fullmatch(r"[A-Z()\d]{1,999}", order):
        return ""

    def repeated(found: re.Match[str]) -> str:
        letters, times = found[1] or found[3] or "", int(found[2] or found[4] or 1)
        limits.check(len(letters) * times + len(order), limits.MEASURES, "parts to play")
        return letters * times

    changes = 1
    while changes:
        order, changes = re.subn(
            r"\(([A-Z]*)\)(\d{0,5})|([A-Z])(\d{1,5})", repeated, order, count=1
        )
    return order if order.isalpha() else ""
