import json
import re
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

import xunpu
from continuation.live.following import Follower, follow
from continuation.live.following.attacks import KeyPress, onsets_in
from continuation.live.sounds import Sound, as_midi, sounds_of
from continuation.live.stream import midi_events
from fixtures import pages
from tests.facts import heard
from xunpu.audio.recording import RATE
from xunpu.audio.synthesis import play
from xunpu.score import tones_of

BY_TIME = attrgetter("start", "midi")


def rubato(quarters):
    return 0.5 * quarters + 0.35 * np.sin(quarters / 3) + 1


def performed(score, first=0, last=99, staves=(1, 2)):
    """Pairs of a written place and its sound."""
    return [
        (float(t.onset), Sound(rubato(float(t.onset)), rubato(float(t.end)), t.midi, 80))
        for t in tones_of(score.measures)
        if first <= t.onset < last and t.staff in staves and t.duration
    ]


def places(score, played):
    return [p.quarters for p in follow(score, (KeyPress(s.start, s.midi) for _, s in played))]


def later(played, seconds):
    return [(place, sound._replace(start=sound.start + seconds)) for place, sound in played]


def test_it_keeps_its_place_through_wrong_and_missed_notes(minuet):
    played = [
        (place, sound._replace(midi=sound.midi + (index % 11 == 5)))
        for index, (place, sound) in enumerate(performed(minuet))
        if index % 13 != 7
    ]
    assert np.mean(np.equal(places(minuet, played), [place for place, _ in played])) > 0.95


def test_a_repeat_may_be_taken_and_a_passage_begun_again_after_a_pause(minuet):
    sign = float(
        next(s for s, m in zip(minuet.starts()[1:], minuet.measures, strict=True) if m.repeat_times)
    )
    lap, again = rubato(sign) - rubato(0), float(minuet.starts()[3])
    played = performed(minuet, 0, sign) + later(performed(minuet), lap)
    played += later(performed(minuet, again), played[-1][1].start + 4)
    right = np.equal(places(minuet, played), [place for place, _ in played])
    assert right.mean() > 0.93 and right[-40:].all()


def test_a_player_who_begins_in_the_middle_is_told_of_that_bar(command, minuet):
    played = performed(minuet, float(minuet.starts()[12]))
    Path("take.mid").write_bytes(as_midi({0: [sound for _, sound in played]}))
    said = command("follow", *xunpu.write(minuet, "s.musicxml"), "take.mid")[2]
    assert f"from bar {minuet.measures[12].number} to bar {minuet.measures[-1].number}," in said


def test_the_start_of_a_performance_gives_the_start_of_its_positions(minuet):
    played = performed(minuet)
    assert places(minuet, played[:40]) == places(minuet, played)[:40]


def test_it_follows_sound_and_counts_beats_from_the_first_full_bar(command, minuet):
    played = performed(minuet)
    Path("take.wav").write_bytes(play(as_midi({0: [sound for _, sound in played]})))
    _, out, _ = command("follow", *xunpu.write(minuet, "s.musicxml"), "take.wav", "--json")
    found, upbeat = json.loads(out)["positions"], float(minuet.measures[0].length) % 3
    times = [
        next(p["time"] for p in found if p["beat"] >= place - upbeat) for place, _ in played[:-8]
    ]
    assert np.mean(np.abs(np.subtract(times, [s.start for _, s in played[:-8]])) < 0.1) > 0.9


def test_the_left_hand_is_played_in_the_time_of_the_right(command, minuet):
    Path("take.mid").write_bytes(as_midi({0: [s for _, s in performed(minuet, staves=[1])]}))
    arguments = "take.mid", "--accompany", "left", "-o", "left.mid", "--plot", "tempo.svg"
    assert command("follow", *xunpu.write(minuet, "s.musicxml"), *arguments)[0] == 0
    ours = sorted(sounds_of(midi_events(Path("left.mid")))[0], key=BY_TIME)
    wanted = sorted((sound for _, sound in performed(minuet, staves=[2])), key=BY_TIME)
    assert [s.midi for s in ours] == [s.midi for s in wanted]
    assert np.array(ours)[:, 0] == pytest.approx(np.array(wanted)[:, 0], abs=0.2)
    assert "polyline" in Path("tempo.svg").read_text()


def test_a_key_that_two_accompanying_voices_share_is_struck_once(from_text):
    voices = "V:1\nc4|\nV:2 clef=bass\nC,G,C,G,|\nV:3 clef=bass\nC,4|"
    score = from_text(f"X:1\nM:4/4\nL:1/4\n%%score {{1|(2 3)}}\nK:C\n{voices}", ".abc")
    plan = Follower(score, accompany="left").press(72, 0).accompaniment
    assert [note.midi for note in plan] == [48, 55, 48, 55]


def test_a_singers_vibrato_and_consonants_are_not_taken_for_new_notes(from_text):
    tune = from_text("X:1\nM:4/4\nL:1/4\nQ:1/4=80\nK:C\nCDEG|FEDG|AGFD|EDC2|", ".abc")
    keys = [tone.midi for tone in tones_of(tune.measures)]
    seconds = np.arange(0, 0.75 * len(keys), 1 / RATE)
    pitch = np.array(keys)[(seconds / 0.75).astype(int)] + 0.5 * np.sin(2 * np.pi * 5.5 * seconds)
    phase = 2 * np.pi * np.cumsum(440 * 2 ** ((pitch - 69) / 12)) / RATE
    hiss = np.random.default_rng(0).normal(size=len(seconds)) * (seconds % 0.25 < 0.02)
    voice = sum(np.sin(n * phase) / n for n in range(1, 7)) + 0.5 * hiss
    found = list(follow(tune, onsets_in([0.1 * voice.astype("f4")])))
    assert len(found) > 3 * len(keys)
    assert np.mean([p.quarters == p.time // 0.75 for p in found]) > 0.85


def test_wrong_missed_and_extra_notes_are_named_and_marked(command, minuet):
    sounds = [sound for _, sound in performed(minuet)]
    wrong, missed, extra, brushed = (sounds[index] for index in (10, 30, 50, 60))
    played = [sound for sound in sounds if sound not in (wrong, missed)]
    played += [wrong._replace(midi=wrong.midi + 1), extra._replace(midi=97)]
    Path("take.mid").write_bytes(as_midi({0: [*played, brushed._replace(midi=98, velocity=1)]}))
    score = xunpu.write(minuet, "s.musicxml")[0]
    _, out, said = command("follow", score, "take.mid", "-o", "marked.musicxml", "--json")
    mistakes = json.loads(out)["mistakes"]
    assert [(m["kind"], m["played"], m["written"]) for m in mistakes] == [
        ("wrong", wrong.midi + 1, wrong.midi),
        ("missed", None, missed.midi),
        ("extra", 97, None),
    ]
    times = [sound.start for sound in (wrong, missed, extra)]
    assert [m["time"] for m in mistakes] == pytest.approx(times, abs=0.1)
    assert "1 wrong, 1 missed, 1 extra" in said and "hardly played" not in said
    copy = xunpu.read("marked.musicxml")
    assert heard(copy) == heard(minuet)
    assert len(set(re.findall(rb'<note [^>]*color="(#\w+)"', copy.source))) == 2
    assert "+C#7" in [d.text for d in copy.measures[mistakes[2]["measure"] - 1].directions]
    tempos = [
        int(d.text)
        for m in copy.measures
        for d in m.directions
        if d.text.isdecimal() and d.kind == "label"
    ]
    assert len(tempos) > 15 and 95 < min(tempos) < 105 and 145 < max(tempos) < 160


def test_a_hand_that_is_left_out_is_named_until_it_is_excused(command, minuet):
    Path("take.mid").write_bytes(as_midi({0: [s for _, s in performed(minuet, staves=[1])]}))
    arguments = "follow", *xunpu.write(minuet, "s.musicxml"), "take.mid"
    assert "Left hand was hardly played" in command(*arguments)[2]
    assert "No wrong, missed or extra notes" in command(*arguments, "--part", "right")[2]


def test_accompanying_the_only_part_is_bad_usage(command, minuet):
    files = xunpu.write(minuet, "s.musicxml", "take.mid")
    assert command("follow", *files, "--accompany", "1")[0] == 2


def test_another_piece_is_refused(minuet):
    keys = np.random.default_rng(0).integers(40, 90, 80).tolist()
    with pytest.raises(xunpu.InputError, match="not seem to be of this score"):
        list(follow(minuet, (KeyPress(n / 3, key) for n, key in enumerate(keys))))


@pytest.mark.parametrize("program", [0, 24, 40])
def test_a_recording_of_other_music_is_refused(program, command, minuet):
    other = [sound for _, sound in performed(pages.score("melody"))]
    again = [s._replace(start=s.start + 17, end=s.end + 17, midi=s.midi + 2) for s in other]
    Path("other.wav").write_bytes(play(as_midi({program: other + again})))
    status, _, said = command("follow", *xunpu.write(minuet, "s.musicxml"), "other.wav")
    assert (status, said) == (1, "xunpu: the performance does not seem to be of this score\n")


def test_the_scores_own_notes_in_another_order_are_refused(minuet):
    sounds = [sound for _, sound in performed(minuet)]
    keys = np.random.default_rng(0).permutation([sound.midi for sound in sounds]).tolist()
    with pytest.raises(xunpu.InputError, match="not seem to be of this score"):
        list(follow(minuet, (KeyPress(s.start, key) for s, key in zip(sounds, keys, strict=True))))


def test_a_beginner_with_every_third_note_wrong_is_still_followed(minuet):
    played = [
        (p, s._replace(midi=s.midi + (n % 3 == 2))) for n, (p, s) in enumerate(performed(minuet))
    ]
    assert places(minuet, played)[-1] == played[-1][0]
