"""Recordings, decoded a little at a time, and their spectra."""

import io
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import av
import numpy as np
import soundfile

from xunpu.errors import InputError
from xunpu.inference import Array

RATE = 16_000  # samples a second, for everything that listens
RECORDING_SUFFIXES = (
    *(".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a", ".aac"),
    *(".aif", ".aiff", ".wma", ".webm", ".mp4", ".caf"),
)
LOWEST_SEMITONE, SEMITONES = 28, 76  # from the bass guitar's E
# Playlists are left out, since they could name other files and hosts.
_CONTAINERS = "wav,w64,flac,ogg,mp3,mov,aac,aiff,asf,matroska,caf"


def read_blocks(
    source: Path | bytes, size: int, rate: int = RATE, channels: int = 1
) -> Iterator[Array]:
    """Mono (size,) or stereo (size, 2) samples; the last block may be shorter."""
    resampler = av.AudioResampler("flt", "mono" if channels == 1 else "stereo", rate, size)
    name = source if isinstance(source, Path) else "the sound"
    try:
        with (
            source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file,
            av.open(file, "r", options={"format_whitelist": _CONTAINERS}) as container,
        ):
            if not container.streams.audio:
                raise InputError(f"{name} holds no sound")
            frames = container.decode(audio=0)
            while True:
                frame = next(frames, None)
                for block in resampler.resample(frame):
                    samples = np.nan_to_num(block.to_ndarray()[0], posinf=0, neginf=0)
                    yield samples if channels == 1 else samples.reshape(-1, 2)
                if frame is None:
                    return
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"cannot read {name}: not a recording, or a damaged one") from error
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error


def as_mp3(path: Path) -> bytes:
    """A small mono copy, which every browser plays."""
    with soundfile.SoundFile(copy := io.BytesIO(), "w", 2 * RATE, 1, format="MP3") as file:
        for block in read_blocks(path, RATE, 2 * RATE):
            file.write(block.clip(-1, 1))
    return copy.getvalue()


class Spectra:
    """Magnitude spectra of a stream: one for each hop, of the window that ends there."""

    def __init__(self, window: int, hop: int) -> None:
        self._window, self._hop = np.hanning(window).astype(np.float32), hop
        self._held = np.zeros(window - hop, np.float32)

    def __call__(self, samples: Array) -> Array:
        held, size = np.concatenate([self._held, samples]), len(self._window)
        count = max(0, (len(held) - size) // self._hop + 1)
        self._held = held[count * self._hop :]
        frames = held[np.arange(count)[:, None] * self._hop + np.arange(size)]
        return np.abs(np.fft.rfft(frames * self._window)) * np.float32(4 / size)


def _triangles(window: int, centres: Array) -> Array:
    """(bins, bands) for all but the outer two centres, in hertz. No band is under a bin wide."""
    step = RATE / window
    offsets = np.arange(window // 2 + 1)[:, None] * step - centres[1:-1]
    widths = np.maximum(np.diff(centres), step)
    shape = np.maximum(1 - np.where(offsets < 0, -offsets / widths[:-1], offsets / widths[1:]), 0)
    return (shape / np.sqrt(shape.sum(0))).astype(np.float32)


@cache
def mel_bands(window: int, count: int) -> Array:
    """Spaced a little closer in the bass than the mel scale, where drums and basses differ."""
    return _triangles(window, np.geomspace(20 + 250, 7600 + 250, count + 2) - 250)


@cache
def semitone_bands(window: int) -> Array:
    keys = LOWEST_SEMITONE + np.arange(-1, SEMITONES + 1)
    return _triangles(window, 440 * 2 ** ((keys - 69) / 12))
