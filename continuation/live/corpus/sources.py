"""Which files hold labelled music, and how each kind is read."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import symusic

from continuation.live.corpus.songs import END, KEY, START, UNLABELLED, Song, bars_of
from continuation.live.sounds import DRUMS
from continuation.live.triads import NO_CHORD, TONES, triad_of
from structure.model.symbols import printed_chords
from xunpu import InputError, read
from xunpu.corpora import performances, piano_scores
from xunpu.files import Row, read_table
from xunpu.inference import Array
from xunpu.performance.aligned import read_match
from xunpu.score import Metre, Score, tones_of
from xunpu.score.pitch import fifths_of
from xunpu.score.repeats import playing_order

KINDS = ("band", "game", "pop piano", "tune", "performance")
_HELD_OUT_EVERY = 8
_TUNE_TEMPOS = {2: 100, 3: 135, 4: 130}  # by beats a bar, where a file's own means nothing
_POP_ATTACKS = 4.2  # a second, from which a pop arrangement's tempo is guessed
_LEAST_ON_BARLINES = 0.7  # the share of bars that start with a chord, if the barlines are right
_OWN_BARLINES = 1.1  # times their votes, so that they win a near tie
_POP_TEMPOS, _PLAYED_TEMPOS = (66, 130), (50, 200)  # beats a minute
_ROOT_THIRD_FIFTH, _ROOT_IN_THE_BASS = (1.2, 1, 0.8), 0.5  # what each says for a triad
_VELOCITY, _PEDAL_SECONDS = 85, 0.4


class Source(NamedTuple):
    kind: str
    path: Path
    is_held_out: bool


def multitracks(data: Path) -> list[Source]:
    return [
        Source("band", path, _is_held_out(path.parent.name))
        for path in sorted(data.glob("audio/multitrack/*/tracks.mid"))
    ]


def sources(data: Path, work: Path) -> list[Source]:
    """`work` is where archives are unpacked."""
    found = multitracks(data)
    found += [Source("game", path, False) for path in sorted(data.glob("audio/openmsx/*.mid"))]
    for path in sorted(data.glob("leadsheets/train/*.mxl")):
        found.append(Source("tune", path, _is_held_out(path.name)))
    kinds = {"pop909": "pop piano", "nottingham": "tune", "asap-performances": "performance"}
    for row in (*piano_scores(data, work), *performances(data, work)):
        kind = kinds.get(row["archive"].removesuffix(".tar.xz"))
        if kind and row["split"] != "test":
            found.append(Source(kind, Path(row["file"]), row["split"] == "val"))
    return found


def _is_held_out(name: str) -> bool:
    return zlib.crc32(name.encode()) % _HELD_OUT_EVERY == 0


def read_song(source: Source) -> Song:
    if source.kind == "band":
        return _multitrack(source.path)
    if source.kind == "game":
        return _game_tune(source.path)
    if source.kind == "performance":
        return _performance(source.path)
    if source.path.suffix == ".mxl":
        return _lead_sheet(read(source.path))
    return _with_chord_track(source.path, is_pop=source.kind == "pop piano")


def read_chords(path: Path) -> tuple[Array, Array]:
    """From a table in Harte's syntax: when each triad starts, and which it is."""
    rows = read_table(path) if path.exists() else []
    changes = np.array([0, *(float(row["start"]) for row in rows)])
    return changes, np.array([NO_CHORD if rows else UNLABELLED, *map(_harte_triad, rows)])


def _harte_triad(row: Row) -> int:
    root, _, quality = row["chord"].partition("/")[0].partition(":")
    if root == "N":
        return NO_CHORD
    return fifths_of(root) * 7 % 12 + 12 * quality.startswith(("min", "dim", "hdim"))


def _notes_of(tracks: list[Any]) -> Array:
    rows = []
    for track in tracks:
        notes = track.notes.numpy()
        program = np.full(len(notes["time"]), DRUMS if track.is_drum else track.program)
        ends = notes["time"] + notes["duration"]
        rows.append(
            np.column_stack([notes["time"], ends, notes["pitch"], notes["velocity"], program])
        )
    joined = np.vstack(rows).astype(float)
    return joined[joined[:, START].argsort(kind="stable")]


def _multitrack(path: Path) -> Song:
    rows = read_table(path.with_name("beats.tsv"))
    return Song(
        _notes_of(symusic.Score(path, "second").tracks),
        np.array([float(row["time"]) for row in rows]),
        *bars_of(np.array([row["position"] == "1" for row in rows])),
        *read_chords(path.with_name("chords.tsv")),
    )


def _metre_of(file: Any) -> Metre:
    metres = {Metre(mark.numerator, mark.denominator) for mark in file.time_signatures}
    if len(metres) > 1:
        raise InputError("it changes metre")
    return _counted(metres.pop() if metres else Metre(4, 4))


def _counted(metre: Metre) -> Metre:
    """As a band counts it: cut time in four, and 3/8 in three."""
    counted = {(2, 2): Metre(4, 4), (3, 8): Metre(3, 4)}.get((metre.count, metre.unit), metre)
    if counted.quarters != metre.quarters or len(counted.beats) not in _TUNE_TEMPOS:
        raise InputError(f"{metre} is too rare a metre")
    return counted


def _on_a_grid(notes: Array, changes: Array, chords: Array, metre: Metre, tempo: float) -> Song:
    """From times in quarters since a barline."""
    count = len(metre.beats)
    beat = float(metre.quarters) / count
    beats, scale = np.arange(int(notes[:, END].max() / beat) + 1), 60 / tempo / beat
    notes = notes.copy()
    notes[:, [START, END]] *= scale
    lengths = np.full(len(beats), count)
    return Song(notes, beats * 60 / tempo, beats % count, lengths, changes * scale, chords)


def _game_tune(path: Path) -> Song:
    file = symusic.Score(path, "quarter")
    metre = _metre_of(file)
    tempo = np.median([mark.qpm for mark in file.tempos] or [120]) * len(metre.beats)
    unlabelled = np.zeros(1), np.full(1, UNLABELLED)
    return _on_a_grid(_notes_of(file.tracks), *unlabelled, metre, tempo / float(metre.quarters))


def _with_chord_track(path: Path, *, is_pop: bool) -> Song:
    """A file whose second track has block chords. Its barlines are where most of them fall."""
    file = symusic.Score(path, "quarter")
    if len(file.tracks) != 2:
        raise InputError("it has no chord track")
    metre, notes, blocks = _metre_of(file), _notes_of(file.tracks[:1]), _notes_of(file.tracks[1:])
    changes, bar = np.unique(blocks[:, START]), float(metre.quarters)
    chords = [_nearest_triad(blocks[blocks[:, START] == time, KEY]) for time in changes]
    counts = np.bincount(np.rint(changes % bar * 2).astype(int)).astype(float)
    counts[0] *= _OWN_BARLINES
    if counts.max() < _LEAST_ON_BARLINES * np.ptp(changes) / bar:
        raise InputError("its chords fit no barlines")
    delay = -counts.argmax() / 2 % bar
    notes[:, [START, END]] += delay
    tempo = float(_TUNE_TEMPOS[len(metre.beats)])
    if is_pop:
        attacks_a_beat = len(np.unique(np.rint(4 * notes[:, START]))) / notes[:, END].max()
        tempo = float(np.clip(60 * _POP_ATTACKS / attacks_a_beat, *_POP_TEMPOS))
    changes = np.append(0, changes + delay)
    return _on_a_grid(notes, changes, np.array([NO_CHORD, *chords]), metre, tempo)


def _nearest_triad(keys: Array) -> int:
    fits = np.isin(TONES, keys % 12) @ _ROOT_THIRD_FIFTH
    fits += _ROOT_IN_THE_BASS * (TONES[:, 0] == keys.min() % 12)
    return int(fits.argmax())


def _lead_sheet(score: Score) -> Song:
    measures = [score.measures[index] for index in playing_order(score.measures)]
    metre = measures[0].metre
    if any(m.metre != metre or m.length != metre.quarters for m in measures[1:-1]):
        raise InputError("its bars differ in length")
    delay = metre.quarters - measures[0].length
    symbols = printed_chords(replace(score, measures=tuple(measures)))
    notes = [(t.onset + delay, t.end + delay, t.midi, _VELOCITY, 0) for t in tones_of(measures)]
    changes = np.array([0, *(onset + delay for onset, _ in symbols)], float)
    chords = np.array([NO_CHORD, *(triad_of(chord) for _, chord in symbols)])
    metre = _counted(metre)
    return _on_a_grid(
        np.array(notes, float), changes, chords, metre, _TUNE_TEMPOS[len(metre.beats)]
    )


def _performance(path: Path) -> Song:
    played = read_match(path)
    beats, downbeats = played.beat_times()
    keys = [tone.midi for tone in played.timeline.tones]
    ends = played.releases + _PEDAL_SECONDS * played.is_pedalled
    notes = np.column_stack([played.onsets, ends, keys, played.velocities, np.zeros(len(keys))])
    unlabelled = np.zeros(1), np.full(1, UNLABELLED)
    song = Song(notes, beats, *bars_of(np.isin(beats, downbeats)), *unlabelled)
    if not _PLAYED_TEMPOS[0] < song.tempo < _PLAYED_TEMPOS[1] or (np.diff(beats) <= 0).any():
        raise InputError("its written beat is not one that could be tapped")
    return song
