"""The live commands, from end to end, on a sound card and a MIDI port that are simulated."""

import json
import queue
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import mido
import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

import xunpu
from continuation.live.devices import card, open_devices, opening
from continuation.live.devices.following_along import follow_live
from continuation.live.devices.playing_along import Keys
from continuation.live.following import Follower
from continuation.live.following.attacks import attacks_in, keys_in
from continuation.live.sounds import Sound, as_midi
from continuation.live.stream import midi_events
from fixtures.band import band
from xunpu.audio.synthesis import play_at
from xunpu.score import tones_of

STEP = 0.01  # seconds of one call by the card
LATENCY = 0.03


class Room:
    """Stands for `sounddevice`, the MIDI ports and the clock. Time passes while a queue waits."""

    PortAudioError = type("PortAudioError", (Exception,), {})

    def __init__(self, patch):
        self.rate, self.seconds, self.ports = 48_000, 0.0, ["Piano:Keys 20:0"]
        self.default = SimpleNamespace(device=[0, 0])
        self.sound, self.messages, self.sent = np.zeros(0), [], []
        self.ends_at, self.ending, self.overflows_at = 1.0, self.ctrl_c, -1
        self.callback = self.take = None
        room = self

        class Waiting(queue.Queue):
            def get(self, timeout=0):
                if timeout and self.empty():
                    room.step()
                return self.get_nowait() if timeout else super().get(False)

            def get_nowait(self):
                return super().get(False)

        patch.setitem(sys.modules, "sounddevice", self)
        patch.setattr(mido, "get_input_names", lambda: self.ports)
        patch.setattr(mido, "open_input", self.open_input)
        for module in (card, opening):
            patch.setattr(module, "time", SimpleNamespace(monotonic=lambda: self.seconds))
            patch.setattr(module, "Queue", Waiting)

    def query_devices(self, kind):
        return {"name": "Room", "default_samplerate": float(self.rate)}

    def Stream(self, callback, **_):
        self.callback = callback
        return SimpleNamespace(start=lambda: None, close=lambda: None, latency=LATENCY)

    def InputStream(self, callback, **_):
        return self.Stream(lambda heard, _, *others: callback(heard, *others))

    def OutputStream(self, callback, **_):
        return self.Stream(lambda _, *others: callback(*others))

    def open_input(self, name, callback):
        self.take = callback
        return mido.ports.BaseInput(name)

    def step(self):
        size, count = round(STEP * self.rate), round(self.seconds / STEP)
        if self.callback:
            heard, sent = np.zeros((size, 1), "f4"), np.empty((size, 2), "f4")
            piece = self.sound[count * size :][:size]
            heard[: len(piece), 0] = piece
            flags = SimpleNamespace(input_overflow=count == self.overflows_at, output_underflow=0)
            self.callback(heard, sent, size, None, flags)
            self.sent.append(sent)
        self.seconds += STEP
        while self.messages and self.messages[0][0] <= self.seconds + 1e-6:
            self.take(self.messages.pop(0)[1])
        if self.seconds >= self.ends_at:
            self.ending()

    def ctrl_c(self):
        signal.raise_signal(signal.SIGINT)

    def unplug_card(self):
        self.callback = None

    def unplug_port(self):
        self.ports = []

    def press(self, sounds):
        downs = [(s.start, mido.Message("note_on", note=s.midi, velocity=80)) for s in sounds]
        ups = [(s.end, mido.Message("note_off", note=s.midi)) for s in sounds]
        self.messages = sorted([*ups, (0.2, mido.Message("clock")), *downs], key=lambda m: m[0])
        self.ends_at = self.messages[-1][0] + 0.5

    def strength(self, midi, seconds):
        """Of a pitch in the loudspeakers, over a tenth of a second."""
        sound = np.concatenate(self.sent[round(seconds / STEP) :][:10])[:, 0]
        turns = np.arange(len(sound)) / self.rate * 440 * 2 ** ((midi - 69) / 12)
        return abs(np.mean(sound * np.hanning(len(sound)) * np.exp(2j * np.pi * turns)))


@pytest.fixture
def room(monkeypatch):
    return Room(monkeypatch)


@pytest.fixture
def score(minuet, tmp_path):
    return xunpu.write(minuet, tmp_path / "minuet.musicxml")[0]


def hand(minuet, staff, bars=6):
    tones = [t for t in tones_of(minuet.measures[:bars]) if t.staff == staff and t.duration]
    return [Sound(1 + 0.6 * float(t.onset), 0.95 + 0.6 * float(t.end), t.midi, 80) for t in tones]


@pytest.mark.parametrize("rate", [48_000, 44_100])
def test_the_left_hand_sounds_as_the_right_is_played(rate, room, command, minuet, score):
    right = hand(minuet, 1)
    right[6] = right[6]._replace(midi=right[6].midi + 1)
    room.rate = rate
    room.press(right)
    arguments = "--midi-port", "piano", "--accompany", "left", "-o", "marked.musicxml", "--json"
    status, out, said = command("follow", score, *arguments)
    assert status == 0 and f"at {rate:,} Hz" in said and "Stopped." in said
    (mistake,) = json.loads(out)["mistakes"]
    assert (mistake["kind"], mistake["played"]) == ("wrong", right[6].midi)
    assert f"bar {minuet.measures[mistake['measure'] - 1].number}: " in said
    for note in hand(minuet, 2):
        before, after = (room.strength(note.midi, note.start + wait) for wait in (-0.14, 0))
        assert after > max(1.5 * before, 0.003)
    saved = [(round(key.time, 1), key.midi) for key in keys_in(Path("minuet-take.mid"))]
    assert saved == [(round(sound.start, 1), sound.midi) for sound in right]


def test_a_microphone_is_followed_and_recorded_at_the_cards_own_rate(room, command, minuet, score):
    room.rate, room.overflows_at, room.ends_at = 22_000, 40, 11
    room.sound = play_at(room.rate, as_midi({0: hand(minuet, 1) + hand(minuet, 2)})).mean(1)
    status, out, said = command("follow", score, "--live", "--json")
    assert status == 0 and "input overflowed once" in said
    assert json.loads(out)["positions"][-1]["measure"] == 6
    recorded, rate = soundfile.read("minuet-take.flac")
    assert rate == room.rate
    assert recorded[: 9 * rate] == pytest.approx(room.sound[: 9 * rate], abs=1e-4)


@pytest.mark.parametrize(
    "loss, line", [("unplug_port", "has gone"), ("unplug_card", "has stopped")]
)
def test_what_was_played_is_saved_when_a_device_goes(loss, line, room, command, minuet, score):
    room.press(hand(minuet, 1))
    room.ending = getattr(room, loss)
    arguments = "--midi-port", "piano", "--accompany", "left", "-o", "left.mid"
    status, _, said = command("follow", score, *arguments)
    assert status == 0 and f"{line}: was it unplugged?" in said
    assert len(list(keys_in(Path("minuet-take.mid")))) == len(hand(minuet, 1))
    assert midi_events(Path("left.mid")).tracks


def test_a_recording_is_saved_when_the_program_is_told_to_end(room, command, minuet, score):
    room.sound = play_at(room.rate, as_midi({0: hand(minuet, 1, 3) + hand(minuet, 2, 3)})).mean(1)
    room.ends_at, room.ending = 5, lambda: signal.raise_signal(signal.SIGTERM)
    assert command("follow", score, "--live")[0] == 0
    assert soundfile.info("minuet-take.flac").duration == pytest.approx(5, abs=0.05)


@pytest.mark.parametrize("port, take", [("piano", "take.mid"), (None, "take.wav")])
def test_a_caller_that_stops_early_keeps_the_take(port, take, room, minuet, tmp_path):
    room.sound = play_at(room.rate, as_midi({0: hand(minuet, 1, 1)})).mean(1)
    if port:
        room.press(hand(minuet, 1, 1))
    room.ends_at = 3
    with open_devices(port, plays="nothing") as devices:
        answers = follow_live(Follower(minuet), devices, tmp_path / take)
        next(answer for answer in answers if answer.position)
        answers.close()
    assert next(attacks_in(tmp_path / take)).time == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("port, take", [("piano", "take.mid"), (None, "take.wav")])
def test_a_caller_that_is_interrupted_keeps_the_take(port, take, room, minuet, tmp_path):
    room.sound = play_at(room.rate, as_midi({0: hand(minuet, 1, 1)})).mean(1)
    if port:
        room.press(hand(minuet, 1, 1))

    def interrupt():
        raise KeyboardInterrupt

    room.ends_at, room.ending = 2, interrupt
    with open_devices(port, plays="nothing") as devices, pytest.raises(KeyboardInterrupt):
        list(follow_live(Follower(minuet), devices, tmp_path / take))
    assert next(attacks_in(tmp_path / take)).time == pytest.approx(1, abs=0.1)


def test_keys_that_still_wait_at_the_stop_are_in_the_take(room, minuet, tmp_path):
    room.press([Sound(1, 2, key, 80) for key in (60, 64, 67)])
    with open_devices("piano", plays="nothing") as devices:
        room.ends_at, room.ending = 0.995, devices.stop
        list(follow_live(Follower(minuet), devices, tmp_path / "take.mid"))
    assert [key.midi for key in keys_in(tmp_path / "take.mid")] == [60, 64, 67]


@pytest.mark.parametrize("is_kept", [False, True])
def test_a_stall_that_the_driver_does_not_report_is_named_if_it_lost_sound(is_kept, room):
    with open_devices(None, plays="nothing") as devices:
        room.ends_at, room.ending = 4, devices.stop
        for count, _ in enumerate(devices.sound()):
            if count == 50:
                room.seconds += 0.5
                for _ in range(50 * is_kept):
                    room.step()
                    room.seconds -= STEP
    assert ["overflowed once" in line for line in devices.notices()] == [True] * (not is_kept)


def test_other_music_is_refused_but_still_saved(room, command, score):
    keys = np.random.default_rng(0).integers(40, 90, 60).tolist()
    room.press([Sound(1 + n / 4, 1.2 + n / 4, key, 80) for n, key in enumerate(keys)])
    status, _, said = command("follow", score, "--midi-port", "piano")
    assert status == 1 and "not seem to be of this score" in said and not room.sent
    assert [key.midi for key in keys_in(Path("minuet-take.mid"))] == keys


def test_a_missing_device_is_one_line(room, command, score, monkeypatch):
    said = "xunpu: no MIDI port is called 'organ'; there are: Piano:Keys 20:0\n"
    assert command("follow", score, "--midi-port", "organ") == (1, "", said)
    room.default.device[0] = -1
    said = "xunpu: no sound device can be used: there is no microphone\n"
    assert command("follow", score, "--live") == command("playalong", "--live") == (1, "", said)
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    status, _, said = command("playalong", "--live")
    assert status == 1 and "`live` extra" in said and said.count("\n") == 1


@pytest.mark.parametrize("ending", ["ctrl_c", "unplug_card"])
def test_playing_along_is_early_by_the_latency_and_is_saved(ending, room, command):
    room.rate, room.ends_at, room.ending = 44_100, 8, getattr(room, ending)
    room.sound = resample_poly(band(8), 441, 160)
    status, out, _ = command("playalong", "--live", "--json")
    (saved,) = (name for name in json.loads(out)["outputs"] if name.endswith(".mid"))
    first = next(m for m in accumulated(saved) if m[1].type == "note_on")[0]
    sounded = np.argmax(np.abs(np.concatenate(room.sent)[:, 0]) > 1e-3) / room.rate
    assert status == 0 and sounded == pytest.approx(first - LATENCY, abs=0.01)


def test_playing_along_finds_the_beat_of_a_midi_keyboard(room, command):
    chords = [[48, 60, 64, 67], [55, 64], [43, 60, 64], [55, 64]] * 5
    room.press(
        [Sound(n / 2, n / 2 + 0.4, key, 80) for n, keys in enumerate(chords) for key in keys]
    )
    status, out, _ = command("playalong", "--midi-port", "piano", "--json")
    beats = np.array(json.loads(out)["beats"][-6:])
    assert status == 0 and beats == pytest.approx(np.round(2 * beats) / 2, abs=0.07)


def accumulated(path):
    messages = list(mido.MidiFile(path))
    return zip(np.cumsum([message.time for message in messages]), messages, strict=True)


def test_a_keyboards_pedal_lets_its_notes_ring_until_it_is_lifted():
    def loudness(pedal_until):
        keys = Keys()
        for seconds, message in sorted(
            [
                (0.0, mido.Message("control_change", control=64, value=127)),
                (0.1, mido.Message("note_on", note=48, velocity=100)),
                (0.2, mido.Message("note_off", note=48)),
                (pedal_until, mido.Message("control_change", control=64, value=0)),
            ],
            key=lambda timed: timed[0],
        ):
            keys.take(message, seconds)
        return keys.chunk_until(1.5).std()

    assert loudness(pedal_until=1.5) > 3 * max(loudness(0.05), loudness(0.3))
