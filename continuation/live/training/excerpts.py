"""An endless supply of excerpts: whole bands, parts of them, and above all one player alone."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from continuation.live.corpus.arranging import accompanied, improvised, rebarred
from continuation.live.corpus.songs import END, KEY, PROGRAM, START, UNLABELLED, Song
from continuation.live.sounds import DRUMS, FIRST_EFFECT
from continuation.live.triads import NO_CHORD, transposed
from xunpu.inference import Array

Library = Mapping[str, Sequence[Song]]  # by kind

SHARES = {
    "band": 0.27,
    "stem": 0.22,
    "accompanist": 0.21,
    "soloist": 0.04,
    "small band": 0.06,
    "tune and chords": 0.05,
    "tune": 0.03,
    "pop piano": 0.07,
    "performance": 0.05,
}
_SLOWEST, _FASTEST = 56, 210  # beats a minute
_LEADS = (0, 22, 24, 25, 26, 27, 29, 40, 53, 56, 65, 71, 73)
_FEWEST_NOTES = 16
_WANDERINGS = (0, 0, 0.004, 0.008, 0.018)  # of the log of the tempo, in a second
_PLAYERS_KEPT = (0.4, 0.7, 1.0)  # shares of a band
_PIANO_FAMILY, _GUITAR_FAMILY, _BASS_FAMILY = 0, 3, 4  # General MIDI's, of eight programs each
_STEM_WEIGHTS, _OTHER_STEMS = (
    {_PIANO_FAMILY: 3.0, _GUITAR_FAMILY: 5.0, _BASS_FAMILY: 1.2, DRUMS // 8: 0.8},
    0.4,
)
_PEDALLED_SHARE = 0.6
_TEMPO_SPREAD = 0.16
_DRUMS_KEPT = 0.65
_MOVED_TO_A_GUITAR = 0.4
_HIGH_FOR_A_GUITAR = 66
_NOTES_OF_A_FULL_STEM = 50


def draw(library: Library, seconds: float, random: Generator, line_up: str = "") -> Song:
    """`line_up` is one of `SHARES`, which otherwise decide."""
    line_up = line_up or str(random.choice(list(SHARES), p=list(SHARES.values())))
    while True:
        song = _excerpt(library, line_up, seconds, random)
        if len(song.notes) >= _FEWEST_NOTES:
            return in_another_key(song, int(random.integers(-5, 7)))


def _excerpt(library: Library, line_up: str, seconds: float, random: Generator) -> Song:
    def any_of(**shares: float) -> Song:
        kind = str(random.choice(list(shares), p=list(shares.values()))).replace("_", " ")
        return library[kind][int(random.integers(len(library[kind])))]

    if line_up in ("band", "stem"):
        song = _cut(any_of(band=0.86, game=0.14), seconds, random)
        return _thinned(song, random) if line_up == "band" else _one_stem(song, random)
    if line_up in ("accompanist", "soloist", "small band"):
        song = rebarred(any_of(pop_piano=0.6, tune=0.4), random)
        song = _cut(song, seconds, random, spread=0)
        if line_up == "soloist":
            return _from_start(improvised(song, random), seconds)
        return _from_start(accompanied(song, random, has_band=line_up == "small band"), seconds)
    if line_up.startswith("tune"):
        song = _led_by(_cut(any_of(tune=1), seconds, random), int(random.choice(_LEADS)))
        return _from_start(accompanied(song, random), seconds) if "chords" in line_up else song
    song = _cut(any_of(**{line_up: 1}), seconds, random)
    return _pedalled(song) if line_up == "pop piano" and random.random() < _PEDALLED_SHARE else song


def _cut(song: Song, seconds: float, random: Generator, spread: float = _TEMPO_SPREAD) -> Song:
    """At a new tempo, which may wander. Players mostly start on a downbeat; recordings need not."""
    tempo = np.clip(song.tempo * random.lognormal(spread / 4, spread), _SLOWEST, _FASTEST)
    wandering = random.choice(_WANDERINGS) * random.normal(size=round(seconds))
    paces = tempo / song.tempo * np.exp(np.cumsum(wandering) - np.cumsum(wandering).mean())
    latest = max(song.beats[-1] - seconds * paces.max(), song.beats[0] + 1)
    start = random.uniform(song.beats[0], latest)
    if random.random() < 0.5:
        return song.excerpt(start, seconds, paces)
    downbeats = song.beats[song.places == 0]
    start = downbeats[np.abs(downbeats - start).argmin()]
    silence = max(random.uniform(-1, 1.5), 0.03)
    kept = song.with_notes(song.notes[song.notes[:, START] > start - 0.03])
    cut = kept.excerpt(start - silence, seconds, paces)
    begun = cut.beats > cut.beats[np.abs(cut.beats - silence / paces[0]).argmin()] - 0.01
    beats = cut.beats[begun], cut.places[begun], cut.bar_lengths[begun]
    return Song(cut.notes, *beats, cut.changes, cut.chords)


def _from_start(song: Song, seconds: float) -> Song:
    starts = song.notes[:, START]
    return song.with_notes(song.notes[(starts > -0.02) & (starts < seconds)])


def _thinned(song: Song, random: Generator) -> Song:
    programs = np.unique(song.notes[:, PROGRAM])
    chances = np.where(programs == DRUMS, _DRUMS_KEPT, random.choice(_PLAYERS_KEPT))
    chances[(programs >= FIRST_EFFECT) & (programs < DRUMS)] = 0
    kept = programs[random.random(len(programs)) < chances]
    return song.with_notes(song.notes[np.isin(song.notes[:, PROGRAM], kept)])


def _one_stem(song: Song, random: Generator) -> Song:
    """Most often a guitar or a piano, and sometimes on another instrument."""
    programs, counts = np.unique(song.notes[:, PROGRAM].astype(int), return_counts=True)
    chances = np.array([_STEM_WEIGHTS.get(program // 8, _OTHER_STEMS) for program in programs])
    is_instrument = (programs < FIRST_EFFECT) | (programs == DRUMS)
    chances *= np.minimum(counts / _NOTES_OF_A_FULL_STEM, 1) ** 2 * is_instrument
    if not chances.sum():
        return song.with_notes(song.notes[:0])
    program = random.choice(programs, p=chances / chances.sum())
    song = song.with_notes(song.notes[song.notes[:, PROGRAM] == program])
    if program != DRUMS and program // 8 != _BASS_FAMILY and random.random() < _MOVED_TO_A_GUITAR:
        return _led_by(song, int(random.integers(24, 31)))
    return song


def _led_by(song: Song, program: int) -> Song:
    notes = song.notes.copy()
    notes[:, PROGRAM] = program
    if (
        program // 8 == _GUITAR_FAMILY
        and len(notes)
        and np.median(notes[:, KEY]) > _HIGH_FOR_A_GUITAR
    ):
        notes[:, KEY] -= 12  # as a guitar sounds
    return song.with_notes(notes)


def _pedalled(song: Song) -> Song:
    notes, changes = song.notes.copy(), np.append(song.changes, np.inf)
    lifted: Array = changes[np.searchsorted(changes, notes[:, START] + 0.1)]
    notes[:, END] = np.maximum(notes[:, END], np.minimum(lifted, notes[:, START] + 2))
    return song.with_notes(notes)


def in_another_key(song: Song, semitones: int) -> Song:
    notes, is_pitched = song.notes.copy(), song.notes[:, PROGRAM] != DRUMS
    notes[is_pitched, KEY] += semitones
    chords = transposed(song.chords, semitones)
    if not is_pitched.any():
        chords = np.full_like(chords, NO_CHORD if song.has_chords else UNLABELLED)
    return Song(notes, song.beats, song.places, song.bar_lengths, song.changes, chords)
