import mido
import numpy as np
import pytest

import xunpu
from fixtures import pages
from tests.facts import heard, kern
from xunpu.score import tones_of


def struck(path):
    """(seconds, key, velocity) of each note, by an independent reader."""
    now, found = 0.0, []
    for message in mido.MidiFile(path):
        now += message.time
        if message.type == "note_on" and message.velocity:
            found.append((now, message.note, message.velocity))
    return found


@pytest.mark.parametrize("name", ["melody", "durations"])
def test_plain_midi_comes_back_with_its_attacks_metre_and_key(name, reread):
    score = pages.score(name)
    result = reread(score, ".mid", plain=True)
    assert [tone[:2] for tone in heard(result)] == [tone[:2] for tone in heard(score)]
    assert result.measures[0].metre == score.measures[0].metre
    assert result.measures[0].signatures == score.measures[0].signatures


def test_repeats_are_played(minuet, tmp_path):
    notes = struck(xunpu.write(minuet, tmp_path / "a.mid", plain=True)[0])
    assert len(notes) == len(tones_of(minuet.measures)) + len(tones_of(minuet.measures[:9]))


def test_humanising_moves_notes_a_little_and_barlines_not_at_all(from_text, tmp_path):
    score = from_text(kern(*["4c 4e 4g 4e"] * 6))
    plain = np.array(struck(xunpu.write(score, tmp_path / "a.mid", plain=True)[0]))
    human = np.array(struck(xunpu.write(score, tmp_path / "b.mid")[0]))
    assert human[::4, 0] == pytest.approx(plain[::4, 0], abs=0.002)
    assert 0.002 < np.abs(human[:, 0] - plain[:, 0]).max() < 0.05
    assert len(set(human[:, 2])) > 4 > len(set(plain[:, 2]))


def test_the_melody_is_louder_than_its_accompaniment(minuet, tmp_path):
    notes = np.array(struck(xunpu.write(minuet, tmp_path / "a.mid")[0]))
    assert notes[notes[:, 1] > 70, 2].mean() > notes[notes[:, 1] < 60, 2].mean() + 8


@pytest.mark.parametrize(
    ("kind", "text", "is_told"),
    [("lyrics", "la", True), ("text", "@KMIDI KARAOKE FILE", True), ("text", "By Ann", False)],
)
def test_words_that_are_left_out_are_told(kind, text, is_told, tmp_path):
    track = [mido.MetaMessage(kind, text=text), mido.Message("note_on", note=60)]
    mido.MidiFile(tracks=[mido.MidiTrack(track)]).save(tmp_path / "song.kar")
    assert ("words" in " ".join(xunpu.read(tmp_path / "song.kar").notices)) == is_told


def test_a_waltz_played_without_a_click_gets_its_bars(tmp_path):
    random, events = np.random.default_rng(1), []
    for beat in range(48):
        time = 0.3 + 0.57 * beat + random.normal(0, 0.01)
        keys, length, force = ((60, 64), 0.25, 55) if beat % 3 else ((36, 72), 1.1, 90)
        events += [(t, k, v) for k in keys for t, v in ((time, force), (time + length, 0))]
    ticks = np.diff([0] + [round(960 * time) for time, _, _ in sorted(events)]).tolist()
    track = [
        mido.Message("note_on", note=key, velocity=force, time=wait)
        for wait, (_, key, force) in zip(ticks, sorted(events), strict=True)
    ]
    mido.MidiFile(tracks=[mido.MidiTrack(track)]).save(tmp_path / "played.mid")
    score = xunpu.read(tmp_path / "played.mid")
    assert str(score.measures[0].metre) == "3/4"
    assert [t.onset for t in tones_of(score.measures) if t.midi == 36] == list(range(0, 48, 3))
    assert "beats were found" in score.notices[0]


def test_a_band_in_one_track_is_named_by_its_instruments(tmp_path):
    track = mido.MidiTrack([mido.MetaMessage("track_name", name="My Song")])
    for channel, program in (0, 73), (1, 42), (9, 0):
        track.append(mido.Message("program_change", channel=channel, program=program))
        track.append(mido.Message("note_on", channel=channel, note=60, velocity=80))
        track.append(mido.Message("note_off", channel=channel, note=60, time=480))
    mido.MidiFile(type=0, tracks=[track]).save(tmp_path / "a.mid")
    names = [part.name for part in xunpu.read(tmp_path / "a.mid").parts]
    assert names == ["Flute", "Cello", "Drums"]
