"""Reading a score from a file of any supported kind."""

import os
from pathlib import Path

from xunpu import limits
from xunpu.errors import InputError
from xunpu.files import read_input
from xunpu.formats.decoding import decoded
from xunpu.formats.musicxml import read_musicxml
from xunpu.score import Score
from xunpu.score.hints import NO_HINTS, Hints
from xunpu.score.tempo import at_tempo

_MUSICXML = (".musicxml", ".xml", ".mxl")
MIDI_SUFFIXES = (".mid", ".midi", ".kar")
_KERN = (".krn", ".kern")
SCORE_SUFFIXES = (*_MUSICXML, *MIDI_SUFFIXES, *_KERN, ".mei", ".abc")


def read(path: str | os.PathLike[str], hints: Hints = NO_HINTS) -> Score:
    """Read MusicXML, MXL, MIDI, kern, MEI or ABC, by the file's extension.

    Raises `InputError` if the file is missing or damaged, or holds no notes.
    """
    path = Path(path)
    data = read_input(path, limits.SCORE_BYTES)
    try:
        score = _parse(data, path.suffix.lower(), hints)
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    if all(measure.is_silent for measure in score.measures):
        raise InputError(f"{path} holds no notes")
    return score


def _parse(data: bytes, suffix: str, hints: Hints) -> Score:
    if suffix in MIDI_SUFFIXES:
        from xunpu.formats.midi.reader import read_midi

        return read_midi(data, hints)
    if suffix in _MUSICXML:
        score = read_musicxml(data)
    elif suffix in _KERN:
        from xunpu.formats.kern import read_kern

        score = read_kern(decoded(data))
    elif suffix == ".mei":
        from xunpu.formats.mei import read_mei

        score = read_mei(data)
    elif suffix == ".abc":
        from xunpu.formats.abc import read_abc

        score = read_abc(decoded(data))
    else:
        raise InputError(f"a score's name ends in one of {' '.join(SCORE_SUFFIXES)}")
    if hints.metre or hints.key or hints.pickup is not None:
        score = score.noting("This file states its own metre, key and pickup, and they were kept.")
    return at_tempo(score, hints.tempo) if hints.tempo and score.measures else score
