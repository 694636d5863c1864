"""New music beside the user's upbeats, marks, symbols and instruments, whatever its notes."""

from dataclasses import replace
from fractions import Fraction

import pytest

import xunpu
from continuation import Controls, accompany, generate_takes, parse_prompt, rewrite
from tests.continuation.conftest import TYPED
from tests.facts import symbols, tune, written
from xunpu import Key
from xunpu.score import Direction
from xunpu.score.marks import closing_tempo


@pytest.fixture
def abc(from_text):
    return lambda notes, key="C": from_text(f"X:1\nM:4/4\nL:1/4\nK:{key}\n{notes}|]\n", ".abc")


def with_words(score, index, text):
    measures = list(score.measures)
    words = Direction(Fraction(0), "words", text)
    measures[index] = replace(measures[index], directions=(*measures[index].directions, words))
    return replace(score, measures=tuple(measures))


def said(score, kind):
    return [(d.part, d.text) for m in score.measures for d in m.directions if d.kind == kind]


def test_a_section_returns_without_the_upbeat_of_the_next(abc, reread):
    air = abc("G,|CDEF|GAGE|FEDD|C3")
    piece = reread(generate_takes(Controls(form="ABA"), air)[0].score)
    assert written(piece)[:5] == written(piece)[-5:] == written(air)


@pytest.mark.parametrize(
    "notes", ["G,|CDEF|GAGE|FEDD|C3", "G,|CDEF|GAGE|FEDD|C4", "CDEF|GAGE|FEDD|C3"]
)
def test_a_form_keeps_the_metre_and_ends_at_home(abc, reread, notes):
    piece = reread(generate_takes(Controls(form="AABB"), abc(notes))[0].score)
    starts = [start + piece.lead_in(0) for start in piece.starts()]
    assert all(at % 4 == 0 for at, m in zip(starts, piece.measures, strict=False) if m.length == 4)
    assert all(measure.notes for measure in piece.measures)
    assert tune(piece, 1, len(piece.measures))[-1] % 12 == 0


def test_a_form_takes_a_new_tempo_and_returns_without_jumps(abc):
    air = with_words(with_words(abc("CDEF|GAGE|FEDD|C4"), 0, "Allegro"), 1, "Fine")
    piece = generate_takes(Controls(form="ABA", to_tempo=60, mood="sad"), air)[0].score
    assert closing_tempo(piece.measures) == 60
    assert said(piece, "words") == said(air, "words")
    assert "no mood" in piece.notices[-1]


def test_a_transposing_part_that_is_rewritten_whole_still_transposes(abc, reread):
    def for_clarinet(measure):
        notes = (replace(note, transposition=(-1, -2)) for note in measure.notes)
        return replace(measure, notes=tuple(notes))

    air = abc("DEFG|ABAF|GFEE|D4", "D")
    air = reread(replace(air, measures=tuple(map(for_clarinet, air.measures))))
    new = reread(rewrite(Controls(), air, range(1, 5))[0].score)
    last = [note for note in new.measures[-1].notes if note.pitch][-1]
    assert (last.pitch.letter, last.sounding.letter) == ("D", "C")


def test_a_new_key_has_its_own_signature_whatever_the_old_one_was(abc):
    controls = Controls(bars=4, key=Key.parse("G"), to_key=Key.parse("D"))
    longer = generate_takes(controls, abc("GABc|dBG2|A^FD2|G4"))[0].score
    assert longer.measures[-1].signatures == (2,)


def test_every_player_gets_the_new_levels_in_place_of_the_old(abc, reread):
    song = accompany(Controls(), abc("CDEF|GAGE|FEDD|C4"))[0].score
    louder = reread(generate_takes(Controls(bars=3, energy="up"), song)[0].score)
    softer = reread(rewrite(Controls(energy="down"), louder, range(5, 8))[0].score)
    assert sorted(said(louder, "words")) == [(0, "cresc."), (1, "cresc.")]
    assert sorted(said(softer, "dynamic")) == [(0, "mp"), (1, "mp")]
    assert not said(softer, "words")


def test_chords_are_chosen_where_the_symbols_break_off(abc):
    begun = abc('"C"CDEF|"G7"GABG|cGEC|FAFA|GEDD|EDEF|GFED|C4')
    names = [name for _, _, name in symbols(accompany(Controls(), begun)[0].score)]
    assert (names[:2], names[-1]) == (["C", "G7"], "C")


def test_a_chord_that_was_held_beyond_the_new_bars_is_named_again(abc):
    new = rewrite(Controls(chords="F"), abc('"C"CDEF|GEGE|"G"DGBG|"C"C4'), range(1, 2))[0].score
    assert symbols(new) == [(1, 0, "F"), (2, 0, "C"), (3, 0, "G"), (4, 0, "C")]


def test_slurs_into_and_out_of_the_new_bars_stay(abc, reread):
    air = reread(abc("(CDEF|GA)G(E|FED)D|C4"))
    new = reread(rewrite(Controls(), air, range(2, 3))[0].score)
    for index in 0, 2:
        marks = [[note.marks for note in own.measures[index].notes] for own in (air, new)]
        assert marks[0] == marks[1]


@pytest.mark.parametrize(
    ("prompt", "controls", "hand"),
    [
        ("8 bars with a busier left hand", {"bars": 8, "density": "denser"}, ""),
        ("continue from bar 8", {}, ""),
        ("something like bars 1-4", {}, ""),
        ("busier, but don't change the left hand", {"density": "denser"}, "right"),
        ("thirty two bars in a minor key", {"bars": 32}, ""),
    ],
)
def test_a_prompt_is_not_taken_for_what_it_does_not_ask(prompt, controls, hand):
    request = parse_prompt(prompt)
    assert (request.controls, request.bars, request.hand) == (controls, "", hand)


def test_a_slow_waltz_is_slow_for_a_waltz_and_in_the_key_of_the_option(command):
    options = "--key", "F", "--bars", 2, "-o", "a.musicxml"
    _, _, told = command("compose", "--prompt", "a slow waltz in G major", *options)
    piece = xunpu.read("a.musicxml")
    assert (piece.measures[0].signatures, closing_tempo(piece.measures)) == ((-1,), 122)
    assert "Not used here: to key G" in told


def test_what_a_command_cannot_use_is_named(command):
    options = "--style", "choir", "--like", TYPED / "pop.musicxml", "-o", "a.musicxml"
    _, _, told = command("accompany", TYPED / "folk.musicxml", "--prompt", "calmer", *options)
    assert "Not used here: mood calm." in told
    assert "pattern was not used" in told


def test_bars_that_lie_apart_are_not_taken_for_all_between_them():
    assert parse_prompt("redo bars 3 and 4").bars == "3-4"
    assert parse_prompt("redo what is between bars 3 and 7").bars == "3-7"
    with pytest.raises(xunpu.OptionError, match="bars 3 and 7 lie apart"):
        parse_prompt("redo bars 3 and 7")
