"""A part as sound, mixed with the input that it was played to."""

from collections.abc import Iterator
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

_PART_IN_MIX = 0.7  # of the input's loudness
_LOUD_PERCENTILE = 80  # of a sound's blocks, so that its rests don't count


def mixed(heard: Path, midi: bytes, audio_format: str, soundfont: Path | None) -> Content:
    """The input, a recording or MIDI, with the part a little below it."""

    def write(path: Path) -> None:
        with ExitStack() as spools:
            band: Blocks = partial(read_blocks, heard, BLOCK, PLAYING_RATE, 2)
            if heard.suffix.lower() in MIDI_SUFFIXES:
                played = played_blocks(read_input(heard), soundfont)
                band = spools.enter_context(spooled(played, path.parent))
            with ThreadPoolExecutor(1) as aside:
                theirs = aside.submit(_loudness, band)
                part = spools.enter_context(spooled(played_blocks(midi, soundfont), path.parent))
            gain = _PART_IN_MIX * theirs.result() / _loudness(part)
            encode(partial(_summed, band, part, gain), audio_format, path)

    return write


def _loudness(blocks: Blocks) -> float:
    return float(np.percentile([block.std() for block in blocks()], _LOUD_PERCENTILE)) + 1e-9


def _summed(band: Blocks, part: Blocks, gain: float) -> Iterator[Array]:
    for theirs, ours in zip_longest(band(), part(), fillvalue=np.zeros((0, 2))):
        mix = np.zeros((max(len(theirs), len(ours)), 2), np.float32)
        mix[: len(theirs)] += theirs
        mix[: len(ours)] += ours * gain
        yield mix
