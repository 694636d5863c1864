from fractions import Fraction

import pytest

from structure.corrections import Corrections, checked_numeral
from xunpu import Key, OptionError
from xunpu.score.analysis import Analysis, Harmony

C, G, ZERO = Key(0), Key(1), Fraction(0)
ANALYSIS = Analysis(
    *(C, (), ()),
    (
        Harmony(1, ZERO, C, "I", "C", "C", "M"),
        Harmony(2, ZERO, C, "V65/V", "D", "F#", "Mm7"),
        Harmony(3, ZERO, C, "V", "G", "G", "M"),
        Harmony(4, ZERO, Key(3, "minor"), "i", "A", "A", "m"),
    ),
    *((), "", (0, 0, 0, 1)),
)


def test_a_corrected_key_renames_the_chords_up_to_the_next_change():
    result = Corrections(keys=((1, ZERO, G),)).applied_to(ANALYSIS)
    assert [chord.numeral for chord in result.harmony] == ["IV", "V65", "I", "i"]
    assert result.key == G


@pytest.mark.parametrize(
    ("typed", "measure", "meant"),
    [
        ("ii6/5", 1, ("ii65", "D", "F", "mm7")),
        ("N6", 1, ("bII6", "Db", "F", "M")),
        ("V7/ii", 1, ("V7/ii", "A", "A", "Mm7")),
        ("#vii°7", 4, ("#viio7", "G#", "G#", "o7")),
        ("vii°7", 4, ("#viio7", "G#", "G#", "o7")),
        ("Ger+6", 4, ("Ger", "D#", "F", "Ger")),
    ],
)
def test_a_numeral_gives_its_chord(typed, measure, meant):
    said = Corrections(numerals=((measure, ZERO, checked_numeral(typed)),))
    chord = said.applied_to(ANALYSIS).harmony[measure - 1]
    assert (chord.numeral, chord.root, chord.bass, chord.type) == meant


@pytest.mark.parametrize("text", ["", "VIII", "Vi", "V/x", "C7"])
def test_what_is_no_numeral_is_refused(text):
    with pytest.raises(OptionError, match="is not a numeral"):
        checked_numeral(text)
