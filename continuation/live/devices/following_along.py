"""The follower between a microphone or a MIDI port and the loudspeakers."""

import io
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import mido
import soundfile

from continuation.live.devices.opening import Devices
from continuation.live.devices.sampler import Sampler
from continuation.live.following import Answer, Follower, PlannedNote
from continuation.live.following.attacks import HOP, Attack, key_pressed, onsets_in
from continuation.live.sounds import QUARTER_TICKS
from xunpu.audio.recording import resampled
from xunpu.files import replacing, write_outputs
from xunpu.inference import Array
from xunpu.writing import AUDIO_FORMATS

_BREATH = 1.0  # seconds before an introduction


def follow_live(
    follower: Follower, devices: Devices, take: Path, soundfont: Path | None = None
) -> Generator[Answer, None, None]:
    """An empty answer once it is ready, and then one for each attack, until the devices stop.

    What the player played, if anything, is then at `take`: MIDI from a port, and else audio.
    It is saved too if the caller stops early, or is interrupted.
    """
    card = devices.card
    sampler = Sampler(follower.longest_notes(), card.rate, soundfont) if card else None

    def play(notes: Iterable[PlannedNote], seconds: float) -> None:
        if card and sampler:
            card.cancel(seconds)
            for note in notes:
                card.schedule(sampler.sound(note), note.start, may_wait=True)

    play(follower.introduce(_BREATH), 0)
    yield Answer(None)
    with closing((_keys if devices.port else _onsets)(devices, take)) as attacks:
        for attack in attacks:
            answer = follower.hear(attack)
            if answer.accompaniment is not None:
                play(answer.accompaniment, attack.time)
            yield answer


def _keys(devices: Devices, take: Path) -> Generator[Attack, None, None]:
    played = []
    try:
        for seconds, message in devices.messages():
            if message and hasattr(message, "channel"):  # not a keyboard's clock or other chatter
                played.append((seconds, message))
                if key := key_pressed(message, seconds):
                    yield key
    finally:
        if any(key_pressed(message, seconds) for seconds, message in played):
            write_outputs({take: _as_midi(played)})


def _as_midi(played: Iterable[tuple[float, Any]]) -> bytes:
    track, before = mido.MidiTrack(), 0
    for seconds, message in played:
        ticks = max(round(1000 * seconds), before)
        track.append(message.copy(time=ticks - before))
        before = ticks
    mido.MidiFile(ticks_per_beat=QUARTER_TICKS, tracks=[track]).save(file=(output := io.BytesIO()))
    return output.getvalue()


def _onsets(devices: Devices, take: Path) -> Generator[Attack, None, None]:
    assert devices.card
    rate, audio_format = devices.card.rate, AUDIO_FORMATS[take.suffix.lower()]
    with ExitStack() as opened:
        draft = opened.enter_context(replacing(take))
        file = opened.enter_context(soundfile.SoundFile(draft, "w", rate, 1, format=audio_format))
        saving = opened.pop_all()

    def recorded() -> Iterator[Array]:
        for samples in devices.sound():
            file.write(samples.clip(-1, 1))
            yield samples

    try:
        yield from onsets_in(resampled(recorded(), rate, HOP))
    finally:
        saving.close()  # as if all had gone well, since a take cannot be made again
