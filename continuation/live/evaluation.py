"""The accompanist on held-out multitracks with one stem removed, and on real recordings."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from continuation.live.accompanist import Accompanist, Session
from continuation.live.chords import NO_CHORD, parse_chord
from continuation.live.listening.clock import CHUNK
from continuation.live.listening.listener import CHUNK_SAMPLES, Beat, Cue, Listener
from continuation.live.playing.player import Player
from continuation.live.playing.steps import STEPS, nearest_steps, register_of
from continuation.live.songs import Song, excerpt, read_song, song_files, sounded
from continuation.live.sounds import PROGRAMS, Sound
from continuation.live.stream import chunks_of
from xunpu.files import read_table
from xunpu.inference import Array
from xunpu.reporting.figures import Table, f_measure, matches

SECONDS, SETTLED = 40, 5  # of an excerpt, and at its start, which is not judged
_TOLERANCE = 0.07


def beat_f(found: Sequence[float], wanted: Array) -> float:
    ours, theirs = [time for time in found if time >= SETTLED], wanted[wanted >= SETTLED]
    return f_measure(matches(ours, theirs, _TOLERANCE), len(ours), len(theirs))


def _with_beats(cues: list[Cue], beats: Sequence[Beat]) -> list[Cue]:
    return [
        replace(c, is_playing=True, beats=tuple(b for b in beats if 0 <= b.time - c.start < CHUNK))
        for c in cues[3:]
    ]


def _true_beats(song: Song) -> Iterator[Beat]:
    downbeats = np.flatnonzero(song.is_downbeat)
    count = 3 if np.median(np.diff(downbeats)) % 3 == 0 else 4
    for index, (time, after) in enumerate(pairwise(song.beats.tolist())):
        place = int(index - downbeats[max(bisect_right(downbeats, index) - 1, 0)]) % count
        chord = int(song.chords_at(np.array((time + after) / 2)))
        yield Beat(time, after - time, place, count, chord if 0 <= chord < NO_CHORD else 0)


def _conditions(song: Song, cues: list[Cue]) -> dict[str, list[Cue]]:
    beats = [beat for cue in cues for beat in cue.beats] or [Beat(0, 0.5, 0, 4, 0)]
    times = [beat.time for beat in beats]
    ticking = [
        Beat(n / 2, 0.5, n % 4, 4, beats[max(bisect_right(times, n / 2) - 1, 0)].chord)
        for n in range(2 * SECONDS)
    ]
    return {
        "oracle labels": _with_beats(cues, list(_true_beats(song))),
        "predicted labels": cues,
        "without the clock": _with_beats(cues, ticking),
        "without the chart": _with_beats(cues, [replace(b, chord=beats[0].chord) for b in beats]),
    }


def _judged(song: Song, part: str, sounds: Sequence[Sound]) -> dict[str, float]:
    """How the part sits in the song, by the song's own beats, bars and other stems."""
    sounds = [s for s in sounds if SETTLED <= s.start < song.beats[-1]]
    starts = np.array([sound.start for sound in sounds])
    steps = nearest_steps(np.interp(starts, song.beats, np.arange(len(song.beats)))).tolist()
    edges = np.flatnonzero(song.is_downbeat & (song.beats >= SETTLED)) * len(STEPS)
    bars = [
        {
            (n - first, register_of(part, s.midi))
            for n, s in zip(steps, sounds, strict=True)
            if first <= n < last
        }
        for first, last in pairwise(edges)
    ]
    alike = [f_measure(len(a & b), len(a), len(b)) for a, b in pairwise(bars) if a or b]
    figures = {"bar-to-bar F": float(np.mean(alike or [0]))}
    if part != "drums":
        others = [
            s for p, own in song.parts.items() if p < 112 and p not in song.stem(part) for s in own
        ]
        start, end, keys, _ = np.array(others or [Sound(0, 0, 0, 0)]).T
        fits = [
            ((start < s.end) & (end > s.start + 0.1) & (keys % 12 == s.midi % 12)).any()
            for s in sounds
        ]
        figures["harmonic fit"] = float(np.mean(fits or [0]))
    return figures


def _chord_accuracy(session: Session, times: Array, wanted: Array) -> dict[str, float]:
    def accuracy(changes: Sequence[tuple[float, int]]) -> float:
        starts, chords = np.array([(-1, NO_CHORD), *changes]).T
        return float(np.mean(chords[np.searchsorted(starts, times, "right") - 1] == wanted))

    return {
        "chords heard": accuracy(session.heard_chords),
        "chords foreseen": accuracy([(beat.time, beat.chord) for beat in session.beats]),
    }


def _listened(chunks: Iterator[Array], beats: Array) -> tuple[Session, dict[str, float]]:
    accompanist = Accompanist()
    for chunk in chunks:
        accompanist.hear(chunk)
    session = accompanist.session
    session.end_at(session.seconds)
    return session, {"beat F": beat_f([beat.time for beat in session.beats], beats)}


def _means(rows: dict[str, list[dict[str, float]]]) -> dict[str, dict[str, float]]:
    return {
        name: {
            column: float(np.mean([row[column] for row in found if column in row]))
            for column in dict.fromkeys(column for row in found for column in row)
        }
        | {"excerpts": len(found)}
        for name, found in rows.items()
    }


def evaluate(data: Path, report: Callable[[str], None]) -> list[Table]:
    playing: dict[str, list[dict[str, float]]] = defaultdict(list)
    hearing: dict[str, list[dict[str, float]]] = defaultdict(list)
    for index, path in enumerate(song_files(data, held_out=True)):
        report(f"Playing along with {path.parent.name}")
        song = read_song(path)
        song = excerpt(song, song.beats[len(song.beats) // 5], SECONDS)
        part = list(PROGRAMS)[index % len(PROGRAMS) if song.chords.max() >= 0 else 0]
        band = {p: sounds for p, sounds in song.parts.items() if p not in song.stem(part)}
        chunks = sounded(band, SECONDS, None).reshape(-1, CHUNK_SAMPLES)
        session, figures = _listened(iter(chunks), song.beats)
        downbeats = [beat.time for beat in session.beats if not beat.place]
        figures["downbeat F"] = beat_f(downbeats, song.beats[song.is_downbeat])
        if song.chords.max() >= 0:
            times = np.arange(SETTLED, SECONDS - 1, 0.1)
            figures |= _chord_accuracy(session, times, song.chords_at(times))
        hearing["held-out multitracks"].append(figures)
        for name, cues in _conditions(song, list(map(Listener().hear, chunks))).items():
            for selects in (True, False) if name.endswith("labels") else (True,):
                player = Player(part, index, selects=selects)
                notes = [note for cue in cues for note in player.play(cue)]
                struck = {n.beat.time for n in notes if n.stroke.step % len(STEPS) == 0}
                playing[name + ", no selection" * (not selects)].append(
                    {"beat F": beat_f(list(struck), song.beats)}
                    | _judged(song, part, [note.sound for note in notes])
                )
        if song.stem(part):
            stem = max((song.parts[program] for program in song.stem(part)), key=len)
            playing["the real stem"].append(_judged(song, part, stem))
    for path in sorted(data.glob("audio/[bmg]*/*/mix.ogg")):
        report(f"Listening to {path.parent.name}")
        beats = np.array([float(row["time"]) for row in read_table(path.with_name("beats.tsv"))])
        session, figures = _listened(chunks_of(path), beats)
        if (chart := path.with_name("chords.tsv")).exists():
            rows, times = read_table(chart), np.arange(SETTLED, session.seconds - 1, 0.1)
            starts = [float(row["start"]) for row in rows]
            chords = np.array([parse_chord(row["chord"]) for row in rows])
            figures |= _chord_accuracy(session, times, chords[np.searchsorted(starts, times) - 1])
        hearing[f"real: {path.parent.parent.name}"].append(figures)
    return [Table("Listening", _means(hearing)), Table("Playing", _means(playing))]
