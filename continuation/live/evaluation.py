"""The accompanist on held-out multitracks with one stem removed, and on real recordings."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from continuation.live.briefing import Briefing
from continuation.live.corpus.songs import PROGRAM, Song, sounded
from continuation.live.corpus.sources import multitracks, read_chords, read_song
from continuation.live.listening.hearing import CHUNK, CHUNK_SAMPLES, Heard, Hearing
from continuation.live.listening.listener import Beat, Cue, Listener, named_chords
from continuation.live.playing.player import Player
from continuation.live.playing.steps import STEPS, nearest_steps, register_of
from continuation.live.sounds import FIRST_EFFECT, PROGRAMS, Sound
from continuation.live.stream import chunks_of
from continuation.live.triads import NO_CHORD, chord_of, triad_of
from xunpu.errors import InputError
from xunpu.files import read_table
from xunpu.inference import Array
from xunpu.reporting.figures import Table, f_measure, matches, means_of
from xunpu.score import Chord

Figures = dict[str, float]

SECONDS, SETTLED = 40, 5  # of an excerpt, and at its start, which is not judged
_TOLERANCE = 0.07
_FEWEST_NOTES = 60  # of a stem that is listened to alone
_RECORDINGS = {
    "real: band": "band/*/mix.ogg",
    "real: its guitar alone": "band/*/guitar.ogg",
    "real: solo guitar": "guitar/*/mix.ogg",
    "real: metal": "metal/*/mix.ogg",
}


def evaluate(data: Path, report: Callable[[str], None]) -> list[Table]:
    playing: dict[str, list[Figures]] = defaultdict(list)
    hearing: dict[str, list[Figures]] = defaultdict(list)
    for index, source in enumerate(each for each in multitracks(data) if each.is_held_out):
        report(f"Playing along with {source.path.parent.name}")
        song = read_song(source)
        song = song.excerpt(song.beats[len(song.beats) // 5], SECONDS)
        part = list(PROGRAMS)[index % len(PROGRAMS) if song.has_chords else 0]
        cues, figures = _listened(_heard(song, song.notes[~song.is_played_by(part)]), song)
        hearing["held-out multitracks"].append(figures)
        for name, figures in _played(song, part, cues, seed=index):
            playing[name].append(figures)
        stems = [song.stem("guitar"), song.stem("piano")]
        for stem in [stem for stem in stems if len(stem) >= _FEWEST_NOTES][:1]:
            hearing["their guitar or piano alone"].append(_listened(_heard(song, stem), song)[1])
    for name, pattern in _RECORDINGS.items():
        for path in sorted(data.glob(f"audio/{pattern}")):
            report(f"Listening to {path.parent.name}/{path.name}")
            hearing[name].append(_listened(Hearing().of_all(chunks_of(path)), _labels_of(path))[1])
    if not hearing:
        raise InputError(f"{data} holds no recordings or held-out multitracks in audio/")
    return [Table("Listening", _means(hearing)), Table("Playing", _means(playing))]


def _heard(song: Song, notes: Array) -> Iterator[Heard]:
    samples = sounded(song.with_notes(notes).parts(), SECONDS, None)
    return Hearing().of_all(samples.reshape(-1, CHUNK_SAMPLES))


def _labels_of(recording: Path) -> Song:
    """A beat whose place is not marked has the place -1."""
    rows = read_table(recording.with_name("beats.tsv"))
    beats = np.array([float(row["time"]) for row in rows])
    places = np.array([int(row["position"] or 0) - 1 for row in rows])
    chords = read_chords(recording.with_name("chords.tsv"))
    return Song(np.zeros((0, 5)), beats, places, np.full_like(places, places.max() + 1), *chords)


def _beat_f(found: Iterable[float], wanted: Array, end: float) -> float:
    ours, theirs = ([time for time in times if SETTLED <= time < end] for times in (found, wanted))
    return f_measure(matches(ours, theirs, _TOLERANCE), len(ours), len(theirs))


def _listened(chunks: Iterable[Heard], song: Song) -> tuple[list[Cue], Figures]:
    listener, cues, named = Listener(Briefing()), [], [(-1.0, NO_CHORD)]
    for heard in chunks:
        cues.append(listener.listen(heard))
        named += named_chords(heard, named[-1][1])
    beats, end = [beat for cue in cues for beat in cue.beats], len(cues) * CHUNK
    figures = {"beat F": _beat_f((beat.time for beat in beats), song.beats, end)}
    if len(downbeats := song.beats[song.places == 0]):
        figures["downbeat F"] = _beat_f((b.time for b in beats if not b.place), downbeats, end)
    if song.has_chords:
        times = np.arange(SETTLED, end - 1, 0.1)
        foreseen = [named[0], *((beat.time, triad_of(beat.chord)) for beat in beats)]
        for name, changes in {"chords heard": named, "chords foreseen": foreseen}.items():
            starts, chords = np.array(changes).T
            ours = chords[np.searchsorted(starts, times, "right") - 1]
            figures[name] = float(np.mean(ours == song.chords_at(times)))
    return cues, figures


def _played(song: Song, part: str, cues: list[Cue], seed: int) -> Iterator[tuple[str, Figures]]:
    for name, given in _conditions(song, cues).items():
        for selects in (True, False) if name.endswith("labels") else (True,):
            player = Player(part, seed, selects=selects)
            notes = [note for cue in given for note in player.play(cue)]
            struck = {n.beat.time for n in notes if n.stroke.step % len(STEPS) == 0}
            figures = {"beat F": _beat_f(sorted(struck), song.beats, SECONDS)}
            figures |= _judged(song, part, [note.sound for note in notes])
            yield name + ", no selection" * (not selects), figures
    for stem in song.with_notes(song.stem(part)).parts().values():
        yield "the real stem", _judged(song, part, stem)


def _conditions(song: Song, cues: list[Cue]) -> dict[str, list[Cue]]:
    beats = [beat for cue in cues for beat in cue.beats] or [Beat(0, 0.5, 0, 4, Chord(0))]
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


def _with_beats(cues: list[Cue], beats: Sequence[Beat]) -> list[Cue]:
    return [
        replace(c, is_playing=True, beats=tuple(b for b in beats if 0 <= b.time - c.start < CHUNK))
        for c in cues[3:]
    ]


def _true_beats(song: Song) -> Iterator[Beat]:
    triads = song.beat_chords().tolist()
    for index, (time, after) in enumerate(pairwise(song.beats.tolist())):
        place, length = int(song.places[index]), int(song.bar_lengths[index])
        triad, *later = triads[index : index + length - place]
        lasts = next((n for n, other in enumerate(later, 1) if other != triad), length - place)
        yield Beat(time, after - time, place, length, chord_of(max(triad, 0)), lasts)


def _judged(song: Song, part: str, sounds: Sequence[Sound]) -> Figures:
    """How the part sits in the song, by the song's own beats, bars and other stems."""
    sounds = [sound for sound in sounds if SETTLED <= sound.start < SECONDS]
    steps = nearest_steps(song.beats_at(np.array([sound.start for sound in sounds]))).tolist()
    is_judged = (song.beats >= SETTLED) & (song.beats < SECONDS)
    edges = np.flatnonzero((song.places == 0) & is_judged) * len(STEPS)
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
        is_other = (song.notes[:, PROGRAM] < FIRST_EFFECT) & ~song.is_played_by(part)
        start, end, keys, *_ = song.notes[is_other].T
        fits = [
            ((start < s.end) & (end > s.start + 0.1) & (keys % 12 == s.midi % 12)).any()
            for s in sounds
        ]
        figures["harmonic fit"] = float(np.mean(fits or [0]))
    return figures


def _means(rows: dict[str, list[Figures]]) -> dict[str, Figures]:
    return {name: means_of(found) | {"excerpts": len(found)} for name, found in rows.items()}
