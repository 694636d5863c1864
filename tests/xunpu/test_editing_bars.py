"""Barlines and whole bars are corrected, and the user's own notation comes along."""

from dataclasses import replace
from fractions import Fraction

import pytest

from tests.facts import heard, kern, written
from tests.xunpu.listening import said
from xunpu import OptionError, editing, practice
from xunpu.formats.musicxml import read_musicxml, write_musicxml
from xunpu.score import Direction
from xunpu.score.repeats import playing_order

FINGERING = "<notations><technical><fingering>3</fingering></technical></notations></note>"
GLASSES = "<direction><direction-type><eyeglasses/></direction-type></direction>"
WORDS = (
    '<direction><direction-type><words color="#FF0000">dolce</words></direction-type></direction>'
)


def saved(score):
    return read_musicxml(write_musicxml(score))


@pytest.fixture
def air(from_text):
    """Every note has a fingering, and two marks stand before the last of the second bar."""
    score = from_text(kern("4c 4d 4e 4f", "8g 8a 8b 8a 2g", "1c", head="*clefF4 *k[f#] *M4/4"))
    first, second, third = write_musicxml(score).decode().split("<measure ")[1:]
    head = write_musicxml(score).decode().split("<measure ")[0]
    second = f"{GLASSES}{WORDS}<note>".join(second.rsplit("<note>", 1))
    text = "<measure ".join([head, first, second, third])
    return read_musicxml(text.replace("</note>", FINGERING).encode())


def kept_marks(score):
    return [score.source.count(mark) for mark in (b"<fingering>", b"<eyeglasses", b"#FF0000")]


def test_a_bar_is_split_with_its_marks_and_joined_again(air):
    halves = saved(editing.split_bar(air, air.measures[1].notes[3].id))
    assert [(m.number, m.length) for m in halves.measures] == [
        ("1", 4), ("2", 1.5), ("2a", 2.5), ("3", 4),
    ]  # fmt: skip
    assert [(d.onset, d.text) for d in halves.measures[2].directions] == [(0.5, "dolce")]
    assert b"eyeglasses" in halves.source.split(b"<measure ")[3]
    assert not halves.measures[2].notes[0].beams
    whole = saved(editing.join_bars(halves, 2))
    assert written(whole) == written(air)
    assert kept_marks(halves) == kept_marks(whole) == kept_marks(air)


def test_joined_bars_count_once_and_a_missed_barline_counts_again(air):
    joined = saved(editing.join_bars(air, 1))
    assert [m.number for m in joined.measures] == ["1", "2"]
    assert kept_marks(joined) == kept_marks(air)
    apart = saved(editing.split_bar(joined, joined.measures[0].notes[4].id))
    assert ([m.number for m in apart.measures], written(apart)) == (["1", "2", "3"], written(air))


def test_what_is_held_across_a_new_barline_is_tied(minuet):
    score = saved(minuet)
    second = next(n for n in score.measures[1].notes if n.onset == 1)
    assert heard(saved(editing.split_bar(score, second.id))) == heard(score)


def test_the_first_bar_can_go_or_get_one_before_it(air):
    shorter, longer = saved(editing.delete_bars(air, 1, 1)), saved(editing.insert_bar(air, 0))
    assert (written(shorter), written(longer)[1:]) == (written(air)[1:], written(air))
    for score in shorter, longer:
        first = score.measures[0]
        assert (first.number, first.clefs[0].sign, first.signatures) == ("1", "F", (1,))
        assert score.source.count(b"<key>") == score.source.count(b"<time") == 1
    assert (kept_marks(shorter), kept_marks(longer)) == ([6, 1, 1], kept_marks(air))
    with pytest.raises(OptionError, match="one bar must stay"):
        editing.delete_bars(air, 1, 3)


def test_an_ending_that_grows_keeps_one_bracket(air):
    score = editing.set_ending(
        editing.set_barline(editing.insert_bar(air, 0), 3, "repeat"), 3, 3, [1]
    )
    score = saved(editing.set_ending(score, 4, 4, [2]))
    assert playing_order(score.measures) == [0, 1, 2, 0, 1, 3]
    score = saved(editing.set_ending(score, 2, 2, [1]))
    assert playing_order(score.measures) == [0, 1, 2, 0, 3]
    assert score.source.count(b"<ending") == 4


def test_the_heading_and_a_part_are_changed_where_they_stand(air):
    score = editing.set_part(replace(air, title="<Air>", composer="Anon"), 1, "Cello", 42)
    score = saved(replace(saved(score), title="Aria"))
    assert (score.title, score.composer) == ("Aria", "Anon")
    assert (score.parts[0].name, score.parts[0].program) == ("Cello", 42)
    assert kept_marks(score) == kept_marks(air)


def test_a_new_bar_transposes_as_its_part_does(air):
    clarinet = saved(practice.for_instrument(air, "clarinet"))
    longer = editing.insert_bar(clarinet, 0)
    filled, _ = editing.add_note(longer, longer.measures[0].notes[0].id)
    assert heard(filled) == heard(saved(filled)) == heard(saved(replace(filled, source=None)))


def test_a_bar_before_an_upbeat_shares_no_number(minuet):
    assert [m.number for m in editing.insert_bar(minuet, 0).measures[:3]] == ["1", "2", "3"]


def test_swing_outlasts_the_bar_that_began_it(air):
    first, *rest = air.measures
    swing = Direction(Fraction(0), "swing", "3:1 1/2", printed=False)
    score = saved(replace(air, measures=(replace(first, directions=(swing,)), *rest)))
    assert said(saved(editing.delete_bars(score, 1, 1)), "swing") == ["3:1 1/2"]


@pytest.mark.parametrize(
    ("first", "last", "played"),
    [(2, 2, "CEFEFG"), (4, 4, "CDEDEG"), (1, 2, "EFEFG"), (2, 4, "CG"), (3, 5, "CDD")],
)
def test_what_is_left_of_a_repeated_passage_is_repeated(from_text, first, last, played):
    score = saved(from_text("X:1\nM:4/4\nL:1\nK:C\nC|:D|E|F:|G|]", ".abc"))
    left = saved(editing.delete_bars(score, first, last)).measures
    assert "".join(left[i].notes[0].pitch.letter for i in playing_order(left)) == played
