"""The prepared songs and SoundFonts."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np

from continuation.live.corpus.songs import START, Song
from continuation.live.corpus.sources import Source, read_song, sources
from continuation.live.training.sampler import SampleBank, record
from continuation.live.triads import NO_CHORD
from xunpu import InputError
from xunpu.audio.synthesis import default_soundfont
from xunpu.training.corpus import (
    Arrays,
    Report,
    load_prepared,
    load_prepared_pieces,
    prepare_each,
    stored_together,
)

_NEAR = 0.05  # seconds from a marked beat to the notes that are meant to lie on it
_FEWEST_BEATS = 32
_SONGS_A_JOB = 100


def prepare(data: Path, folder: Path, report: Report, fonts: Sequence[Path] = ()) -> None:
    found = sources(data, folder.parent)
    batches = [found[first : first + _SONGS_A_JOB] for first in range(0, len(found), _SONGS_A_JOB)]
    jobs = [(" ".join(str(source.path) for source in batch), batch) for batch in batches]
    prepare_each(jobs, _prepared_songs, folder / "songs", report)
    soundfonts = [(path.name, path) for path in (default_soundfont(), *fonts)]
    prepare_each(soundfonts, record, folder / "soundfonts", report)


def _prepared_songs(batch: Sequence[Source]) -> Arrays:
    """Unusable songs are left out."""
    songs = []
    for source in batch:
        with suppress(InputError):
            songs.append(_prepared_song(source))
    return stored_together(songs)


def _prepared_song(source: Source) -> Arrays:
    song = read_song(source)
    if len(song.beats) < _FEWEST_BEATS:
        raise InputError("it is too short")
    if source.kind == "tune" and song.chords.min() == NO_CHORD:
        raise InputError("it has no chords")
    if source.kind == "band":
        song = _snapped(song)
    return asdict(song) | {"kind": np.array(source.kind), "held_out": np.array(source.is_held_out)}


def _snapped(song: Song) -> Song:
    """The beats were marked on recordings, and the notes lie a little off them."""
    onsets = song.notes[:, START]
    near = [onsets[np.abs(onsets - beat) < _NEAR] for beat in song.beats]
    if np.mean([len(times) > 0 for times in near]) < 0.6:
        raise InputError("its notes don't fit its beats")
    beats = [np.median(t) if len(t) else beat for t, beat in zip(near, song.beats, strict=True)]
    return replace(song, beats=np.array(beats))


def load_songs(folder: Path) -> tuple[dict[str, list[Song]], dict[str, list[Song]]]:
    """By kind: those to train on, and those held out."""
    halves: tuple[dict[str, list[Song]], ...] = defaultdict(list), defaultdict(list)
    for arrays in load_prepared_pieces(folder / "songs"):
        song = Song(*(arrays[field.name] for field in fields(Song)))
        halves[bool(arrays["held_out"])][str(arrays["kind"])].append(song)
    # The files' names depend on where the data lies, and the validation must not.
    training, held_out = (
        {kind: sorted(songs, key=lambda song: song.notes.sum()) for kind, songs in half.items()}
        for half in halves
    )
    return training, held_out | {"game": held_out["band"]}  # all the game tunes are trained on


def load_samplers(folder: Path) -> list[SampleBank]:
    return [SampleBank(recordings) for recordings in load_prepared(folder / "soundfonts")]
