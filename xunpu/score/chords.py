"""Chords, as lead sheets print them. Tones are places on the line of fifths, as in `pitch`."""

import re
from dataclasses import dataclass, replace

from xunpu.errors import OptionError
from xunpu.score.pitch import fifths_of, name_of

# The symbol's suffix -> its degrees.
QUALITIES = {
    "": "1 3 5", "m": "1 b3 5", "dim": "1 b3 b5", "aug": "1 3 #5", "5": "1 5",
    "sus2": "1 2 5", "sus4": "1 4 5", "7sus4": "1 4 5 b7", "6": "1 3 5 6", "m6": "1 b3 5 6",
    "7": "1 3 5 b7", "maj7": "1 3 5 7", "m7": "1 b3 5 b7", "mmaj7": "1 b3 5 7",
    "dim7": "1 b3 b5 bb7", "m7b5": "1 b3 b5 b7", "aug7": "1 3 #5 b7",
    "9": "1 3 5 b7 9", "maj9": "1 3 5 7 9", "m9": "1 b3 5 b7 9",
    "11": "1 5 b7 9 11", "maj11": "1 3 5 7 9 11", "m11": "1 b3 5 b7 9 11",
    "13": "1 3 5 b7 9 13", "maj13": "1 3 5 7 9 13", "m13": "1 b3 5 b7 9 13",
}  # fmt: skip
# Other ways to write a suffix, applied in this order.
_RESPELLINGS = (
    (r"[(),\s]", ""), ("♭", "b"), ("♯", "#"), ("omit", "no"), (r"^dom(?=\d)", ""),
    ("^([Mm]in?|-)", "m"), ("^m/", "m"), (r"[Δ△^](?!\d)", "maj7"),
    (r"Maj|MAJ|ma(?![jd])|M|[Δ△^]", "maj"), (r"^maj(?!7|9|1)", ""), ("^[°o]", "dim"),
    ("^[øØ]7?", "m7b5"), (r"^7(\+|aug)(?!\d)", "aug7"), (r"^\+", "aug"), (r"sus(?!\d)", "sus4"),
    ("^9sus4", "7sus4add9"), ("^13sus4", "7sus4add9add13"), ("6/?9", "6add9"), ("7/9", "9"),
    ("^2$", "add9"), (r"-(?=\d)", "b"), (r"\+(?=\d)", "#"), (r"^7([#b]\d+)sus4", r"7sus4\1"),
    (r"^7?alt\.?$", "7#5#9"), ("^7sus2", "9no3"),
)  # fmt: skip
_CHANGE = r"(?:add[#b]?|no|[#b])(?:1[13]|[2-79])"
_SUFFIX = re.compile(f"({'|'.join(sorted(QUALITIES, key=len, reverse=True))})((?:{_CHANGE})*)")
_SYMBOL = re.compile(r"([A-G][#b♯♭]?)(.*?)(?:/([A-G][#b♯♭]?))?")
_FIFTHS_OF_DEGREE = (0, 2, 4, -1, 1, 3, 5)  # of the major scale


@dataclass(frozen=True, slots=True)
class Chord:
    root: int
    quality: str = ""  # one of QUALITIES
    bass: int | None = None  # if it is not the root
    changes: tuple[str, ...] = ()  # such as "b9", "add9" or "no3"

    @classmethod
    def parse(cls, text: str) -> "Chord":
        """From "F#m7b5", "Bb7(b9)", "C/E" and the usual other spellings."""
        symbol, found = _SYMBOL.fullmatch(text.strip()), None
        if symbol:
            suffix = symbol[2]
            for pattern, plain in _RESPELLINGS:
                suffix = re.sub(pattern, plain, suffix)
            found = _SUFFIX.fullmatch(suffix)
        if not symbol or not found:
            raise OptionError(f"{text!r} is not a chord: write them like C, F#m, Bb7 or G/B")
        chord = cls(_place(symbol[1]), found[1], None, tuple(re.findall(_CHANGE, found[2])))
        return chord.over(_place(symbol[3] or symbol[1]))

    @property
    def tones(self) -> tuple[int, ...]:
        """From the root upwards. A bass that is foreign to the chord is not among them."""
        degrees = {degree.lstrip("#b"): degree for degree in QUALITIES[self.quality].split()}
        for change in self.changes:
            degree = change.removeprefix("add")
            if change.startswith("no"):
                degrees.pop(change.removeprefix("no"), None)
            else:
                degrees[degree.lstrip("#b")] = degree
        return tuple(self.root + _above_root(degree) for degree in degrees.values())

    @property
    def lowest(self) -> int:
        return self.root if self.bass is None else self.bass

    @property
    def pitch_classes(self) -> frozenset[int]:
        return frozenset(7 * tone % 12 for tone in (*self.tones, self.lowest))

    def over(self, bass: int) -> "Chord":
        return replace(self, bass=None if (bass - self.root) % 12 == 0 else bass)

    def transposed(self, fifths: int) -> "Chord":
        return replace(self, root=self.root + fifths).over(self.lowest + fifths)

    def __str__(self) -> str:
        changes = "".join(self.changes)
        if not self.quality and changes.startswith(("#", "b")):
            changes = f"({changes})"  # or it would read as the root's accidental
        slash = "" if self.bass is None else f"/{name_of(self.bass)}"
        return name_of(self.root) + self.quality + changes + slash


def _place(name: str) -> int:
    return fifths_of(name.replace("♯", "#").replace("♭", "b"))


def _above_root(degree: str) -> int:
    natural = _FIFTHS_OF_DEGREE[(int(degree.lstrip("#b")) - 1) % 7]
    return natural + 7 * (degree.count("#") - degree.count("b"))


def parse_chart(text: str) -> list[list[Chord | None]]:
    """Each bar's chords, which share it equally; None is "N.C.".

    "C Am F G" has a chord a bar, and "C Am | F G" two. "%" repeats a bar, and "/" a chord.
    """
    bars: list[list[Chord | None]] = []
    for bar in text.split("|") if "|" in text else text.split():
        chords: list[Chord | None] = []
        for name in bar.split():
            if name == "%" and bars:
                chords += bars[-1]
            elif name == "/" and (chords or bars):
                chords.append((chords or bars[-1])[-1])
            else:
                chords.append(None if name in ("N.C.", "NC") else Chord.parse(name))
        if chords:
            bars.append(chords)
    if not bars:
        raise OptionError("give the chords like 'C | Am | F G'")
    return bars
