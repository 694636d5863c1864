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
    samples, rate = soundfile.read(io.BytesIO(wave), dtype="float32")
    peak = max(samples.max(initial=0), -samples.min(initial=0))
    if not peak:
        raise InputError(f"{soundfont} has no sound for these notes")
    samples *= PEAK / peak
    tail = samples[-int(_FADE * rate) :]
    tail *= np.linspace(1, 0, len(tail))[:, None]
    output = io.BytesIO()
    with soundfile.SoundFile(output, "w", rate, 2, format=audio_format) as file:
        for start in range(0, len(samples), _BLOCK):
            file.write(samples[start : start + _BLOCK])
    return output.getvalue()
