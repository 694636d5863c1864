"""A part as sound, mixed with the input that it was played to."""

import io
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import numpy as np
import soundfile

from xunpu.audio.recording import read_blocks
from xunpu.audio.synthesis import BLOCK, PLAYING_RATE, encoded, play
from xunpu.inference import Array

_PART_IN_MIX = 0.7  # of the input's loudness


def mixed(heard: Path | bytes, midi: bytes, audio_format: str, soundfont: Path | None) -> bytes:
    """The input with the part a little below it."""
    wave = play(midi, soundfont)

    def sources() -> tuple[Iterator[Array], Iterator[Array]]:
        part = soundfile.blocks(io.BytesIO(wave), BLOCK, dtype="float32")
        return read_blocks(heard, BLOCK, PLAYING_RATE, 2), part

    theirs, ours = (np.percentile([b.std() for b in blocks], 80) + 1e-9 for blocks in sources())

    def blocks() -> Iterator[Array]:
        for band, part in zip_longest(*sources(), fillvalue=np.zeros((0, 2))):
            mix = np.zeros((max(len(band), len(part)), 2))
            mix[: len(band)] += band
            mix[: len(part)] += part * (_PART_IN_MIX * theirs / ours)
            yield mix

    return encoded(blocks, audio_format)
