from pathlib import Path

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xunpu
from fixtures import pages
from tests.facts import heard, written
from xunpu import practice

MINUET = pages.FOLDER / "minuet.krn"


@given(st.integers(-12, 12))
def test_transposing_moves_every_note_and_keeps_the_signature_simple(minuet, reread, semitones):
    moved = reread(practice.transpose(reread(minuet), semitones))
    assert heard(moved) == [(at, midi + semitones, length) for at, midi, length in heard(minuet)]
    assert abs(moved.measures[0].signatures[0]) <= 6


def test_chord_symbols_are_transposed_with_the_notes(minuet, reread, from_text):
    symbol = "<harmony><root><root-step>G</root-step></root><kind>major</kind></harmony>"
    score = from_text(
        reread(minuet).source.decode().replace("<note>", symbol + "<note>", 1), ".xml"
    )
    source = b"".join(reread(practice.transpose(score, 3)).source.split())
    assert b"<root-step>B</root-step><root-alter>-1</root-alter>" in source


def test_a_range_of_one_hand_keeps_its_clefs_key_and_numbers(command, minuet):
    assert (
        command("render", MINUET, "--range", "9-12", "--hand", "left", "-o", "a.musicxml")[0] == 0
    )
    copy = xunpu.read("a.musicxml")
    left = [[note for note in bar if note[1] == 2] for bar in written(minuet)[10:14]]
    assert [[note for note in bar if note[1] == 2] for bar in written(copy)] == left
    assert all(note.is_rest for m in copy.measures for note in m.notes if note.staff == 1)
    first = copy.measures[0]
    assert (first.number, first.signatures, len(first.clefs), str(first.metre)) == (
        "9",
        (1,),
        2,
        "3/4",
    )


def test_a_slow_track_without_repeats(command):
    assert command("--quiet", "render", MINUET, "--tempo", 50, "--no-repeats", "-o", "a.mid") == (
        0,
        "",
        "",
    )
    assert mido.MidiFile("a.mid").length == pytest.approx(55 * 1.2, abs=0.1)


def test_a_part_is_chosen_by_name(command):
    spines = [
        "**kern\t**kern",
        '*I"Cello\t*I"Flute',
        "*part2\t*part1",
        "*M2/4\t*M2/4",
        "2C\t2gg",
        "*-\t*-",
    ]
    Path("duet 二重奏.krn").write_text("\n".join(spines))
    assert command("render", "duet 二重奏.krn", "--part", "cello", "-o", "a.musicxml")[0] == 0
    assert [midi for _, midi, _ in heard(xunpu.read("a.musicxml"))] == [48]
