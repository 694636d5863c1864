import io
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from xunpu import InputError
from xunpu.audio.recording import RATE, read_blocks

FILES = Path(__file__).parents[1] / "faults/recordings"


def tone(kind, rate, channels, seconds=3):
    wave = 0.3 * np.sin(2 * np.pi * 440 * np.arange(seconds * rate) / rate)
    soundfile.write(file := io.BytesIO(), np.tile(wave[:, None], channels), rate, format=kind)
    return file.getvalue()


def seconds_in(sound):
    return sum(map(len, read_blocks(sound, RATE))) / RATE


@pytest.mark.parametrize(
    ("name", "seconds"), [("title-gbk.wav", 6), ("id3v1-gbk.mp3", 6), ("joined-tagged.mp3", 12)]
)
def test_tags_make_no_difference(name, seconds, command):
    segments = json.loads(command("segment", FILES / name, "--json")[1])["segments"]
    assert segments[-1]["end"] == pytest.approx(seconds, abs=0.1)


def test_joined_tracks_may_differ_in_rate_and_channels():
    assert seconds_in(tone("MP3", 44100, 2) + tone("MP3", 32000, 1)) == pytest.approx(6, abs=0.2)


def test_a_picture_in_a_tag_between_tracks_is_no_sound():
    picture = np.random.default_rng(0).bytes(1 << 16)
    tag = b"ID3\x03\0\0" + bytes([0, 4, 0, 0]) + picture  # the size, in seven bits a byte
    track = tone("MP3", 44100, 2)
    assert seconds_in(track + tag + track) == pytest.approx(6, abs=0.2)


def test_chained_ogg_tracks_are_all_heard():
    assert seconds_in(tone("OGG", 22050, 1) + tone("OGG", 22050, 1)) == pytest.approx(6, abs=0.2)


def test_a_long_recording_is_refused_before_any_of_it_is_heard():
    with pytest.raises(InputError, match="over 180 minutes"):
        next(read_blocks(tone("WAV", 20, 1, seconds=181 * 60), RATE))


def test_playing_along_has_a_shorter_limit(command):
    Path("long.wav").write_bytes(tone("WAV", 20, 1, seconds=61 * 60))
    said = "xunpu: long.wav lasts over 60 minutes, which is the limit\n"
    assert command("playalong", "long.wav") == (1, "", said)
