"""A person's corrections, which win over any analysis of the same score."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from structure.harmony.modes import pentatonic_in
from structure.harmony.numerals import numeral
from structure.model.vocabulary import CHORD_TYPES
from xunpu.errors import OptionError
from xunpu.score import Key
from xunpu.score.analysis import Analysis, Boundary, Harmony
from xunpu.score.pitch import fifths_of, name_of

_Place = tuple[int, Fraction]  # a measure, and an onset in it
_BARS_END = Fraction(10**6)  # later than any onset
_FIFTHS = {"I": 0, "V": 1, "II": 2, "VI": 3, "III": 4, "VII": 5, "IV": -1}  # in major
_DEGREE = "([#b]{0,2})(VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)"
_NUMERAL = re.compile(rf"{_DEGREE}([o%+M]?)(64|65|43|42|6|7|9|2|)(?:\(([-+#b\d]+)\))?")
# Figures -> the inversion, and whether the chord has a seventh.
_FIGURES = {"": (0, False), "6": (1, False), "64": (2, False), "7": (0, True), "9": (0, True),
            "65": (1, True), "43": (2, True), "42": (3, True), "2": (3, True)}  # fmt: skip
_AUGMENTED_SIXTHS = {"Ger": (6, 1), "It": (6, 1), "Fr": (2, 2)}  # the root, and usual inversion
_RESPELLINGS = (
    (r"\s", ""), ("♭", "b"), ("♯", "#"), ("[°º]", "o"), ("[øØ]", "%"), ("maj", "M"),
    (r"(?<=\d)/(?=\d)", ""), ("^N", "bII"), ("^Cad64$", "V(64)"), (r"^(Ger|It|Fr)[+\d]*", r"\1"),
)  # fmt: skip


class _Meaning(NamedTuple):
    root: int  # on the line of fifths
    kind: str  # one of CHORD_TYPES
    inversion: int
    suspension: str
    tonicised: Key


def checked_numeral(text: str) -> str:
    """A Roman numeral as analyses write it. Raises `OptionError` if the text is none."""
    plain = text
    for pattern, usual in _RESPELLINGS:
        plain = re.sub(pattern, usual, plain)
    if not _meaning(plain, Key(0)):
        raise OptionError(f"{text!r} is not a numeral: write it like I, ii6, V7, viio or V65/V")
    return plain


def _root(signs: str, degree: str, key: Key) -> int:
    place = key.tonic + _FIFTHS[degree.upper()]
    in_the_scale = (place - key.plain.signature + 1) % 7 + key.plain.signature - 1
    return in_the_scale + 7 * (signs.count("#") - signs.count("b"))


def _meaning(text: str, key: Key) -> _Meaning | None:
    figure, *targets = text.split("/")
    for target in reversed(targets):
        if not (found := re.fullmatch(_DEGREE, target)):
            return None
        key = Key(_root(found[1], found[2], key), "minor" if found[2].islower() else "major")
    if figure in _AUGMENTED_SIXTHS:
        above, inversion = _AUGMENTED_SIXTHS[figure]
        return _Meaning(key.tonic + above, figure, inversion, "", key)
    if not (found := _NUMERAL.fullmatch(figure)):
        return None
    signs, degree, form, figures, suspension = found.groups("")
    inversion, has_seventh = _FIGURES[figures]
    third = "m" if degree.islower() else "M"
    if has_seventh or form == "%":
        kind = {"": f"{third}m7", "M": "MM7"}.get(form, f"{form}7")
    else:
        kind = form or third
    return _Meaning(_root(signs, degree, key), kind, inversion, suspension, key)


def _named(chord: Harmony, text: str) -> Harmony:
    """With this numeral, and the root, bass and type that it stands for in the chord's key."""
    if not (meant := _meaning(text, chord.key)):
        return replace(chord, numeral=text)
    if meant.tonicised.is_minor and text.startswith(("viio", "vii%")):
        return _named(chord, f"#{text}")  # textbooks leave the leading note's sharp unsaid
    bass = meant.root + CHORD_TYPES[meant.kind][meant.inversion]
    return replace(
        chord, numeral=text, root=name_of(meant.root), bass=name_of(bass), type=meant.kind
    )


def _heard_in(chord: Harmony, key: Key) -> Harmony:
    """The same notes, under their numeral in another key."""
    meant, root = _meaning(chord.numeral, chord.key), fifths_of(chord.root)
    is_applied = meant and meant.tonicised != chord.key and meant.tonicised.tonic != key.tonic
    text = chord.numeral
    with suppress(KeyError, ValueError):  # a chord of no known type keeps its numeral
        inversion = CHORD_TYPES[chord.type].index(fifths_of(chord.bass) - root)
        tonicised = meant.tonicised if meant and is_applied else key
        text = numeral(
            root, chord.type, inversion, meant.suspension if meant else "", key, tonicised
        )
    return replace(chord, key=key, numeral=text)


def _starting_at(chords: dict[_Place, Harmony], place: _Place) -> Harmony:
    """The chord in force there, as if it began there."""
    in_force = chords[max((other for other in chords if other <= place), default=min(chords))]
    return replace(in_force, measure=place[0], onset=place[1])


@dataclass(frozen=True)
class Corrections:
    """Measures are counted from 1. Later entries win."""

    numerals: tuple[tuple[int, Fraction, str], ...] = ()  # measure, onset and numeral
    boundaries: tuple[tuple[int, bool], ...] = ()  # measure, and whether a phrase ends in it
    keys: tuple[tuple[int, Fraction, Key], ...] = ()  # each holds up to the next change of key

    def moved(self, to: Callable[[int, Fraction], _Place | None]) -> "Corrections":
        """After bars were added, removed or cut. `to` gives a place's new one, or None."""
        return Corrections(
            tuple((*new, text) for m, onset, text in self.numerals if (new := to(m, onset))),
            tuple((new[0], is_end) for m, is_end in self.boundaries if (new := to(m, _BARS_END))),
            tuple((*new, key) for m, onset, key in self.keys if (new := to(m, onset))),
        )

    def applied_to(self, analysis: Analysis) -> Analysis:
        chords = {(chord.measure, chord.onset): chord for chord in analysis.harmony}
        for measure, onset, key in self.keys:
            chords[measure, onset] = _starting_at(chords, (measure, onset))
            later = [chords[place] for place in sorted(chords) if place >= (measure, onset)]
            _, same = next(groupby(later, lambda chord: chord.key))
            chords |= {(chord.measure, chord.onset): _heard_in(chord, key) for chord in same}
        for measure, onset, text in self.numerals:
            chords[measure, onset] = _named(_starting_at(chords, (measure, onset)), text)
        ends = {boundary.after: boundary for boundary in analysis.boundaries}
        chances = dict(enumerate(analysis.phrase_end_probabilities, 1))
        for measure, is_end in self.boundaries:
            ends.pop(measure, None)
            ends |= {measure: Boundary(measure, 1.0, ("your correction",))} if is_end else {}
            chances[measure] = float(is_end)
        harmony = tuple(chords[place] for place in sorted(chords))
        opens_anew = harmony and harmony[0].key != analysis.harmony[0].key
        home = harmony[0].key if opens_anew else analysis.key
        return replace(
            analysis,
            key=home,
            pentatonic=pentatonic_in(home, analysis.pentatonic, analysis.key),
            harmony=harmony,
            boundaries=tuple(ends[m] for m in sorted(ends)),
            phrase_end_probabilities=tuple(chances.values()),
        )
