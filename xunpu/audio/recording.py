"""Recordings, decoded a little at a time, and their spectra."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, groupby
from math import ceil
from pathlib import Path

import av
import numpy as np
import soundfile
from av.container import InputContainer

from xunpu import limits
from xunpu.errors import InputError
from xunpu.inference import Array
from xunpu.progress import counted

RATE = 16_000  # samples a second, for everything that listens
RECORDING_SUFFIXES = (
    *(".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a", ".aac"),
    *(".aif", ".aiff", ".wma", ".webm", ".mp4", ".caf"),
)
LOWEST_SEMITONE, SEMITONES = 28, 76  # from the bass guitar's E
# Playlists are left out, since they could name other files and hosts.
_CONTAINERS = "wav,w64,flac,ogg,mp3,mov,aac,aiff,asf,matroska,caf"
_MOST_UNREADABLE = 0.1  # packets, for each that holds sound
_BAND_HERTZ, _EVEN_BELOW = (20, 7600), 250  # bands widen with their frequency, from about there


def read_blocks(
    source: Path | bytes, size: int, rate: int = RATE, channels: int = 1
) -> Iterator[Array]:
    """Mono (size,) or stereo (size, 2) samples; the last block may be shorter."""
    check_length(source, limits.RECORDING_MINUTES)
    with _opened(source) as container:
        blocks = _in_blocks(_frames(container), size, rate, channels)
        total = container.duration and ceil(container.duration / av.time_base * rate / size)
        for index, block in enumerate(counted(blocks, "Listening", total)):
            if index * size > 60 * limits.RECORDING_MINUTES * rate:
                raise _too_long(source, limits.RECORDING_MINUTES)  # its header said less
            yield block


def resampled(sound: Iterable[Array], rate: int, size: int) -> Iterator[Array]:
    """Mono blocks of `size` at `RATE`, from mono or stereo ones of any size at `rate`."""

    def as_frame(samples: Array) -> av.AudioFrame:
        layout = "mono" if samples.ndim == 1 else "stereo"
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32).reshape(1, -1), "flt", layout)
        frame.sample_rate = rate
        return frame

    return _in_blocks((as_frame(samples) for samples in sound if len(samples)), size, RATE, 1)


def _in_blocks(
    frames: Iterator[av.AudioFrame], size: int, rate: int, channels: int
) -> Iterator[Array]:
    queue = av.AudioFifo()

    def samples_of(block: av.AudioFrame) -> Array:
        samples = np.nan_to_num(block.to_ndarray()[0], posinf=0, neginf=0)
        return samples if channels == 1 else samples.reshape(-1, 2)

    for frame in _resampled(frames, rate, "mono" if channels == 1 else "stereo"):
        frame.pts = None
        queue.write(frame)
        yield from map(samples_of, queue.read_many(size))
    if rest := queue.read():
        yield samples_of(rest)


def check_length(source: Path | bytes, minutes: int) -> None:
    """Refuse a longer recording, without decoding it."""
    with _opened(source) as container:
        if container.duration and container.duration <= 60 * minutes * av.time_base:
            return
        # Where a header states no length FFmpeg guesses one, so the packets have the last word.
        stream, ticks = container.streams.audio[0], 0
        most = 60 * minutes / (stream.time_base or 1)
        for packet in container.demux(stream):
            ticks += packet.duration or 0
            if ticks > most:
                raise _too_long(source, minutes)


def _name_of(source: Path | bytes) -> str:
    return str(source) if isinstance(source, Path) else "the sound"


def _too_long(source: Path | bytes, minutes: int) -> InputError:
    return InputError(f"{_name_of(source)} lasts over {minutes} minutes, which is the limit")


@contextmanager
def _opened(source: Path | bytes) -> Iterator[InputContainer]:
    name, options = _name_of(source), {"format_whitelist": _CONTAINERS}
    try:
        with (
            source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file,
            # Tags come in any encoding, and we read none of them.
            av.open(file, "r", options=options, metadata_errors="ignore") as container,
        ):
            if not container.streams.audio:
                raise InputError(f"{name} holds no sound")
            yield container
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"cannot read {name}: not a recording, or a damaged one") from error
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """As a player does, it passes over the odd packet that is no sound: a tag between tracks."""
    sound = other = 0
    for packet in container.demux(container.streams.audio[0]):
        try:
            yield from packet.decode()
            sound += 1
        except av.InvalidDataError:
            other += 1
    if other > _MOST_UNREADABLE * sound:
        raise ValueError("too much of it cannot be decoded")


def _resampled(frames: Iterator[av.AudioFrame], rate: int, layout: str) -> Iterator[av.AudioFrame]:
    """Tracks that were joined may differ in rate and channels, and a resampler takes one kind."""
    for _, alike in groupby(frames, lambda f: (f.sample_rate, f.layout.name, f.format.name)):
        resampler = av.AudioResampler("flt", layout, rate)
        for frame in chain(alike, [None]):
            yield from resampler.resample(frame)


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
    lowest, highest = np.add(_BAND_HERTZ, _EVEN_BELOW)
    return _triangles(window, np.geomspace(lowest, highest, count + 2) - _EVEN_BELOW)


@cache
def semitone_bands(window: int) -> Array:
    keys = LOWEST_SEMITONE + np.arange(-1, SEMITONES + 1)
    return _triangles(window, 440 * 2 ** ((keys - 69) / 12))
