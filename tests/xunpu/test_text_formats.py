"""What ABC, MEI and kern have in common: known faults, encodings, and damage."""

import re
from contextlib import suppress
from pathlib import Path

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xunpu
from tests.xunpu.listening import notes, pitches, players, said, timed
from xunpu.score import Metre

FAULTS = Path(__file__).parents[1] / "faults/abc-mei-kern"
ODD = ["", "0", "-1", "99999", "1/0", "nan", "x", "é", "&", "|", ":|", "[", '"', "(", "*^", "\n"]


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("voices.abc", "C3@0+4 C5@0+4 G3@4+4 D5@4+4"),
        ("overlay.abc", "C4@0+4 C5@0+4 D5@4+4"),
        ("triplet.abc", "C4@0+2/3 D4@2/3+2/3 E4@4/3+2/3 F4@2+2 G4@4+4"),
        ("chord-length.abc", "C4@0+2 E4@0+2 D4@2+2 F4@2+2 G4@4+4"),
        ("tie-over-bar.abc", "C4@0+2 F#4@2+4 G4@6+2"),
        ("multirest.abc", "C4@0+4 D4@16+4"),
        ("multirest.mei", "C4@0+4 D4@16+4"),
        ("bar-repeat.mei", "C4@0+4 C4@4+4 D4@8+4"),
        ("copyof.mei", "C4@0+2 C4@2+2 E4@4+4"),
    ],
)
def test_known_rhythms(name, right):
    assert timed(xunpu.read(FAULTS / name)) == right


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("no-final-bar.abc", "C4 D4"),
        ("endings.abc", "C4 D4 C4 E4 F4"),
        ("double-repeat.abc", "C4 C4 D4 D4"),
        ("da-capo.abc", "C4 D4 E4 C4 D4"),
        ("key-line.abc", "F4 F#4"),
        ("choice.mei", "D4 E4"),
        ("octave.mei", "C5 D5 E4"),
        ("da-capo.mei", "C4 D4 E4 C4 D4"),
        ("ending-range.mei", "C4 D4 C4 D4 C4 D4 C4 E4"),
        ("expansion.krn", "C4 D4 C4"),
    ],
)
def test_known_pitches_also_after_conversion(name, right, reread):
    score = xunpu.read(FAULTS / name)
    assert pitches(score) == pitches(reread(score)) == right


def rendered(name, command):
    assert command("render", FAULTS / name, "--plain", "-o", "out.mid")[0] == 0
    return list(mido.MidiFile("out.mid"))


@pytest.mark.parametrize(
    ("name", "right"), [("duet.mei", {(73, 60), (71, 65)}), ("duet.krn", {(42, 48), (40, 72)})]
)
def test_each_player_of_a_duet_has_an_instrument(name, right, command):
    messages = rendered(name, command)
    programs = {m.channel: m.program for m in messages if m.type == "program_change"}
    assert {(programs[m.channel], m.note) for m in messages if m.type == "note_on"} == right


@pytest.mark.parametrize("name", ["tempo.abc", "tempo.mei"])
def test_the_tempo_is_played(name, command):
    assert {m.tempo for m in rendered(name, command) if m.type == "set_tempo"} == {1_000_000}


def test_a_period_for_piano(reread):
    score = reread(xunpu.read(FAULTS / "period.abc"))
    assert [measure.number for measure in score.measures] == list("12345678")
    assert {measure.metre for measure in score.measures} == {Metre(3, 4)}
    assert players(score) == [(0, 2)]
    assert sum(not note.is_rest for note in notes(score)) == 68


def test_a_reel_with_chord_symbols(reread):
    score = reread(xunpu.read(FAULTS / "reel.abc"))
    assert [measure.number for measure in score.measures] == list("1234")
    assert (score.title, said(score, "tempo")) == ("Speed the Plough", ["160"])
    assert said(score, "chord") == ["G", "C", "G", "D"]


def test_a_tunebook_gives_its_first_tune_and_says_so(command):
    code, out, err = command("render", FAULTS / "tunebook.abc", "-o", "out.musicxml")
    score = xunpu.read("out.musicxml")
    assert (code, score.title, len(score.measures)) == (0, "First", 4)
    assert "3 tunes" in out + err


def test_kern_from_windows_keeps_its_accents():
    score = xunpu.read(FAULTS / "cp1252.krn")
    assert (score.title, score.composer) == ("Après un rêve", "Fauré, Gabriel")


@pytest.mark.parametrize("name", ["period.abc", "duet.mei", "cp1252.krn"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_how_a_file_was_saved_changes_nothing(name, line_end, encoding, tmp_path):
    text = (FAULTS / name).read_text("cp1252" if name == "cp1252.krn" else "utf-8")
    mark = "\ufeff" * (encoding == "utf-16-be")
    (tmp_path / name).write_bytes((mark + text.replace("\n", line_end)).encode(encoding))
    assert xunpu.read(tmp_path / name) == xunpu.read(FAULTS / name)


@pytest.mark.parametrize("suffix", [".abc", ".mei", ".krn"])
@given(
    pick=st.integers(0, 99),
    changes=st.lists(st.tuples(st.integers(0, 10**6), st.sampled_from(ODD)), max_size=4),
)
def test_a_damaged_file_raises_only_our_errors(suffix, pick, changes, from_text, tmp_path):
    paths = sorted(FAULTS.glob(f"*{suffix}"))
    text = paths[pick % len(paths)].read_text("cp1252")
    for place, odd in changes:
        fields = list(re.finditer(r'(?<==")[^"]*' if suffix == ".mei" else r"\S", text))
        field = fields[place % len(fields)]
        text = text[: field.start()] + odd + text[field.end() :]
    with suppress(xunpu.XunpuError):
        xunpu.write(from_text(text, suffix), tmp_path / "a.musicxml", tmp_path / "a.mid")
