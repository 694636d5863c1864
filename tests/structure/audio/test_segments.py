import json
from pathlib import Path

import numpy as np
import pytest

from fixtures.band import saved, singer
from structure.audio import read_timed_lines, segment
from structure.audio.review import BoundaryChanges, changes
from xunpu.audio.recording import RATE


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    return saved(singer("AABA"), tmp_path_factory.mktemp("songs") / "song.flac")


def test_verses_part_at_their_breaths_and_like_ones_share_a_letter(song):
    segments = segment(song).segments
    assert [s.start for s in segments] == pytest.approx([0, 10, 20, 30], abs=0.3)
    assert "".join(s.label for s in segments) == "AABA"
    assert "breath" in segments[1].reasons and segments[-1].end == 40


def test_a_long_section_is_split_and_every_export_agrees(command, song):
    outputs = [word for suffix in ("csv", "txt", "jams") for word in ("-o", f"out.{suffix}")]
    _, out, said = command("segment", song, "--longest", 8, "--json", "--plot", "p.svg", *outputs)
    segments = json.loads(out)["segments"]
    starts = [s["start"] for s in segments]
    assert max(s["end"] - s["start"] for s in segments) <= 8 and "inserted" in said
    assert sum(s["is_inserted"] for s in segments) == len(segments) - 4
    assert [float(line.split()[0]) for line in Path("out.txt").read_text().splitlines()] == starts
    assert np.loadtxt("out.csv", delimiter=",", skiprows=1, usecols=0).tolist() == starts
    assert [
        d["time"] for d in json.loads(Path("out.jams").read_text())["annotations"][0]["data"]
    ] == starts


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.lrc", "[offset:500]\n[00:01.10][00:21.10]one\n[00:09.00]\n[00:11.10]two\n[00:19.00]\n"),
        (
            "a.srt",
            "".join(
                f"1\r\n00:00:{t:02},600 --> 00:00:{t + 8:02},500\r\nla\r\n\r\n" for t in (0, 10, 20)
            ),
        ),
        ("a.csv", "My song;;\nStart;End;Text\n0,6;8,5;one\n;;\n10,6;18,5;two\n0:20,6;;one\n"),
    ],
)
def test_timed_lines_move_the_boundaries_to_the_words(song, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    starts = [s.start for s in segment(song, read_timed_lines(tmp_path / name)).segments]
    assert starts[1:3] == [10.6, 20.6]


def test_silence_and_damage_get_one_line(command):
    Path("bad.mp3").write_bytes(b"not sound" * 99)
    for path, cause in (saved(np.zeros(RATE), Path("a.wav")), "silent"), ("bad.mp3", "damaged"):
        code, _, message = command("segment", path)
        assert code == 1 and cause in message and message.count("\n") == 1


def test_a_review_is_measured_against_the_automatic_boundaries():
    assert changes([10, 20, 30], [10, 21.5, 44, 50]) == BoundaryChanges(1, 2, 1, 1.5)
