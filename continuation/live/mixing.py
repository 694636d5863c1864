"""A part as sound, mixed with the input that it was played to."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from xunpu.audio.encoding import BLOCK, PLAYING_RATE, Blocks, encode, spooled
from xunpu.audio.recording import read_blocks
from xunpu.audio.synthesis import played_blocks
from xunpu.files import Content, read_input
from xunpu.inference import Array
from xunpu.reading import MIDI_SUFFIXES
from xunpu.writing import AUDIO_FORMATS

_PART_IN_MIX = 0.7  # of the input's loudness
_SILENT = 0.05  # of a sound's loudest block
_LOUD_PERCENTILE = 80  # of the blocks that are not silent, so that short rests don't count either
_HEADROOM = 2  # decoded samples may pass full scale


def mixes(
    heard: Path, midi: bytes, paths: Sequence[Path], soundfont: Path | None
) -> dict[Path, Content]:
    """Audio files of the input, a recording or MIDI, with the part a little below it."""
    return {
        path: partial(_write_mix, heard, midi, AUDIO_FORMATS[path.suffix.lower()], soundfont)
        for path in paths
    }


def _write_mix(
    heard: Path, midi: bytes, audio_format: str, soundfont: Path | None, path: Path
) -> None:
    with ExitStack() as spools:
        with ThreadPoolExecutor(1) as aside:
            decoding = aside.submit(
                spools.enter_context, spooled(_sound_of(heard, soundfont), path.parent)
            )
            part = spools.enter_context(spooled(played_blocks(midi, soundfont), path.parent))
        band = decoding.result()
        gain = _PART_IN_MIX * _loudness(band) / _loudness(part)
        encode(partial(_summed, band, part, gain), audio_format, path)


def _sound_of(heard: Path, soundfont: Path | None) -> Iterator[Array]:
    if heard.suffix.lower() in MIDI_SUFFIXES:
        return played_blocks(read_input(heard), soundfont)
    blocks = read_blocks(heard, BLOCK, PLAYING_RATE, 2)
    return ((block / _HEADROOM).clip(-1, 1) for block in blocks)


def _loudness(blocks: Blocks) -> float:
    levels = np.array([block.std() for block in blocks()])
    sounding = levels[levels >= _SILENT * levels.max()]
    return float(np.percentile(sounding, _LOUD_PERCENTILE)) + 1e-9


def _summed(band: Blocks, part: Blocks, gain: float) -> Iterator[Array]:
    for theirs, ours in zip_longest(band(), part(), fillvalue=np.zeros((0, 2))):
        mix = np.zeros((max(len(theirs), len(ours)), 2), np.float32)
        mix[: len(theirs)] += theirs
        mix[: len(ours)] += ours * gain
        yield mix
