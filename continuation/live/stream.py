"""A file as the chunks of sound that a microphone would give."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from continuation.live.listening.hearing import CHUNK_SAMPLES
from xunpu import InputError, limits
from xunpu.audio.recording import RATE, read_blocks, resampled
from xunpu.audio.synthesis import PLAYING_RATE, played_blocks
from xunpu.files import read_input
from xunpu.formats.midi.events import MidiContents, read_events
from xunpu.inference import Array
from xunpu.reading import MIDI_SUFFIXES


def midi_events(path: Path) -> MidiContents:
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


def chunks_of(path: Path) -> Iterator[Array]:
    """Whole chunks only: of a recording as it is, and of MIDI as the SoundFont plays it."""
    if path.suffix.lower() in MIDI_SUFFIXES:
        midi_events(path)
        blocks = resampled(played_blocks(read_input(path)), PLAYING_RATE, CHUNK_SAMPLES)
    else:
        blocks = read_blocks(path, CHUNK_SAMPLES)
    for index, block in enumerate(blocks):
        if index * CHUNK_SAMPLES > 60 * limits.MINUTES * RATE:
            raise InputError(f"{path} lasts over {limits.MINUTES} minutes, which is the limit")
        if len(block) == CHUNK_SAMPLES:
            yield block
