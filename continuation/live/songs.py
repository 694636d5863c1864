"""The multitracks, and excerpts of them made to sound like a room with some of a band in it."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from continuation.live.chords import NO_CHORD, parse_chord
from continuation.live.sounds import Sound, as_midi, part_of, sounds_of
from xunpu.audio.recording import RATE, read_blocks
from xunpu.audio.synthesis import play
from xunpu.files import read_input, read_table
from xunpu.formats.midi.events import read_events
from xunpu.inference import Array

_MOST_PROGRAMS = 15  # MIDI's channels


@dataclass(frozen=True)
class Song:
    parts: dict[int, list[Sound]]  # by program
    beats: Array  # seconds
    is_downbeat: Array
    changes: Array  # the seconds at which `chords` start
    chords: Array  # -1 where they are not labelled

    def chords_at(self, times: Array) -> Array:
        return self.chords[np.maximum(np.searchsorted(self.changes, times, "right") - 1, 0)]

    def stem(self, part: str) -> list[int]:
        return [program for program in self.parts if part_of(program) == part]


def song_files(data: Path, *, held_out: bool) -> list[Path]:
    """One song in eight is held out."""
    files = [*data.glob("audio/multitrack/*/tracks.mid"), *data.glob("audio/openmsx/*.mid")]
    return [
        path
        for path in sorted(files)
        if (path.name == "tracks.mid" and zlib.crc32(path.parent.name.encode()) % 8 == 0)
        == held_out
    ]


def read_song(path: Path) -> Song:
    events = read_events(read_input(path))
    if path.name == "tracks.mid":
        rows = read_table(path.with_name("beats.tsv"))
        beats = np.array([float(row["time"]) for row in rows])
        is_downbeat = np.array([row["position"] == "1" for row in rows])
    else:
        quarters = np.arange(max(track.ends.max() for track in events.tracks))
        bar = float(events.metres[0][1].quarters) if events.metres else 4
        beats, is_downbeat = events.seconds(quarters), quarters % bar == 0
    chart = path.with_name("chords.tsv")
    rows = read_table(chart) if chart.exists() else []
    changes = np.array([0, *(float(row["start"]) for row in rows)])
    chords = np.array([NO_CHORD if rows else -1, *(parse_chord(row["chord"]) for row in rows)])
    return Song(sounds_of(events), beats, is_downbeat, changes, chords)


def excerpt(song: Song, start: float, seconds: float, pace: float = 1, sway: float = 0) -> Song:
    """`pace` times as fast, and drifting up to `sway` of that either way."""
    new = np.arange(-10, seconds + 10, 0.25)
    old = start + pace * (new + sway * 2.5 * np.sin(new / 2.5))

    def moved(times: Array) -> Array:
        return np.interp(times, old, new)

    parts = {}
    for program, sounds in song.parts.items():
        times = moved(np.array(sounds)[:, :2]).tolist()
        parts[program] = [
            Sound(onset, min(end, seconds), *sound[2:])
            for (onset, end), sound in zip(times, sounds, strict=True)
            if 0 <= onset < seconds
        ]
    busiest = sorted((p for p in parts if parts[p]), key=lambda p: -len(parts[p]))[:_MOST_PROGRAMS]
    beats = moved(song.beats)
    inside = (beats >= 0) & (beats < seconds)
    return Song(
        {program: parts[program] for program in busiest},
        *(beats[inside], song.is_downbeat[inside], moved(song.changes), song.chords),
    )


def sounded(parts: dict[int, list[Sound]], seconds: float, soundfont: Path | None) -> Array:
    size = round(seconds * RATE)
    samples = next(read_blocks(play(as_midi(parts), soundfont), size))
    return np.pad(samples, (0, size - len(samples)))


def roughened(samples: Array, random: np.random.Generator) -> Array:
    """With a room, a compressor driven into distortion, and noise."""
    tail = np.arange(RATE) / RATE
    room = random.normal(size=RATE) * np.exp(-7 * tail / random.uniform(0.2, 1.4))
    room *= random.uniform(0, 0.9) / np.linalg.norm(room)
    room[0] = 1
    size = 1 << (len(samples) + RATE).bit_length()
    wet = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(room, size))[: len(samples)]
    loudness = np.sqrt(np.mean(wet.reshape(-1, RATE // 20) ** 2, 1))
    loudness = np.interp(np.arange(len(wet)) / (RATE // 20) - 1, np.arange(len(loudness)), loudness)
    wet /= (loudness + 0.2 * loudness.mean() + 1e-9) ** random.uniform(0, 0.6)
    wet = np.tanh(wet / (wet.std() + 1e-9) * random.choice([0.1, 0.3, 0.7, 1.5]))
    noise = random.normal(size=len(wet)) * wet.std() * 10 ** random.uniform(-3, -1)
    return (wet + noise).astype(np.float32)
