"""Audio from MIDI, through a SoundFont."""

import io
import os
from importlib.util import find_spec
from pathlib import Path

import midirenderer
import numpy as np
import soundfile

from xunpu.errors import InputError
from xunpu.files import read_input

PEAK = 0.89  # one decibel below full scale
_FADE = 0.05  # seconds, where the last note is cut off
_BLOCK = 1 << 16  # frames; libsndfile's Vorbis encoder overflows its stack on long writes


def default_soundfont() -> Path:
    if chosen := os.environ.get("XUNPU_SOUNDFONT"):
        return Path(chosen)
    package = find_spec("pretty_midi")  # found, not imported: only its font is needed
    assert package and package.origin
    return Path(package.origin).with_name("TimGM6mb.sf2")


def synthesise(midi: bytes, audio_format: str, soundfont: Path | None = None) -> bytes:
    """Stereo audio in one of soundfile's formats, with its loudest sample at `PEAK`."""
    soundfont = soundfont or default_soundfont()
    font = read_input(soundfont)
    if font[8:12] != b"sfbk":
        raise InputError(f"{soundfont} is not a SoundFont")
    try:
        wave = midirenderer.render_wave_from(font, midi)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"cannot play with {soundfont}: {error}") from error
    return _normalised(wave, audio_format, soundfont)


def _normalised(wave: bytes, audio_format: str, soundfont: Path) -> bytes:
    """Block by block, since an hour of samples fills gigabytes."""
    output = io.BytesIO()
    with soundfile.SoundFile(io.BytesIO(wave)) as source:
        peak = max(
            (np.abs(block).max() for block in source.blocks(_BLOCK, dtype="float32")), default=0
        )
        if not peak:
            raise InputError(f"{soundfont} has no sound for these notes")
        source.seek(0)
        with soundfile.SoundFile(output, "w", source.samplerate, 2, format=audio_format) as file:
            for block in source.blocks(_BLOCK, dtype="float32"):
                left = source.frames - source.tell() + np.arange(len(block))[::-1, None]
                file.write(
                    block * (PEAK / peak * np.minimum(left / (_FADE * source.samplerate), 1))
                )
    return output.getvalue()
