"""Notes in seconds with their beats, bars and chords, and excerpts of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from continuation.live.sounds import DRUMS, Sound, as_midi
from xunpu.audio.recording import RATE, read_blocks
from xunpu.audio.synthesis import play
from xunpu.inference import Array

START, END, KEY, VELOCITY, PROGRAM = range(5)  # the columns of `Song.notes`
UNLABELLED = -1
_FAMILIES = {"piano": 0, "guitar": 3, "bass": 4, "drums": DRUMS // 8}  # General MIDI's, of 8 each
_MARGIN = 10  # seconds around an excerpt in which its beats are kept


@dataclass(frozen=True)
class Song:
    notes: Array
    beats: Array  # seconds
    places: Array  # of each beat in its bar, from 0
    bar_lengths: Array  # of each beat's bar, in beats
    changes: Array  # the seconds at which `chords` start
    chords: Array  # triads

    @property
    def has_chords(self) -> bool:
        return bool(self.chords.max() != UNLABELLED)

    @property
    def tempo(self) -> float:
        return float(60 / np.median(np.diff(self.beats)))

    @cached_property
    def usual_bar_length(self) -> int:
        return int(np.median(self.bar_lengths))

    def chords_at(self, times: Array) -> Array:
        return self.chords[np.maximum(np.searchsorted(self.changes, times, "right") - 1, 0)]

    def beat_chords(self) -> Array:
        """The chord in the middle of each beat."""
        return self.chords_at(self.seconds_at(np.arange(len(self.beats)) + 0.5))

    def beats_at(self, times: Array) -> Array:
        return np.interp(times, self.beats, np.arange(len(self.beats)))

    def seconds_at(self, beats: Array) -> Array:
        return np.interp(beats, np.arange(len(self.beats)), self.beats)

    def is_played_by(self, part: str) -> Array:
        """For each note, whether its instrument is of the part's family."""
        return np.asarray(self.notes[:, PROGRAM] // 8 == _FAMILIES[part])

    def stem(self, part: str) -> Array:
        """The notes of the family's busiest instrument."""
        notes = self.notes[self.is_played_by(part)]
        busiest = np.bincount(notes[:, PROGRAM].astype(int), minlength=1).argmax()
        return notes[notes[:, PROGRAM] == busiest]

    def with_notes(self, notes: Array) -> "Song":
        return replace(self, notes=notes)

    def excerpt(self, start: float, seconds: float, pace: Array | float = 1.0) -> "Song":
        """`pace` times as fast. An array of paces is spread evenly over the excerpt."""
        new = np.arange(-_MARGIN, seconds + _MARGIN, 0.25)
        paces = np.interp(new, np.linspace(0, seconds, np.size(pace)), np.atleast_1d(pace))
        old = np.cumsum(0.25 * paces)
        old += start - np.interp(0, new, old)
        onsets = self.notes[:, START]
        notes = self.notes[(onsets >= start) & (onsets < np.interp(seconds, new, old))].copy()
        notes[:, [START, END]] = np.interp(notes[:, [START, END]], old, new).clip(0, seconds)
        near = (self.beats > old[0]) & (self.beats < old[-1])
        return Song(
            notes,
            np.interp(self.beats[near], old, new),
            self.places[near],
            self.bar_lengths[near],
            np.interp(self.changes, old, new),
            self.chords,
        )

    def parts(self) -> dict[int, list[Sound]]:
        """By program."""
        found: dict[int, list[Sound]] = {}
        for start, end, key, velocity, program in self.notes.tolist():
            found.setdefault(int(program), []).append(Sound(start, end, int(key), int(velocity)))
        return found


def bars_of(is_downbeat: Array) -> tuple[Array, Array]:
    """Each beat's place and bar length. The bars at both ends are as long as their neighbours."""
    downbeats, beats = np.flatnonzero(is_downbeat), np.arange(len(is_downbeat))
    bar = (np.searchsorted(downbeats, beats, "right") - 1).clip(0, len(downbeats) - 2)
    lengths = np.diff(downbeats)[bar]
    return (beats - downbeats[bar]) % lengths, lengths


def sounded(parts: dict[int, list[Sound]], seconds: float, soundfont: Path | None) -> Array:
    size = round(seconds * RATE)
    samples = next(read_blocks(play(as_midi(parts), soundfont), size))
    return np.pad(samples, (0, size - len(samples)))
