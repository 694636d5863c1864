"""Audio from MIDI, through a SoundFont."""

import io
import os
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path

import midirenderer
import numpy as np
import soundfile
import symusic

from xunpu.errors import InputError
from xunpu.files import read_input
from xunpu.inference import Array

PEAK = 0.89  # one decibel below full scale
_RING, _FADE = 1.2, 0.3  # seconds after the last note, and the last of those
_CHANNELS = 15  # tracks that one rendering can keep apart
_UNUSED_CONTROL = 3
PLAYING_RATE = 48_000
BLOCK = 1 << 16  # frames; libsndfile's Vorbis encoder overflows its stack on long writes


def default_soundfont() -> Path:
    if chosen := os.environ.get("XUNPU_SOUNDFONT"):
        return Path(chosen)
    package = find_spec("pretty_midi")  # found, not imported: only its font is needed
    assert package and package.origin
    return Path(package.origin).with_name("TimGM6mb.sf2")


def play(midi: bytes, soundfont: Path | None = None) -> bytes:
    """A stereo WAV file at `PLAYING_RATE`, as loud as the SoundFont makes it."""
    soundfont = soundfont or default_soundfont()
    font = read_input(soundfont)
    if font[8:12] != b"sfbk":
        raise InputError(f"{soundfont} is not a SoundFont")
    file = symusic.Score.from_midi(midi, "second")
    tracks, end = list(file.tracks) or [symusic.Track(ttype="second")], file.end() + _RING
    waves = []
    for first in range(0, len(tracks), _CHANNELS):
        file.tracks = tracks[first : first + _CHANNELS]
        # The renderer stops dead at the last event, so a silent one follows it.
        file.tracks[0].controls.append(symusic.ControlChange(end, _UNUSED_CONTROL, 0, "second"))
        try:
            waves.append(midirenderer.render_wave_from(font, bytes(file.dumps_midi())))
        except (ValueError, RuntimeError) as error:
            raise InputError(f"cannot play with {soundfont}: {error}") from error
    return waves[0] if len(waves) == 1 else _mixed(waves)


def _mixed(waves: Sequence[bytes]) -> bytes:
    """Waves of one length, each turned down so far that their sum cannot clip."""
    output = io.BytesIO()
    sources = [soundfile.blocks(io.BytesIO(wave), BLOCK, dtype="float32") for wave in waves]
    with soundfile.SoundFile(output, "w", PLAYING_RATE, 2, format="WAV") as file:
        for blocks in zip(*sources, strict=False):
            length = min(map(len, blocks))
            file.write(np.mean([block[:length] for block in blocks], axis=0))
    return output.getvalue()


def synthesise(midi: bytes, audio_format: str, soundfont: Path | None = None) -> bytes:
    """Stereo audio in one of soundfile's formats."""
    wave = play(midi, soundfont)
    return encoded(lambda: soundfile.blocks(io.BytesIO(wave), BLOCK, dtype="float32"), audio_format)


def encoded(blocks: Callable[[], Iterable[Array]], audio_format: str) -> bytes:
    """With the loudest sample at `PEAK`. Blocks are asked for twice: an hour fills gigabytes."""
    peak, left = 0.0, 0
    for block in blocks():
        peak, left = max(peak, np.abs(block).max()), left + len(block)
    if not peak:
        raise InputError("the SoundFont has no sound for these notes")
    output = io.BytesIO()
    with soundfile.SoundFile(output, "w", PLAYING_RATE, 2, format=audio_format) as file:
        for block in blocks():
            fade = (left - 1 - np.arange(len(block))[:, None]) / (_FADE * PLAYING_RATE)
            file.write(block * (PEAK / peak * np.minimum(fade, 1)))
            left -= len(block)
    return output.getvalue()
