import json
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile

import xunpu
from continuation.live.accompanist import Accompanist
from continuation.live.briefing import Briefing
from continuation.live.chart import Chart
from continuation.live.corpus.songs import sounded
from continuation.live.listening.hearing import CHUNK_SAMPLES
from continuation.live.playing.grooves import parse_groove
from continuation.live.playing.reference import read_groove
from continuation.live.sounds import DRUMS, Sound, as_midi
from continuation.live.triads import triad_of
from fixtures.band import CHART, band, saved
from fixtures.pages import FOLDER
from xunpu.audio.recording import RATE
from xunpu.score import Chord, Metre
from xunpu.score.pitch import fifths_of

PERIOD = 60 / 108


@pytest.fixture(scope="module")
def song():
    return band(30)


def played(samples, part="drums", briefing=None, **settings):
    accompanist = Accompanist(part, briefing, **settings)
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
    assert (
        np.mean([triad_of(b.chord) == CHART[round(b.time / PERIOD) // 4 % 4] for b in late]) > 0.8
    )
    assert all(beat.place == round(beat.time / PERIOD) % 4 for beat in late)
    assert all(note.sound.midi % 12 in note.beat.chord.pitch_classes for note in session.notes)


def test_nothing_that_sounds_within_half_a_second_depends_on_the_input(song):
    changed = np.concatenate([song[: int(7.3 * RATE)], band(12, 150)[int(7.3 * RATE) :]])
    first, second = ([n.sound for n in played(s).notes] for s in (song[: 12 * RATE], changed))
    assert [s for s in first if s.start < 7.8] == [s for s in second if s.start < 7.8] != []
    assert first != second


def test_it_stops_when_the_player_does(song):
    session = played(np.concatenate([song[: 8 * RATE], np.zeros(5 * RATE)]))
    assert 7.5 < session.notes[-1].sound.start < 10.1


def test_a_part_or_a_chunk_of_the_wrong_kind_is_refused_at_once():
    with pytest.raises(xunpu.OptionError, match="not 'flute'"):
        Accompanist("flute")
    with pytest.raises(xunpu.InputError, match="8,000 mono samples"):
        Accompanist().hear(np.zeros(RATE))


def test_a_reference_groove_is_kept(song, tmp_path):
    hits = [Sound(t / 2, t / 2 + 0.1, 37 if t % 4 == 3 else 51, 90) for t in range(16)]
    (clip := tmp_path / "clip.mid").write_bytes(as_midi({DRUMS: hits}))
    groove = read_groove(clip, "drums")
    assert {s[:2] for s in groove} == {s[:2] for s in parse_groove("r... r... r... x...")}
    keys = [note.sound.midi for note in played(song[: 10 * RATE], reference=groove).notes]
    assert keys.count(51) > 5 and 42 not in keys


def strummed(chords, pattern, period, *, start=0.0, clicks=0):
    """A guitarist alone, with a chord a bar. In the pattern's eighths, B is the bass note."""
    bar, strings = len(pattern) * period / 2, []
    for number, name in enumerate(chords):
        root, *_ = tones = [7 * tone % 12 for tone in Chord.parse(name).tones]
        keys = {"B": [40 + (root - 40) % 12], "C": [55 + (tone - 55) % 12 for tone in tones]}
        for slot, sign in enumerate(pattern):
            time = start + clicks * period + number * bar + slot * period / 2
            strings += [Sound(time, time + 0.9 * period, key, 90) for key in keys.get(sign, ())]
    count = [Sound(time := start + n * period, time + 0.1, 37, 100) for n in range(clicks)]
    seconds = int(start + clicks * period + len(chords) * bar)
    return sounded({25: strings, DRUMS: count}, seconds, None)


def test_a_waltz_is_heard_in_three():
    beats = played(strummed(["C", "F", "G", "C"] * 3, "B.C.C.", 0.45)).beats[-15:]
    assert [(beat.place, beat.bar_length) for beat in beats] == [
        (round(beat.time / 0.45) % 3, 3) for beat in beats
    ]


def test_the_chart_starts_with_the_player_whose_chords_are_off_the_beat():
    chords = ["Eb", "Eb", "Ab", "Bb7", "Cm", "Fm7", "Bb7", "Eb"]
    briefing = Briefing(tempo=125, chart=Chart.parse(" ".join(chords)))
    beats = played(strummed(chords, "BC.C.C.C", 0.48, start=1.3), "bass", briefing).beats
    numbers = [round((beat.time - 1.3) / 0.48) for beat in beats]
    assert len(beats) > 20
    assert [beat.time for beat in beats] == pytest.approx(1.3 + 0.48 * np.array(numbers), abs=0.06)
    assert [(b.place, str(b.chord)) for b in beats] == [
        (n % 4, chords[n // 4 % 8]) for n in numbers
    ]


@pytest.mark.parametrize(
    ("metre", "pattern", "period"), [(None, ".C.C.C.C", 0.6), (Metre(5, 4), "B.C.C.B.C.", 0.4)]
)
def test_after_a_count_in_it_plays_from_beat_one(metre, pattern, period):
    count = len(pattern) // 2
    sound = strummed(["D", "G", "A", "D"], pattern, period, start=0.8, clicks=count)
    briefing = Briefing(metre=metre, chart=Chart.parse("D G A D"), counts_in=True)
    beats = played(sound, "bass", briefing).beats[: 3 * count]
    wanted = 0.8 + period * np.arange(count, 4 * count)
    assert [beat.time for beat in beats] == pytest.approx(wanted, abs=0.05)
    assert [(beat.place, str(beat.chord)) for beat in beats] == [
        (place, name) for name in "DGA" for place in range(count)
    ]


def test_a_lead_sheet_gives_the_chords_the_metre_and_the_key(command):
    Path("jig.abc").write_text('X:1\nM:6/8\nL:1/8\nK:Gb\n|:"Gb"G6|"Cb"c3 "Db7/F"d3:|\n')
    saved(strummed(["Gb", "B"] * 4, "B.C.", 0.6, start=0.02, clicks=2), Path("in.wav"))
    options = "--part", "bass", "--count-in", "--chords", "jig.abc", "-o", "bass.musicxml"
    code, out, _ = command("playalong", "in.wav", *options, "--json")
    bars = [bar for bar in xunpu.read("bass.musicxml").measures if not bar.is_silent]
    assert code == 0 and {(bar.metre, bar.signatures) for bar in bars} == {(Metre(6, 8), (-6,))}
    assert [span["chord"] for span in json.loads(out)["chart"]][:3] == [
        "Gb:maj",
        "Cb:maj",
        "Db:maj",
    ]
    on_beats = {n.onset: n.pitch.fifths for n in bars[1].notes if n.pitch}
    assert (on_beats[0], on_beats[1.5]) == (fifths_of("Cb"), fifths_of("F"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--meter", "7/8"), "beats of one length"),
        (("--tempo", "nan"), "from 40 to 260"),
        (("--meter", "waltz"), "not a metre"),
        (("--chords", "C | H7"), "not a chord"),
        (("--meter", "3/4", "--chords", "C | D E F G"), "no more than 3 chords"),
        (("--chords", "N.C."), "give the chords"),
        (("--chords", "missing.musicxml"), "missing.musicxml"),
        (("--chords", FOLDER / "minuet.krn"), "no chord symbols"),
        (("--count-in",), "no count-in"),
    ],
)
def test_what_cannot_be_followed_is_one_line(command, options, cause):
    code, _, message = command("playalong", saved(np.zeros(4 * RATE), Path("in.wav")), *options)
    assert code and cause in message and message.count("\n") == 1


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
        (band(1.5), "too short"),
    ],
    ids=["silence", "noise", "short"],
)
def test_with_nothing_to_play_to_it_says_why(command, samples, cause):
    code, _, message = command("playalong", saved(samples, Path("in.wav")))
    assert code == 1 and cause in message and message.count("\n") == 1
