"""Charts, grooves and pages, from beats that are given, so that nothing has to be heard."""

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from continuation.live.briefing import Briefing
from continuation.live.chart import Chart, beats_in
from continuation.live.listening.hearing import CHUNK
from continuation.live.listening.listener import Beat, Cue
from continuation.live.mixing import mixes
from continuation.live.playing.grooves import parse_groove
from continuation.live.playing.notating import as_score
from continuation.live.playing.player import Player
from continuation.live.playing.reference import read_groove
from continuation.live.playing.session import Session
from continuation.live.playing.steps import REGISTERS
from continuation.live.sounds import PROGRAMS, Sound, as_midi, sounds_of
from continuation.live.stream import midi_events
from xunpu import OptionError, write
from xunpu.files import write_outputs
from xunpu.score import Chord, Key, Metre

PERIOD = 0.55
SYMBOLS = "C F#m Bb7 Ebmaj7 G/B D5 Asus4 Bdim7 E13 C7b9 N.C.".split()


def session_of(part, briefing, chords, start=0.0):
    """A beat for each of the chords."""
    length = briefing.bar_length or 4
    session = Session(part, briefing)
    session.beats = [
        Beat(start + n * PERIOD, PERIOD, n % length, length, chord)
        for n, chord in enumerate(chords)
    ]
    player = Player(part, is_compound=briefing.is_compound)
    for time in np.arange(0, start + len(chords) * PERIOD, CHUNK):
        beats = tuple(beat for beat in session.beats if 0 <= beat.time - time < CHUNK)
        session.notes += player.play(Cue(time, beats, True, np.zeros((100, REGISTERS))))
    return session


@pytest.mark.parametrize(
    ("chords", "key"),
    [("Eb Eb Ab Eb Bb Ab", "Eb"), ("Am Dm E7 Am", "a"), ("F# B C#7", "F#"), ("Gb Cb Db7", "Gb")],
)
def test_a_chart_is_in_the_key_of_its_chords(chords, key):
    assert Chart.parse(chords).key == Key.parse(key)


def test_a_lead_sheet_is_read_with_its_repeats_and_without_its_upbeat(from_text):
    tune = 'X:1\nM:3/4\nL:1/4\nK:F\nC|:"F"F3|1"Bb"B2"C7"c:|2"Dm"d3|]\n'
    chart = Chart.of_lead_sheet(from_text(tune, ".abc"))
    assert [" ".join(map(str, bar)) for bar in chart.bars] == [
        *("F F F", "Bb Bb C7", "F F F", "Dm Dm Dm")
    ]
    assert chart.has_upbeat and chart.key.signature == -1
    with pytest.raises(OptionError, match="is in 3/4"):
        Briefing(metre=Metre(4, 4), chart=chart)


@pytest.mark.parametrize(
    ("tune", "bars"),
    [
        ('|:G|"C"c6|"G"d5:|', ["C C C", "G G G"] * 2),
        ('|:GAB|"C"c6|"G"d3:|', ["C C C", "G G G"] * 2),
        ('"C"c/|', ["C C C"]),
    ],
)
def test_bars_that_are_divided_or_end_within_a_beat_are_whole_in_the_chart(from_text, tune, bars):
    chart = Chart.of_lead_sheet(from_text(f"X:1\nM:3/4\nL:1/8\nK:C\n{tune}\n", ".abc"))
    assert [" ".join(map(str, bar)) for bar in chart.bars] == bars


@pytest.mark.parametrize(
    ("metre", "bar", "groove"),
    [
        ("2/2", "C,E,G,E,", "R--- 3--- 5--- 3---"),
        ("2/4", "C,G,", "R--- 5--- R--- 5---"),
        ("3/8", "C,/E,/G,/", "R--- 3--- 5--- R---"),
    ],
)
def test_a_reference_is_counted_as_the_band_is_and_fills_four_beats(tmp_path, metre, bar, groove):
    (clip := tmp_path / "clip.abc").write_text(f"X:1\nM:{metre}\nL:1/4\nK:C\n{bar}|{bar}|\n")
    assert read_groove(clip, "bass") == parse_groove(groove)


def test_a_band_as_a_reference_gives_the_groove_of_the_same_instrument(tmp_path):
    bass = [Sound(n, n + 0.9, 40, 80) for n in range(16)]
    guitar = [Sound(n / 4, n / 4 + 0.2, key, 80) for n in range(64) for key in (52, 56, 59)]
    (alone := tmp_path / "alone.mid").write_bytes(as_midi({33: bass}))
    (band := tmp_path / "band.mid").write_bytes(as_midi({25: guitar, 33: bass}))
    assert read_groove(band, "bass") == read_groove(alone, "bass")


def test_a_part_that_is_mostly_silent_does_not_drown_the_player(tmp_path):
    tune = [Sound(n / 2, n / 2 + 0.5, 72, 80) for n in range(40)]
    (heard := tmp_path / "heard.mid").write_bytes(as_midi({0: tune}))
    part, path = as_midi({33: [Sound(18, 19, 40, 80)]}), tmp_path / "mix.wav"
    write_outputs(mixes(heard, part, [path], None))
    mix, rate = soundfile.read(path)
    assert mix[: 10 * rate].std() > 0.5 * mix[18 * rate : 19 * rate].std()


def test_chords_found_by_ear_are_spelled_in_their_key():
    heard = [Chord.parse(name) for name in ("Db", "F#", "Ab", "Bbm", "Db") for _ in range(4)]
    bars = as_score(session_of("piano", Briefing(), heard, 4 * PERIOD)).measures
    assert bars[0].signatures == (-5,)
    assert [d.text for d in bars[2].directions if d.kind == "chord"] == ["Gb"]
    assert not any(note.accidental for bar in bars for note in bar.notes)


def test_the_bass_plays_each_new_chord_from_its_lowest_note():
    chords = [Chord.parse(name) for name in "C C G/B G/B Am F F G".split()] * 4
    notes = session_of("bass", Briefing(), chords).notes
    on_beats = [n for n in notes if n.sound.start == n.beat.time and n.beat.place == 2]
    assert {n.sound.midi % 12 for n in on_beats if n.beat.chord.bass} == {11}


@given(
    st.sampled_from(list(PROGRAMS)),
    st.sampled_from("2/4 3/4 4/4 5/4 7/4 2/2 3/2 3/8 6/8 9/8 12/8 6/4".split()),
    st.lists(st.sampled_from(SYMBOLS), max_size=3),
    st.floats(0.3, 3),
)
def test_any_part_in_any_metre_keeps_to_its_chords_and_to_the_clock(
    tmp_path, part, metre, symbols, start
):
    metre, chart = Metre.parse(metre), Chart.parse(" ".join(["G", *symbols]))
    chords = [chord for bar in chart.beats(beats_in(metre)) for chord in bar]
    session = session_of(part, Briefing(metre=metre, chart=chart), chords, start)
    score = as_score(session)
    assert {measure.metre for measure in score.measures} == {metre}
    if part != "drums":
        assert all(note.sound.midi % 12 in note.beat.chord.pitch_classes for note in session.notes)
    (sounds,) = sounds_of(midi_events(write(score, tmp_path / "part.mid", plain=True)[0])).values()
    wanted = sorted(note.sound.start for note in session.notes)
    assert [sound.start for sound in sounds] == pytest.approx(wanted, abs=0.005)
