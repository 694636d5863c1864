"""The accompanist between a microphone or a MIDI port and the loudspeakers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from continuation.live.accompanist import Accompanist
from continuation.live.devices.opening import Devices
from continuation.live.listening.hearing import CHUNK, CHUNK_SAMPLES
from continuation.live.sounds import DRUM_CHANNEL, DRUMS, PROGRAMS, Sound, as_midi
from xunpu.audio.recording import RATE, read_blocks, resampled
from xunpu.audio.synthesis import play, play_at
from xunpu.inference import Array
from xunpu.performance.pedal import SUSTAIN

_GAIN = 2.0
_REMEMBERED = 2.0  # seconds of keys that are played again, so that held notes ring on


def play_live(
    accompanist: Accompanist, devices: Devices, soundfont: Path | None = None
) -> Iterator[None]:
    """Yields after each chunk, until the devices stop."""
    session, card = accompanist.session, devices.card
    assert card
    chunks = (
        _of_keys(devices) if devices.port else resampled(devices.sound(), card.rate, CHUNK_SAMPLES)
    )
    for samples in chunks:
        if len(samples) == CHUNK_SAMPLES and (notes := accompanist.hear(samples)):
            start = session.seconds + CHUNK
            midi = as_midi({PROGRAMS[session.part]: [note.sound for note in notes]}, start)
            card.schedule(_GAIN * play_at(card.rate, midi, soundfont), start)
        yield


def _of_keys(devices: Devices) -> Iterator[Array]:
    keys, end = Keys(), CHUNK
    for seconds, message in devices.messages():
        while seconds >= end:
            yield keys.chunk_until(end)
            end += CHUNK
        if message:
            keys.take(message, seconds)


class Keys:
    """MIDI messages as the sound they would make, so that the same ears can listen."""

    def __init__(self) -> None:
        self._struck: list[tuple[int, Sound]] = []
        self._down: set[int] = set()
        self._is_pedalled = False

    def take(self, message: Any, now: float) -> None:
        is_strike = message.type == "note_on" and message.velocity
        if message.is_cc(SUSTAIN):
            self._is_pedalled = message.value >= 64
        elif message.type in ("note_on", "note_off"):
            self._down.discard(message.note)
        self._struck = [
            (program, sound if self._rings(sound) else sound._replace(end=min(sound.end, now)))
            for program, sound in self._struck
            if sound.start > now - 2 * _REMEMBERED
        ]
        if is_strike:
            program = DRUMS if message.channel == DRUM_CHANNEL else 0
            self._struck.append((program, Sound(now, np.inf, message.note, message.velocity)))
            self._down.add(message.note)

    def _rings(self, sound: Sound) -> bool:
        return self._is_pedalled or sound.midi in self._down

    def chunk_until(self, end: float) -> Array:
        origin = end - _REMEMBERED
        parts: dict[int, list[Sound]] = {0: [], DRUMS: []}
        for program, sound in self._struck:
            if origin < sound.start < end:
                parts[program].append(sound._replace(end=min(sound.end, end)))
        size = round(_REMEMBERED * RATE)
        samples = next(read_blocks(play(as_midi(parts, origin)), size))
        return np.pad(samples, (0, size - len(samples)))[-CHUNK_SAMPLES:]
