import json
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile

import xunpu
from continuation.live.accompanist import Accompanist
from continuation.live.chords import chord_tones, parse_chart
from continuation.live.listening.listener import CHUNK_SAMPLES
from continuation.live.playing.grooves import parse_groove
from continuation.live.playing.reference import read_groove
from continuation.live.sounds import DRUMS, Sound, as_midi
from fixtures.band import CHART, band, saved
from xunpu.audio.recording import RATE

PERIOD = 60 / 108


@pytest.fixture(scope="module")
def song():
    return band(30)


def played(samples, part="drums", **settings):
    accompanist = Accompanist(part, **settings)
    for chunk in samples.reshape(-1, CHUNK_SAMPLES):
        accompanist.hear(chunk.astype(np.float32))
    return accompanist.session


def off_the_beat(times):
    return np.abs((np.array(times) / PERIOD + 0.5) % 1 - 0.5) * PERIOD


def test_it_finds_the_beat_and_learns_the_loop_of_chords(song):
    session = played(song, "bass")
    beats = [beat for beat in session.beats if 5 < beat.time < 29]
    assert len(beats) == pytest.approx(24 / PERIOD, abs=1)
    assert off_the_beat([beat.time for beat in beats]).max() < 0.04
    late = [beat for beat in beats if beat.time > 18]
    assert np.mean([b.chord == CHART[round(b.time / PERIOD) // 2 % 8] for b in late]) > 0.8
    assert all(note.sound.midi % 12 in chord_tones(note.beat.chord) for note in session.notes)


def test_nothing_that_sounds_within_half_a_second_depends_on_the_input(song):
    changed = np.concatenate([song[: int(7.3 * RATE)], band(12, 150)[int(7.3 * RATE) :]])
    first, second = ([n.sound for n in played(s).notes] for s in (song[: 12 * RATE], changed))
    assert [s for s in first if s.start < 7.8] == [s for s in second if s.start < 7.8] != []
    assert first != second


def test_it_stops_when_the_player_does(song):
    session = played(np.concatenate([song[: 8 * RATE], np.zeros(5 * RATE)]))
    assert 7.5 < session.notes[-1].sound.start < 9.1


def test_a_given_chart_and_a_reference_groove_are_kept(song, tmp_path):
    hits = [Sound(t / 2, t / 2 + 0.1, 37 if t % 4 == 3 else 51, 90) for t in range(16)]
    (clip := tmp_path / "clip.mid").write_bytes(as_midi({DRUMS: hits}))
    groove = read_groove(clip, "drums")
    assert {s[:2] for s in groove} == {s[:2] for s in parse_groove("r... r... r... x...")}
    keys = [note.sound.midi for note in played(song[: 10 * RATE], reference=groove).notes]
    assert keys.count(51) > 5 and 42 not in keys
    beats = played(song[: 12 * RATE], "piano", chords=parse_chart("Ebm")).beats
    assert {beat.chord for beat in beats[4:]} == {15}


@pytest.mark.parametrize(
    ("part", "name", "rate"),
    [("drums", "in.flac", 44100), ("piano", "in.mp3", 48000), ("guitar", "in.ogg", 22050)],
)
def test_the_files_keep_time_with_the_input(command, song, part, name, rate):
    code, out, _ = command(
        "playalong", saved(song[: 12 * RATE], Path(name), rate), "--part", part, "--json"
    )
    beats, messages = json.loads(out)["beats"], list(mido.MidiFile(f"in-{part}.mid"))
    times = np.cumsum([message.time for message in messages])
    struck = times[[m.type == "note_on" and m.velocity > 0 for m in messages]]
    assert code == 0 and np.median(off_the_beat(beats)) < 0.04
    assert np.mean([np.abs(struck - beat).min() < 0.005 for beat in beats]) > 0.4
    assert soundfile.info(f"in-{part}-mix.wav").duration >= 12
    assert xunpu.read(f"in-{part}.musicxml").parts[0].is_drums == (part == "drums")


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(6 * RATE), "no beat"),
        (np.random.default_rng(0).normal(0, 0.1, 10 * RATE), "no beat"),
        (band(1.5), "count-in"),
    ],
    ids=["silence", "noise", "short"],
)
def test_with_nothing_to_play_to_it_says_why(command, samples, cause):
    code, _, message = command("playalong", saved(samples, Path("in.wav")))
    assert code == 1 and cause in message and message.count("\n") == 1
