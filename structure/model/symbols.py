"""A score's printed chord symbols."""

from contextlib import suppress
from fractions import Fraction

import numpy as np

from structure.model.notes import BlockChord, Notes, ticks
from xunpu.errors import OptionError
from xunpu.score import Chord, Direction, Score
from xunpu.score.concert import fifths_to_sounding

Symbols = list[tuple[Fraction, Chord | None]]  # None is "N.C."

# Measures for which a symbol holds, over an accompaniment and over a tune alone. A symbol that
# stands by itself in a sonata says nothing of the next page.
_HOLDS_ACCOMPANIED, _HOLDS_ALONE = 4, 16
# The places of a third, a fifth and a seventh above the root -> the analyst's type of chord.
_TRIADS = {(4, 1): "M", (-3, 1): "m", (-3, -6): "o", (4, 8): "+"}
_SEVENTHS = {("M", -2): "Mm7", ("m", -2): "mm7", ("M", 5): "MM7", ("o", -9): "o7",
             ("o", -2): "%7", ("+", -2): "+7"}  # fmt: skip


def printed_chords(score: Score) -> Symbols:
    """The chord symbols as they sound, with their times in quarters from the start."""
    symbols: dict[Fraction, Chord | None] = {}
    shifts: dict[int, int] = {}
    typed = _typed_as_words(score)
    for measure, start in zip(score.measures, score.starts(), strict=False):
        words = [typed[d] for d in measure.directions if d.kind == "words" and d in typed]
        for symbol in (d for d in (*measure.directions, *words) if d.kind == "chord"):
            if symbol.part not in shifts:
                shifts[symbol.part] = fifths_to_sounding(score, symbol.part)
            chord = symbol.chord and symbol.chord.transposed(shifts[symbol.part])
            symbols.setdefault(start + symbol.onset, chord)
    return sorted(symbols.items(), key=lambda symbol: symbol[0])


def _typed_as_words(score: Score) -> dict[Direction, Direction]:
    """Some lead sheets have symbols as plain text. Bare letters alone may name sections."""
    typed = {}
    for words in (d for m in score.measures for d in m.directions if d.kind == "words"):
        with suppress(OptionError):
            typed[words] = Direction.of_chord(words.onset, Chord.parse(words.text), words.part)
    is_chart = len({symbol.text for symbol in typed.values() if len(symbol.text) > 1}) > 1
    return typed if is_chart else {}


def in_force(symbols: Symbols, notes: Notes) -> dict[int, Chord | None]:
    """By their ticks, in order, with None wherever one has lapsed before the next."""
    holds = _HOLDS_ALONE if not len(notes.midi) or notes.is_one_voice else _HOLDS_ACCOMPANIED
    timed = {ticks(time): chord for time, chord in symbols if 0 <= ticks(time) < notes.starts[-1]}
    times = np.array([*timed, notes.starts[-1]])
    lapses = notes.starts[np.minimum(notes.measure_at(times[:-1]) + holds, len(notes.lead_in))]
    timed |= dict.fromkeys(lapses[lapses < times[1:]].tolist())
    return {time: timed[time] for time in sorted(timed)}


def blocks_of(symbols: dict[int, Chord | None]) -> list[BlockChord]:
    return [(time, (c.lowest, *c.tones[:4]) if c else ()) for time, c in symbols.items()]


def type_of(chord: Chord) -> str:
    """The one of `CHORD_TYPES` under its added notes. A missing third is taken for major."""
    above = {tone - chord.root for tone in chord.tones}
    third = -3 if -3 in above and 4 not in above else 4
    triad = next(
        (kind for (t, fifth), kind in _TRIADS.items() if t == third and fifth in above), "M"
    )
    return next(
        (kind for (on, top), kind in _SEVENTHS.items() if on == triad and top in above), triad
    )
