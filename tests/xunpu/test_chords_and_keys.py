from dataclasses import replace
from fractions import Fraction

import pytest

from xunpu import Chord, Key, OptionError
from xunpu.score import Direction
from xunpu.score.chords import QUALITIES
from xunpu.score.pitch import name_of


@pytest.mark.parametrize(
    ("symbol", "plain", "tones"),
    [
        ("F#m7b5", "F#m7b5", "F# A C E"),
        ("Bø", "Bm7b5", "B D F A"),
        ("E♭Δ", "Ebmaj7", "Eb G Bb D"),
        ("CM7", "Cmaj7", "C E G B"),
        ("Cmaj", "C", "C E G"),
        ("D-7", "Dm7", "D F A C"),
        ("Amadd9", "Amadd9", "A C E B"),
        ("G7(b9)", "G7b9", "G B D F Ab"),
        ("C6/9", "C6add9", "C E G A D"),
        ("Gsus", "Gsus4", "G C D"),
        ("G13sus", "G7sus4add9add13", "G C D F A E"),
        ("G7(b9)sus4", "G7sus4b9", "G C D F Ab"),
        ("C7(omit3)", "C7no3", "C G Bb"),
        ("DMin7/9", "Dm9", "D F A C E"),
        ("C7alt", "C7#5#9", "C E G# Bb D#"),
        ("C7sus2", "C9no3", "C G Bb D"),
        ("C+7", "Caug7", "C E G# Bb"),
        ("C#°7", "C#dim7", "C# E G Bb"),
        ("Cm(maj7)/Eb", "Cmmaj7/Eb", "C Eb G B"),
    ],
)
def test_symbols_are_read_as_musicians_write_them(symbol, plain, tones):
    chord = Chord.parse(symbol)
    assert (str(chord), " ".join(map(name_of, chord.tones))) == (plain, tones)
    assert Chord.parse(plain) == chord


@pytest.mark.parametrize("symbol", ["", "H7", "Cx", "C/", "Allegro"])
def test_what_is_no_chord_is_refused(symbol):
    with pytest.raises(OptionError, match="is not a chord"):
        Chord.parse(symbol)


@pytest.mark.parametrize("quality", QUALITIES)
def test_a_symbol_survives_musicxml(quality, minuet, reread):
    symbols = (
        Direction.of_chord(Fraction(0), Chord(-2, quality, 0, ("b9",))),
        Direction.of_chord(Fraction(1), None),
    )
    first = replace(minuet.measures[1], directions=symbols)
    assert reread(replace(minuet, measures=(first,))).measures[0].directions == symbols


def test_a_mode_has_its_own_signature_and_scale(minuet, reread):
    key = Key.parse("E dorian")
    assert (key.signature, key.scale, key.is_minor) == (2, (0, 2, 3, 5, 7, 9, 10), True)
    assert Key.parse(str(key)) == Key.of_signature(2, "dorian") == key
    modal = replace(minuet, measures=tuple(replace(m, mode="dorian") for m in minuet.measures))
    assert {measure.mode for measure in reread(modal).measures} == {"dorian"}
