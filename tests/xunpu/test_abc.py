from fractions import Fraction

import pytest

import xunpu
from tests.xunpu.listening import notes, pitches, players, said, timed
from xunpu import practice
from xunpu.score import Chord, Metre


@pytest.fixture
def tune(from_text):
    def read(body, key="C", head=""):
        return from_text(f"X:1\nT:Tune\nM:4/4\nL:1/4\n{head}K:{key}\n{body}\n", ".abc")

    return read


@pytest.mark.parametrize(
    ("body", "right"),
    [
        ("C/ D// E3/2 F/4", "C4@0+1/2 D4@1/2+1/4 E4@3/4+3/2 F4@9/4+1/4"),
        ("C>D E<<F", "C4@0+3/2 D4@3/2+1/2 E4@2+1/4 F4@9/4+7/4"),
        ("C>{g}[EG]", "C4@0+3/2 E4@3/2+1/2 G4@3/2+1/2"),
        ("(3:2:2C2D E", "C4@0+4/3 D4@4/3+2/3 E4@2+1"),
        ("(3C>Dz E", "C4@0+1 D4@1+1/3 E4@2+1"),
        ("[M:6/8](2C/D/ E", "C4@0+3/4 D4@3/4+3/4 E4@3/2+1"),
        ("[C2E]3/2 x G", "C4@0+3 E4@0+3/2 G4@4+1"),
        ("[M:5/4]C5|D", "C4@0+5 D4@5+1"),
        ("[C-E]2 [CE]2", "C4@0+4 E4@0+2 E4@2+2"),
        ("[CE]2-[CE]2", "C4@0+4 E4@0+4"),
        ("+CE+ +trill+D", "C4@0+1 E4@0+1 D4@1+1"),
        ("C[L:1/8]D", "C4@0+1 D4@1+1/2"),
        ("c4|d4|\n&& C4|D4|e4", "C4@0+4 C5@0+4 D4@4+4 D5@4+4 E5@8+4"),
        ("c2 (&d2|e2 & D2|E2&) f2", "C5@0+2 D4@2+2 D5@2+2 E4@4+2 E5@4+2 F5@6+2"),
        ("C2\\\nD2|X2|E4", "C4@0+2 D4@2+2 E4@12+4"),
    ],
)
def test_lengths(body, right, tune, reread):
    assert timed(tune(body)) == timed(reread(tune(body))) == right


@pytest.mark.parametrize(("metre", "length"), [("2/4", "1/4"), ("3/4", "1/2"), ("none", "1/2")])
def test_the_unit_follows_the_metre(metre, length, from_text):
    assert timed(from_text(f"X:1\nM:{metre}\nK:C\nC|", ".abc")) == f"C4@0+{length}"


def test_metres(tune):
    score = tune("C4|[M:C|]C4|\nM:(2+3)/8\nC5/2|")
    assert [m.metre for m in score.measures] == [Metre(4, 4), Metre(2, 2, "cut"), Metre(5, 8)]


@pytest.mark.parametrize(
    ("key", "signature", "mode", "right"),
    [
        ("Gm", -2, "minor", "C4 Eb4 F4 Bb4"),
        ("E dorian", 2, "dorian", "C#4 E4 F#4 B4"),
        ("F#MIX", 5, "mixolydian", "C#4 E4 F#4 B4"),
        ("D =c", 1, "mixolydian", "C4 E4 F#4 B4"),
        ("D Phr ^f", -2, "phrygian", "C4 Eb4 F#4 Bb4"),
        ("D exp _b _e ^f", 0, "", "C4 Eb4 F#4 Bb4"),
        ("HP", 2, "mixolydian", "C#4 E4 F#4 B4"),
        ("none", 0, "", "C4 E4 F4 B4"),
        ("Bb bass", -2, "major", "C4 Eb4 F4 Bb4"),
        ("C clef=treble-8", 0, "major", "C3 E3 F3 B3"),
        ("C bass octave=-2", 0, "major", "C2 E2 F2 B2"),
        ("C transpose=-2", 0, "major", "Bb3 D4 Eb4 A4"),
        ("C bass middle=d transpose=-24", 0, "major", "C2 E2 F2 B2"),
    ],
)
def test_keys_clefs_and_transposition(key, signature, mode, right, tune, reread):
    score = tune("CEFB|", key)
    assert (score.measures[0].signatures, score.measures[0].mode) == ((signature,), mode)
    assert pitches(score) == pitches(reread(score)) == right
    assert not score.notices


@pytest.mark.parametrize(
    ("body", "right"),
    [("Z|D4|", "C4"), ("D4|[K:transpose=-15]D4|Z|[K:transpose=0]D4|", "C4 B2 D4")],
)
def test_a_transposition_is_written_after_rests_and_where_it_changes(body, right, tune, reread):
    score = tune(body, "C transpose=-2")
    assert pitches(score) == pitches(reread(score)) == right


def test_a_clef_alone_keeps_the_key(tune):
    score = tune("F2[K:bass]F,2|", "G")
    assert pitches(score) == "F#4 F#3"
    assert [(clef.sign, clef.onset) for clef in score.measures[0].clefs] == [("G", 0), ("F", 2)]


def test_accidentals_last_to_the_barline(tune):
    assert pitches(tune("^FF=FF|__BF2^^C|B4")) == "F#4 F#4 F4 F4 Bbb4 F4 C##4 B4"
    assert pitches(tune("^F4-|F2F2|")) == "F#4 F4"


def test_accidentals_reach_other_octaves_unless_told_not_to(tune):
    assert pitches(score := tune("^F2f2|")) == "F#4 F#5"
    assert "another octave" in score.notices[0]
    assert pitches(tune("^F2f2|", head="%%propagate-accidentals octave\n")) == "F#4 F5"


@pytest.mark.parametrize(
    ("body", "right"),
    [
        ("|::C4::|D4", "CCCD"),
        ("C4:|D4:|", "CCDD"),
        ("C4||D4:|", "CDD"),
        ("|:C4:||:D4:|]", "CCDD"),
        ("|:C4|[1,2 D4:|[3 E4|]", "CDCDCE"),
        ("|:C4|1D4|E4:|2F4|G4|A4:|", "CDECFGAA"),
        ("|:C2[1D2:|[2E2|]", "CDCE"),
        ("C4|SD4|E4!D.S.!|]", "CDEDE"),
        ("C4O|D4!D.C.alcoda!||OE4|]", "CDCE"),
        ("C4|!segno!D4|!coda!E4!D.S.!||!coda!F4|]", "CDEDF"),
        ('C4 "Fine"||D4 "^D.C. al Fine"|]', "CDC"),
        ('C4 S||D4 "D.S."S|]', "CDD"),
        ("C4||!fine!\n|D4|]!D.C.!", "CDC"),
    ],
)
def test_repeats_and_jumps(body, right, tune):
    assert pitches(tune(body)) == " ".join(f"{letter}4" for letter in right)


@pytest.mark.parametrize(
    ("order", "right"), [("ABA", "CDDC"), ("A2.B", "CCDD"), ("(BA)2B", "DDCDDCDD")]
)
def test_parts_are_played_in_the_order_of_the_header(order, right, tune, reread):
    score = tune("P:A\nC4|\nP:B\n|:D4:|", head=f"P:{order}\n")
    assert pitches(score) == pitches(reread(score)) == " ".join(f"{x}4" for x in right)


def test_a_part_takes_a_new_ending_each_time(tune):
    assert pitches(tune("P:A\nC4|[1D4||[2E4|]", head="P:A2\n")) == "C4 D4 C4 E4"


def test_voices_share_staves_and_instruments_as_the_score_says(tune):
    head = '%%score F {(R1 R2) | L}\nV:F name="Flute"\nV:L clef=bass\n'
    body = "[V:R1]e4|\n[V:R2]c4|\n[V:L]C,4|\n[V:F]g4|\n[V:R1]f4|"
    score = tune(body, head=head)
    assert players(score) == [(73, 1), (0, 2)]
    places = {str(n.pitch): (n.part, n.staff, n.voice) for n in score.measures[0].notes}
    assert places == {"G5": (0, 1, 1), "E5": (1, 1, 1), "C5": (1, 1, 2), "C3": (1, 2, 5)}
    assert [(c.sign, c.staff) for c in score.measures[0].clefs] == [("G", 1), ("G", 1), ("F", 2)]


def test_each_voice_has_its_own_key_unit_and_program(tune):
    body = "V:1\n%%MIDI program 71\nK:D transpose=-2\nF4|\nV:2\n%%MIDI program 2 42\nL:1/1\nF|"
    score = tune(body)
    assert (players(score), score.measures[0].signatures) == ([(71, 1), (42, 1)], (2, 0))
    assert timed(score) == "E4@0+4 F4@0+4"


def test_a_voice_changes_its_instrument(tune):
    score = tune("%%MIDI program 40\nC4|[I:MIDI program 73]D4|")
    assert (players(score), said(score, "program")) == ([(40, 1)], ["73"])


def test_drums(tune):
    score = tune("%%MIDI channel 10\n%%MIDI drummap c 38\nC,,2c2|")
    assert (score.parts[0].is_drums, pitches(score)) == (True, "36 38")


def test_decorations_slurs_graces_and_beams(tune):
    score = tune('!p!(.C/TD/) {ga}!fermata!E "_rit."F/ G/ UA|', head="U:U=!tenuto!\n")
    assert [note.marks for note in notes(score)[:5]] == [
        *(("slur-start", "staccato"), ("trill-mark", "slur-stop"), (), (), ("fermata",))
    ]
    assert [note.grace for note in notes(score)[:5]] == [0, 0, 1, 2, 0]
    assert [note.beams for note in notes(score) if not note.grace][:4] == [
        *(("begin",), ("end",), (), ())
    ]
    assert (said(score, "dynamic"), said(score, "words")) == (["p"], ["rit."])
    assert notes(score)[-1].marks == ("tenuto",)


def test_chord_symbols(tune):
    score = tune('"Am7"C"D/f#"C"G(Em)"C"N.C."C|"slower"C4|')
    first = score.measures[0].directions
    assert [(d.onset, d.text) for d in first] == [(0, "Am7"), (1, "D/F#"), (2, "G"), (3, "N.C.")]
    assert first[0].chord == Chord.parse("Am7")
    assert said(score, "words") == ["slower"]


def test_words_go_to_notes_and_not_to_rests_or_graces(tune):
    score = tune("C{d}DzE|FGAB|cdef|\nw:Hap-py_ | of~the * day|\n+:caf\\'e")
    sung = [note.lyric for note in notes(score) if note.pitch and not note.grace]
    assert sung[:8] == ["Hap-", "py", "", "of the", "", "day", "", "café"]


def test_every_verse_is_read(tune, reread):
    score = tune("CDEF|\nw:a b c d\nw:Hal-le_ lu-\nw:* x\nG4|\nw:e\nw:jah")
    for version in score, reread(score):
        assert [(note.lyric, *note.verses) for note in notes(version)] == [
            *(("a", "Hal-"), ("b", "-le", "x"), ("c",), ("d", "lu-"), ("e", "-jah"))
        ]
    assert not score.notices


@pytest.mark.parametrize(
    ("words", "right"), [("la li", ["", "", "la", "li"]), ("la li lo", ["la", "li", "lo", ""])]
)
def test_words_follow_an_introduction_or_run_along_several_lines(words, right, tune):
    assert [note.lyric for note in notes(tune(f"C2D2|\nE2F2|\nw:{words}"))] == right


def test_symbol_lines_and_macros(tune):
    score = tune('~G2 C2|\ns:"G" * * !f!', head="m:~n2 = no/m/\n")
    assert timed(score) == "G4@0+1 A4@1+1/2 F4@3/2+1/2 C4@2+2"
    assert [(d.onset, d.text) for d in score.measures[0].directions] == [(0, "G"), (2, "f")]


@pytest.mark.parametrize(
    ("field", "rate"),
    [("3/8=60", "90"), ('"Slow" 1/2=40', "80"), ("1/4 1/8=40", "60"), ("72", "72")],
)
def test_tempo_is_in_quarters(field, rate, tune):
    assert said(tune("C4|[Q:1/8=100]D4|", head=f"Q:{field}\n"), "tempo") == [rate, "50"]


def test_a_new_tempo_replaces_one_that_is_marked_after_the_pickup(tune):
    score = practice.at_tempo(tune("G|[Q:1/4=60]C4|[Q:1/4=30]D4|"), 80)
    marks = [(d.text, d.printed) for m in score.measures for d in m.directions]
    assert marks == [("80", False), ("80", True), ("40", True)]


def test_a_file_header_holds_for_its_tunes_and_free_text_is_no_music(from_text):
    text = (
        "%abc-2.1\nM:3/4\nL:1/4\nC:Trad.\n\nA fine book.\n\nX:1\nK:G\nGAB|] % end\n\nA bad face.\n"
    )
    score = from_text(text, ".abc")
    assert (timed(score), score.composer) == ("G4@0+1 A4@1+1 B4@2+1", "Trad.")
    assert not score.notices


def test_escapes_in_text(from_text):
    title = r"Gr\"u\ss e &eacute; \u00e5 \v{S} \c c 5\% % comment"
    assert from_text(f"T:{title}\nK:C\nC|", ".abc").title == "Grüß e é å Š ç 5%"


def test_a_declared_character_set(tmp_path):
    text = "I:abc-charset iso-8859-2\n\nX:1\nT:Łódź\nK:C\nC|"
    (tmp_path / "a.abc").write_bytes(text.encode("iso-8859-2"))
    assert xunpu.read(tmp_path / "a.abc").title == "Łódź"


def test_a_pickup_is_bar_0(tune):
    score = tune("G|:C4|D3:|")
    assert [(m.number, m.length) for m in score.measures] == [("0", 1), ("1", 4), ("2", 3)]


@pytest.mark.parametrize(
    ("body", "lengths", "notice"),
    [
        ("C4|D4\nE4|", [4, 4, 4], "given a barline: 2"),
        ("C4|D5|E4|", [4, 5, 4], "do not fit their metre: 2"),
        ("C4|\n\nD4|", [4, 4], "after an empty line"),
        ("V:1\nC4|\nV:2\nC3|", [4], "differ in length: 1"),
        ("!slide!C4?|", [4], "Left out: !slide!, ?"),
    ],
)
def test_what_is_mended_or_left_out_is_told(body, lengths, notice, tune):
    score = tune(body)
    assert [measure.length for measure in score.measures] == list(map(Fraction, lengths))
    assert notice in " ".join(score.notices)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Dear Ann, here is the tune.", "no tune"),
        ("X:1\nK:C\nZ999999|C", "measures"),
        ("X:1\nP:((A99)99)99\nK:C\nP:A\nC|", "parts to play"),
        ("X:1\nL:1\nK:C\nC9999", "in one bar"),
    ],
)
def test_what_is_no_tune_or_past_a_limit_is_refused(text, cause, from_text):
    with pytest.raises(xunpu.InputError, match=cause):
        from_text(text, ".abc")
