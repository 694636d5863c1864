import io
import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile

import xunpu
from continuation.live.sounds import DRUMS, Sound, as_midi, sounds_of
from continuation.live.stream import midi_events
from fixtures import pages
from tests.facts import heard
from tests.xunpu.readers import assert_ordinary
from xunpu import practice
from xunpu.audio.synthesis import PLAYING_RATE, play
from xunpu.engraving import engrave
from xunpu.performance import perform
from xunpu.performance.pedal import SUSTAIN
from xunpu.practice import Track
from xunpu.practice.playing import perform_track
from xunpu.score import Chord, Direction

HYMN = """X:1
M:4/4
L:1/4
Q:1/4=120
%%score {1 | 2}
K:G
V:1
[DG] | [DG] [DB] [FA] G | [GB] [E/c/][G/d/] [DB] |]
w: The day is done, the night draws_ near.
V:2 clef=bass
[G,B,] | [G,B,] G, [D,D] [E,B,] | [G,D] [C,E] [G,,D] |]
"""
VOICES = {
    "soprano": [67, 67, 71, 69, 67, 71, 72, 74, 71],
    "alto": [62, 62, 62, 66, 67, 67, 64, 67, 62],
    "tenor": [59, 59, 55, 62, 59, 62, 64, 62],
    "bass": [55, 55, 55, 50, 52, 55, 48, 43],
}


@pytest.fixture
def hymn(command):
    Path("hymn.abc").write_text(HYMN)
    return "hymn.abc"


def sounds(name):
    return sounds_of(midi_events(Path(name)))


def test_the_count_in_leads_to_the_upbeat_and_the_click_goes_on_through_a_loop(command, hymn):
    assert command("render", hymn, "--count-in", "--click", "--loop", 3, "-o", "a.mid")[0] == 0
    clicks, notes = sounds("a.mid")[DRUMS], sounds("a.mid")[0]
    assert [click.start for click in clicks] == pytest.approx(np.arange(7 + 3 * 8) / 2, abs=0.002)
    assert [n for n, click in enumerate(clicks) if click.midi == 76] == list(range(0, 31, 4))
    assert [note.start for note in notes if note.midi == 43] == pytest.approx([7, 11, 15])
    assert notes[0].start == pytest.approx(3.5)
    assert all(round(note.start * 4, 2) % 1 == 0 for note in notes)


def test_a_count_in_alone_stops_when_the_music_starts(command, hymn):
    assert command("render", hymn, "--count-in", "--range", "1-1", "-o", "a.mid")[0] == 0
    assert [click.start for click in sounds("a.mid")[DRUMS]] == pytest.approx([0, 0.5, 1, 1.5])
    assert sounds("a.mid")[0][0].start == pytest.approx(2)


@pytest.mark.parametrize("first, count", [(1, 1), (1, 9), (2, 4), (7, 3), (9, 2), (9, 4), (10, 3)])
def test_any_bars_loop_with_an_even_beat(minuet, first, count):
    bars = practice.extract(minuet, range(first, first + count))
    track = Track(count_in=True, click=True, loop=2, repeats=False, plain=True)
    clicks = [note for note in perform_track(bars, track).notes if note.is_drum]
    assert [click.onset for click in clicks] == list(range(len(clicks)))
    if len(bars.measures) > 1:
        assert [click.onset for click in clicks if click.midi == 76] == list(
            range(0, len(clicks), 3)
        )


@pytest.mark.parametrize("tempo, clicks_a_bar", [(40, 6), (120, 2)])
def test_a_slow_six_eight_is_clicked_in_six(from_text, tempo, clicks_a_bar):
    score = from_text(f"X:1\nM:6/8\nL:1/8\nQ:1/4={tempo}\nK:C\nc3 d3|He6|c6|", ".abc")
    clicks = [note.onset for note in perform_track(score, Track(click=True)).notes if note.is_drum]
    assert clicks == list(np.arange(0, 9, 3 / clicks_a_bar))


def test_a_voice_that_holds_a_note_keeps_every_word(from_text):
    upper = "V:1\n[EG][EG][EG][EG]|[FA][FA][EG]2|\nw: Sing to the ev-er-last-ing\n"
    lower = "V:2 clef=bass\n[C,C]2[C,C]2|[F,C]2[C,C]2|"
    score = from_text(f"X:1\nM:4/4\nL:1/4\n%%score {{1|2}}\nK:C\n{upper}{lower}", ".abc")
    words = [note.lyric for m in practice.part_for(score, "bass").measures for note in m.notes]
    assert words == ["Sing to", "the ev-", "erlast-", "ing"]


def test_each_voice_of_a_hymn_gets_its_track_and_its_page(command, hymn):
    assert command("render", hymn, "--each-part", "-o", "h.mid", "-o", "h.musicxml")[0] == 0
    for number, (voice, line) in enumerate(VOICES.items(), 1):
        notes = sounds(f"h-{number}-{voice}.mid")[0]
        assert [note.midi for note in notes if note.velocity > 75] == line
        part = xunpu.read(f"h-{number}-{voice}.musicxml")
        assert (part.parts[0].name, part.parts[0].staves) == (voice.title(), 1)
        assert [midi for _, midi, _ in heard(part)] == line
        words = [note.lyric for m in part.measures for note in m.notes if note.lyric]
        assert " ".join(words) == "The day is done, the night draws near."
        assert_ordinary(part.source)
    before = Path("h-2-alto.mid").read_bytes()
    assert command("render", hymn, "--each-part", "--click", "-o", "h.mid")[0] == 0
    assert Path("h-2-alto.mid").read_bytes() == before and Path("h-2-alto-2.mid").exists()


def test_voices_that_cross_stay_with_their_singers(from_text):
    voices = {"S": "c B G c", "A": "E G A E", "T": "G, G, C G,", "B": "C, D, F, C,"}
    lines = "".join(f"V:{name}\n{notes}|\n" for name, notes in voices.items())
    score = from_text(f"X:1\nM:4/4\nL:1/4\n%%score (S A) (T B)\nK:C\n{lines}", ".abc")
    assert [midi for _, midi, _ in heard(practice.part_for(score, "alto"))] == [64, 67, 69, 64]


def test_the_loud_hand_is_louder_in_the_sound(command, from_text):
    score = from_text("X:1\nL:1/4\nQ:60\n%%score {1|2}\nK:C\nV:1\ncz|\nV:2\nzG|\n", ".abc")
    levels = {}
    for hand in ("left", "right"):
        samples, rate = soundfile.read(*practice.write(score, "a.wav", track=Track(loud=hand)))
        levels[hand] = 20 * np.log10(samples[: rate // 2].std() / samples[rate:][: rate // 2].std())
    assert levels["right"] > 9 and levels["left"] < -9


def test_a_lead_sheet_plays_its_chords_as_they_sound(from_text):
    tune = from_text('X:1\nM:4/4\nL:1/4\nK:C\n"C"c4|"F/A"c2"G7"d2|d4|"N.C."c4|', ".abc")
    for score in (tune, practice.for_instrument(tune, "clarinet")):
        notes = [note for note in perform_track(score, Track(backing=True)).notes if note.part]
        struck = {at: sorted(n.midi for n in notes if n.onset == at) for at in (0, 4, 6, 8, 12)}
        assert [keys[0] % 12 for keys in struck.values() if keys] == [0, 9, 7, 7]
        seventh = {7, 11, 2, 5}
        classes = [{key % 12 for key in keys} for keys in struck.values()]
        assert classes == [{0, 4, 7}, {5, 9, 0}, seventh, seventh, set()]


def test_symbols_piled_on_a_note_share_it_and_an_excerpt_keeps_the_chord_in_force(from_text):
    def basses(score):
        notes = perform_track(score, Track(backing=True)).notes
        return [(note.onset, note.midi % 12) for note in notes if note.midi < 48]

    tune = from_text('X:1\nM:4/4\nL:1/4\nK:C\n"Dm7"d4|d4|', ".abc")
    first, second = tune.measures
    piled = (*first.directions, Direction.of_chord(Fraction(0), Chord.parse("G7")))
    tune = replace(tune, measures=(replace(first, directions=piled), second))
    assert basses(tune) == [(0, 2), (2, 7), (4, 7), (6, 2)]
    assert basses(practice.extract(tune, range(2, 3))) == [(0, 7), (2, 2)]
    places = re.findall(r'class="harm">\s*<text x="(\d+)', engrave(tune)[0])
    assert len(set(places)) == 2


def test_an_alberti_bass_has_no_pedal(from_text):
    def pedal(bass, hand=False):
        text = f"X:1\nM:4/4\nL:1/8\nQ:60\n%%score {{1|2}}\nK:C\nV:1\nc8|e8|\nV:2\n{bass}|{bass}|\n"
        score = from_text(text, ".abc")
        score = practice.one_hand(score, is_right=False) if hand else score
        return any(is_down for _, is_down in perform(score).pedals[0][SUSTAIN])

    assert pedal("C,,G,,C,E,G,E,C,G,,")
    assert not pedal("C,G,E,G,C,G,E,G,") and not pedal("C,G,E,G,C,G,E,G,", hand=True)


@pytest.mark.parametrize(
    "options, said",
    [
        (["--backing"], "no chord symbols"),
        (["--loud", "alto"], "names no single part"),
        (["--click", "-o", "a.pdf"], "need MIDI or audio"),
        (["--for", "kazoo", "--hand", "right"], "no instrument that is known"),
        (["--for", "flute"], "needs a part on one staff"),
        (["--loop", 1000], "to at most"),
    ],
)
def test_what_cannot_be_made_is_refused(command, options, said):
    status, _, message = command("render", pages.FOLDER / "minuet.krn", *options)
    assert status == 2 and said in message and not list(Path().iterdir())


def test_notes_and_pedal_ring_on_from_one_stretch_of_sound_into_the_next():
    def level(start):
        file = mido.MidiFile(file=io.BytesIO(as_midi({0: [Sound(start, start + 0.2, 48, 100)]})))
        file.tracks[-1].insert(0, mido.Message("control_change", control=64, value=127))
        file.tracks[-1].insert(-1, mido.Message("control_change", control=64, time=6000))
        file.save(file=(midi := io.BytesIO()))
        samples, _ = soundfile.read(io.BytesIO(play(midi.getvalue())))
        return samples[start * PLAYING_RATE :][: 6 * PLAYING_RATE].reshape(12, -1).std(1)

    assert level(59) == pytest.approx(level(1), rel=0.05, abs=2e-5)
    assert level(59)[8] > 1e-4


def test_a_loop_fills_its_last_bar_though_the_metre_has_changed(from_text):
    score = from_text("X:1\nM:3/4\nL:1/4\nK:C\nC|D3|[M:4/4]E4|F2|", ".abc")
    notes = perform_track(score, Track(loop=2, plain=True)).notes
    assert sorted(note.onset for note in notes) == [0, 1, 4, 8, 14, 15, 18, 22]
