"""Sound files, written a block at a time: an hour of sound fills gigabytes."""

import errno
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import soundfile

from xunpu.errors import InputError
from xunpu.inference import Array
from xunpu.progress import counted

PLAYING_RATE = 48_000
BLOCK = 1 << 16  # frames; libsndfile's Vorbis encoder overflows its stack on long writes
PEAK = 0.89  # one decibel below full scale
_FADE = 0.3  # seconds at the end
_FULL_SCALE = 2**15 - 1

Blocks = Callable[[], Iterable[Array]]  # each (frames, 2); from the start again at every call


@contextmanager
def spooled(sound: Iterable[Array], folder: Path) -> Iterator[Blocks]:
    """Keep a sound on the disk, in 16 bits, to be read more than once, one reading at a time.

    It goes into the output's folder, since the system's temporary one may lie in memory.
    """
    with TemporaryFile(dir=folder) as file:
        for block in sound:
            file.write(_in_16_bits(block).data)

        def blocks() -> Iterator[Array]:
            file.seek(0)
            while data := file.read(4 * BLOCK):
                yield np.frombuffer(data, np.int16).reshape(-1, 2) / np.float32(_FULL_SCALE)

        yield blocks


def _in_16_bits(block: Array) -> Array:
    return np.rint(block * _FULL_SCALE).astype(np.int16, order="C")


def encode(blocks: Blocks, audio_format: str, path: Path) -> None:
    """In one of soundfile's formats, with the loudest sample at `PEAK`."""
    peak, left = 0.0, 0
    for block in blocks():
        peak, left = max(peak, float(np.abs(block).max())), left + len(block)
    if not peak:
        raise InputError("the SoundFont has no sound for these notes")
    fading = _FADE * PLAYING_RATE
    try:
        with soundfile.SoundFile(path, "w", PLAYING_RATE, 2, format=audio_format) as file:
            for block in counted(blocks(), "Writing the sound", ceil(left / BLOCK)):
                if left - len(block) < fading:
                    to_come = left - 1 - np.arange(len(block))
                    block = block * np.minimum(to_come / fading, 1)[:, None]
                loud = block * (PEAK / peak)
                # libsndfile is slow to round, but garbles whole numbers that it is to make MP3 of.
                file.write(_in_16_bits(loud) if file.subtype == "PCM_16" else loud)
                left -= len(block)
    except soundfile.LibsndfileError as error:
        raise OSError(errno.EIO, error.error_string) from error
