"""Spelled pitches and keys. `fifths` counts along the line of fifths: F is -1, C is 0, G is 1."""

import re
from dataclasses import dataclass

from xunpu.errors import OptionError

LETTERS = "CDEFGAB"
_SEMITONES = dict(zip(LETTERS, (0, 2, 4, 5, 7, 9, 11), strict=True))
_BY_FIFTHS = "FCGDAEB"
# Mode -> its tonic on the white keys, in fifths.
MODES = {"major": 0, "minor": 3, "dorian": 2, "phrygian": 4, "lydian": -1, "mixolydian": 1,
         "locrian": 5}  # fmt: skip


def name_of(fifths: int) -> str:
    """`name_of(6)` is "F#", `name_of(-2)` is "Bb"."""
    alter, letter = divmod(fifths + 1, 7)
    return _BY_FIFTHS[letter] + "#" * alter + "b" * -alter


def fifths_of(name: str) -> int:
    return _BY_FIFTHS.index(name[0].upper()) - 1 + 7 * (name.count("#") - name[1:].count("b"))


def nearest_spelling(pitch_class: int, centre: float) -> int:
    """The place on the line of fifths, nearest to `centre`, that sounds as `pitch_class`."""
    fifths = pitch_class * 7 % 12
    return fifths + 12 * round((centre - fifths) / 12)


def signature_alter(letter: str, signature: int) -> int:
    """What a key signature of so many sharps (or flats, if negative) does to a letter."""
    return (signature - _BY_FIFTHS.index(letter) + 6) // 7


@dataclass(frozen=True, slots=True)
class Pitch:
    letter: str
    alter: int
    octave: int  # middle C is C4

    @classmethod
    def spelled(cls, midi: int, fifths: int) -> "Pitch":
        alter, index = divmod(fifths + 1, 7)
        letter = _BY_FIFTHS[index]
        return cls(letter, alter, (midi - alter - _SEMITONES[letter]) // 12 - 1)

    @classmethod
    def at(cls, diatonic: int, alter: int = 0) -> "Pitch":
        return cls(LETTERS[diatonic % 7], alter, diatonic // 7)

    @property
    def midi(self) -> int:
        return 12 * self.octave + 12 + _SEMITONES[self.letter] + self.alter

    @property
    def diatonic(self) -> int:
        """Staff steps above C0."""
        return 7 * self.octave + LETTERS.index(self.letter)

    @property
    def fifths(self) -> int:
        return _BY_FIFTHS.index(self.letter) - 1 + 7 * self.alter

    def transposed(self, steps: int, semitones: int) -> "Pitch":
        natural = Pitch.at(self.diatonic + steps)
        return Pitch.at(natural.diatonic, self.midi + semitones - natural.midi)

    def __str__(self) -> str:
        return f"{name_of(self.fifths)}{self.octave}"


@dataclass(frozen=True, slots=True)
class Key:
    tonic: int  # on the line of fifths
    mode: str = "major"  # one of MODES

    @classmethod
    def parse(cls, text: str) -> "Key":
        """ "Eb" and "E-flat major" are major; "f#", "F#m" and "F# minor" are minor; "E dorian"."""
        plain = re.sub(r"[- ]?flat|♭", "b", re.sub(r"[- ]?sharp|♯", "#", text.strip()))
        if found := re.fullmatch(r"([A-Ga-g][#b]?) ?([A-Za-z]*)", plain):
            unnamed = "minor" if plain[0].islower() else "major"
            if mode := mode_named(found[2]) if found[2] else unnamed:
                key = cls(fifths_of(found[1]), mode)
                if abs(key.signature) <= 7:
                    return key
        raise OptionError(f"{text!r} is not a key: write it like Eb, f#, 'F# minor' or 'E dorian'")

    @classmethod
    def of_signature(cls, signature: int, mode: str = "major") -> "Key":
        return cls(signature + MODES[mode], mode)

    @property
    def is_minor(self) -> bool:
        """Whether its third is, as in the Dorian mode."""
        return MODES[self.mode] >= MODES["dorian"]

    @property
    def plain(self) -> "Key":
        """The major or minor key with the same tonic and third."""
        return Key(self.tonic, "minor" if self.is_minor else "major")

    @property
    def signature(self) -> int:
        return self.tonic - MODES[self.mode]

    @property
    def places(self) -> range:
        """Of its seven notes, on the line of fifths; minor is the natural minor."""
        return range(self.signature - 1, self.signature + 6)

    @property
    def centre(self) -> float:
        """On the line of fifths: its notes, chromatic ones too, are spelled nearest to this.

        A minor key's leading note lies far to the sharp side, and so does its centre.
        """
        return self.signature + (3.2 if self.mode == "minor" else 2.2)

    @property
    def pitch_class(self) -> int:
        return self.tonic * 7 % 12

    @property
    def scale(self) -> tuple[int, ...]:
        """The semitones of its seven degrees above the tonic; minor is the natural minor."""
        return tuple(sorted(7 * (place - MODES[self.mode]) % 12 for place in range(-1, 6)))

    @property
    def in_words(self) -> str:
        is_church_mode = self.mode not in ("major", "minor")
        return f"{name_of(self.tonic)} {self.mode.title() if is_church_mode else self.mode}"

    def __str__(self) -> str:
        name = name_of(self.tonic)
        return {"major": name, "minor": name.lower()}.get(self.mode, self.in_words)


def mode_named(name: str) -> str:
    """The one of MODES that "Dor", "m" or "aeolian" stands for; "" if there is none."""
    name = name.strip()
    names = {mode: mode for mode in MODES} | {"ionian": "major", "aeolian": "minor"}
    short = {"m": "minor", "M": "major"} | {full[:3]: mode for full, mode in names.items()}
    return short.get(name) or (names | short).get(name.lower(), "")
