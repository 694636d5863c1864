"""Lead sheets, folk tunes and hymns."""

from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structure
from structure.corrections import Corrections
from structure.report.text import phrases, summary
from xunpu.practice import for_instrument
from xunpu.score import Chord, Direction, Key
from xunpu.score.pitch import name_of

SYMBOLS = ["C", "Dm7", "G7/B", "F/G", "Bbmaj7", "F#m7b5", "Asus4", "Ebdim7", "E+", "Ab13", "Gm6"]


def without_mode(score):
    return replace(score, measures=tuple(replace(m, mode="") for m in score.measures))


def numerals(score):
    return " ".join(chord.numeral for chord in structure.analyze(score).harmony)


def closes(score):
    return [(cadence.measure, cadence.type) for cadence in structure.analyze(score).cadences]


@settings(max_examples=15)
@given(st.lists(st.sampled_from(SYMBOLS), min_size=1, max_size=9))
def test_every_chord_has_its_symbols_root_and_bass(tune, symbols):
    score = tune(" | ".join(f'"{symbol}"C E G E' for symbol in symbols))
    chords = {h.measure: (h.root, h.bass) for h in structure.analyze(score).harmony}
    printed = map(Chord.parse, symbols)
    assert list(chords.values()) == [(name_of(c.root), name_of(c.lowest)) for c in printed]


def test_symbols_are_named_for_what_they_lead_to(tune):
    score = tune('"C"E4 | "A7"E4 | "Dm"F4 | "F#dim7"A4 | "Gsus4"G2 "G7/B"D2 | "C"C4 |]')
    assert numerals(score) == "I V7/ii ii viio7/V V(4) V65 I"


def test_symbols_that_were_typed_as_words_count_too(tune):
    score = tune('"^C"E4 | "^Am7"E4 | "^Fmaj7"E4 | "^G7"D4 | "^C"C4 |]')
    assert numerals(score) == "I vi7 IVM7 V7 I"


def test_a_chart_without_notes_is_analysed(tune):
    score = tune('"G"z4 | "Em"z4 | "D7"z4 | "G"z4 | G4 |]', "G").until(4)
    assert (numerals(score), closes(score)[-1][0]) == ("I vi V7 I", 4)
    assert structure.last_boundary(score, structure.analyze(score)).after == 4
    for_drums = replace(score, parts=(replace(score.parts[0], is_drums=True),))
    assert numerals(for_drums) == "I vi V7 I"


@pytest.mark.parametrize("instrument", ["flute", "clarinet", "alto sax"])
def test_a_tune_is_in_the_key_that_sounds_whoever_reads_it(instrument, tune):
    score = without_mode(tune("C D E G | G A G D | G B d B | G D C2 |]"))  # neither F nor F sharp
    assert str(structure.analyze(for_instrument(score, instrument)).key) == "C"
    assert numerals(for_instrument(score, instrument)) == numerals(score)


@pytest.mark.parametrize(("key", "mode"), [("a", "yu"), ("F", "")])
def test_a_corrected_key_renames_a_pentatonic_mode(key, mode, tune):
    score = tune(2 * "E G A c | c A G2 | G A E D | C D E A |" + "A G E D | C4 |]")
    corrections = Corrections(keys=((1, Fraction(0), Key.parse(key)),))
    assert corrections.applied_to(structure.analyze(score)).pentatonic == mode


def test_one_stray_symbol_does_not_hold_for_a_whole_piece(minuet):
    first = replace(minuet.measures[0], directions=(Direction.of_chord(0, Chord.parse("G")),))
    analysis = structure.analyze(replace(minuet, measures=(first, *minuet.measures[1:])))
    assert "D" in {chord.root for chord in analysis.harmony}


def test_a_verse_that_stops_on_the_dominant_has_a_half_cadence(song):
    assert closes(song("lead"))[-1] == (8, "HC")
    assert "PAC" not in dict(closes(song("lead"))).values()


def test_a_tied_last_note_belongs_to_its_phrase(song):
    score = song("jazz")
    assert [close for close in closes(score) if close[0] > 12] == [(15, "PAC")]
    assert list(phrases(score, structure.analyze(score)))[-1].bars.endswith("-16")


def test_a_second_ending_is_no_phrase_of_its_own(tune):
    score = tune('|: "C"C D E F | "C"G2 E2 | "F"A2 "G7"D2 |1 "G"D4 :|2 "C"C4 |]')
    analysis = structure.analyze(score)
    assert [boundary.after for boundary in analysis.boundaries] == [5]
    assert [phrase.bars for phrase in phrases(score, analysis)] == ["1-5"]


def test_a_hymns_lines_end_at_its_fermatas(tune):
    score = tune("C C G G | A A HG2 | F F E E | D E F G | HE D D E | D D HC2 |]")
    assert [boundary.after for boundary in structure.analyze(score).boundaries] == [2, 5, 6]


@pytest.mark.parametrize("is_stated", [True, False])
def test_a_dorian_tune_closes_on_its_own_tonic(is_stated, song):
    analysis = structure.analyze(song("folk") if is_stated else without_mode(song("folk")))
    assert {str(analysis.key), *(str(chord.key) for chord in analysis.harmony)} == {"E Dorian"}
    assert analysis.harmony[-1].numeral == "i"
    assert (analysis.cadences[-1].measure, analysis.cadences[-1].type != "HC") == (9, True)


def test_chords_tell_of_a_mode_too(tune):
    score = tune(2 * '"G"G2 B2 | "F"A2 F2 | "C"E2 G2 | "G"G4 |')
    assert str(structure.analyze(score).key) == "G Mixolydian"
    assert numerals(score).startswith("I bVII IV I")


@pytest.mark.parametrize("name", ["ante", "period"])
def test_a_tune_that_stops_on_its_second_degree_is_not_dorian(name, song):
    assert str(structure.analyze(song(name)).key) == "F"


@pytest.mark.parametrize(
    ("close", "expected"),
    [
        ("A G E D | C4", "C major, pentatonic (gong)"),
        ("d c A c | G4", "G major, pentatonic (zhi)"),
        ("e d c G | A4", "A minor, pentatonic (yu)"),
    ],
)
def test_a_pentatonic_tune_is_in_the_mode_of_its_last_note(close, expected, tune):
    score = tune(2 * "E G A c | c A G2 | G A E D | C D E A |" + f"{close} |]")
    assert summary(score, structure.analyze(score)).startswith(expected)


@pytest.mark.parametrize("name", ["jazz", "hymn", "period", "pop", "chords", "minuet"])
def test_cadences_agree_with_their_numerals(name, song, minuet):
    analysis = structure.analyze(minuet if name == "minuet" else song(name))
    assert analysis.cadences
    for cadence in analysis.cadences:
        place = cadence.measure, cadence.onset
        goal = [chord for chord in analysis.harmony if (chord.measure, chord.onset) <= place][-1]
        degree = goal.numeral.partition("/")[0].rstrip("M+(1234567)").upper()
        assert degree == {"HC": "V", "PAC": "I", "IAC": "I", "PC": "I"}.get(cadence.type, degree)
