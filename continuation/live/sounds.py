"""Notes in seconds, to and from MIDI."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import symusic

from xunpu.formats.midi.events import MidiContents

DRUMS = 128  # in place of a General MIDI program
DRUM_CHANNEL = 9
FIRST_EFFECT = 112  # from here on, programs are noises
PROGRAMS = {"drums": DRUMS, "bass": 33, "piano": 0, "guitar": 25}
QUARTER_TICKS = 500  # which at MIDI's default tempo makes a tick a millisecond


class Sound(NamedTuple):
    start: float
    end: float
    midi: int
    velocity: int


def sounds_of(events: MidiContents) -> dict[int, list[Sound]]:
    """By program, in order of time."""
    found: dict[int, list[Sound]] = {}
    for track in events.tracks:
        times = events.seconds(track.onsets), events.seconds(track.ends)
        columns = (column.tolist() for column in (*times, track.pitches, track.velocities))
        found.setdefault(DRUMS if track.is_drums else track.program, []).extend(
            map(Sound, *columns)
        )
    return {program: sorted(sounds) for program, sounds in found.items()}


def as_midi(parts: Mapping[int, Iterable[Sound]], origin: float = 0.0) -> bytes:
    """`parts` are by program; the file starts at `origin` seconds."""
    file = symusic.Score(QUARTER_TICKS)
    for program, sounds in parts.items():
        track = symusic.Track("", program % DRUMS, program == DRUMS)
        for sound in sounds:
            start, end = (round(1000 * max(time - origin, 0)) for time in sound[:2])
            track.notes.append(symusic.Note(start, max(end - start, 1), *sound[2:]))
        file.tracks.append(track)
    return bytes(file.dumps_midi())
