"""A file as the chunks of sound that a microphone would give."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from continuation.live.listening.listener import CHUNK_SAMPLES
from xunpu import InputError, limits
from xunpu.audio.recording import RATE, read_blocks
from xunpu.audio.synthesis import play
from xunpu.files import read_input
from xunpu.formats.midi.events import Events, read_events
from xunpu.formats.reading import MIDI_SUFFIXES
from xunpu.inference import Array


def midi_events(path: Path) -> Events:
    data = read_input(path, limits.SCORE_BYTES)
    try:
        events = read_events(data)
        if not events.tracks:
            raise InputError("it holds no notes")
        last = events.seconds(np.array(max(track.ends.max() for track in events.tracks)))
        limits.check(float(last) / 60, limits.MINUTES, "minutes")
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    return events


def sound_of(path: Path) -> Path | bytes:
    """A recording as it is, and MIDI as the SoundFont plays it."""
    if path.suffix.lower() not in MIDI_SUFFIXES:
        return path
    midi_events(path)
    return play(read_input(path))


def chunks_of(path: Path, sound: Path | bytes | None = None) -> Iterator[Array]:
    """Whole chunks only. `sound` is `sound_of(path)`, for a caller that has it already."""
    for index, block in enumerate(read_blocks(sound or sound_of(path), CHUNK_SAMPLES)):
        if index * CHUNK_SAMPLES > 60 * limits.MINUTES * RATE:
            raise InputError(f"{path} lasts over {limits.MINUTES} minutes, which is the limit")
        if len(block) == CHUNK_SAMPLES:
            yield block
