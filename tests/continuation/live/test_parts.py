"""Charts, grooves and pages, from beats that are given, so that nothing has to be heard."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from continuation.live.briefing import Briefing
from continuation.live.chart import Chart, beats_in
from continuation.live.listening.features import BANDS
from continuation.live.listening.hearing import CHUNK
from continuation.live.listening.listener import Beat, Cue
from continuation.live.playing.notating import as_score
from continuation.live.playing.player import Player
from continuation.live.playing.session import Session
from continuation.live.sounds import PROGRAMS, sounds_of
from continuation.live.stream import midi_events
from xunpu import OptionError, write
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
        session.notes += player.play(Cue(time, beats, True, np.ones((100, BANDS))))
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
