"""The contents of a MIDI file, in quarters, before any notation."""

from dataclasses import dataclass

import symusic

from xunpu import limits
from xunpu.errors import InputError
from xunpu.inference import Array
from xunpu.performance.timeline import seconds_at
from xunpu.score import Metre

_SUSTAIN = 64
_DEFAULT_TEMPO = 120.0  # what the format says of a file that states none
_LONGEST = 40_000  # quarters


@dataclass(frozen=True)
class Track:
    name: str
    program: int
    is_drums: bool
    onsets: Array
    ends: Array
    pitches: Array
    velocities: Array


@dataclass(frozen=True)
class Events:
    tracks: list[Track]
    metres: list[tuple[float, Metre]]
    signatures: list[tuple[float, int]]
    tempos: list[tuple[float, float]]  # the first is at 0
    pedals: list[tuple[float, bool]]

    def seconds(self, quarters: Array) -> Array:
        return seconds_at(self.tempos, quarters)


def read_events(data: bytes) -> Events:
    try:
        file = symusic.Score.from_midi(data)
    except (RuntimeError, ValueError, IndexError, MemoryError) as error:
        raise InputError("damaged or cut-off MIDI data") from error
    unit = file.ticks_per_quarter
    if unit <= 0 or file.end() / unit > _LONGEST:
        raise InputError(f"the MIDI data has no valid time unit, or runs past {_LONGEST} quarters")
    limits.check(file.note_num(), limits.NOTES, "notes")
    tracks = []
    for track in file.tracks:
        if notes := track.notes:
            columns = notes.numpy()
            onsets = columns["time"] / unit
            name = "".join(filter(str.isprintable, track.name)).strip()
            timing = (onsets, onsets + columns["duration"] / unit)
            keys = (columns["pitch"].astype(int), columns["velocity"].astype(int))
            tracks.append(Track(name, track.program, track.is_drum, *timing, *keys))
    metres = {
        sign.time / unit: Metre(sign.numerator, sign.denominator)
        for sign in file.time_signatures
        if sign.numerator and sign.denominator in (1, 2, 4, 8, 16, 32)
    }
    tempos = {tempo.time / unit: tempo.qpm for tempo in file.tempos if tempo.mspq > 0}
    pedals = {
        (control.time / unit, control.value >= 64)
        for track in file.tracks
        for control in track.controls
        if control.number == _SUSTAIN
    }
    return Events(
        tracks,
        sorted(metres.items()),
        sorted({k.time / unit: k.key for k in file.key_signatures if abs(k.key) <= 7}.items()),
        sorted(({0.0: _DEFAULT_TEMPO} | tempos).items()),
        sorted(pedals),
    )
