"""What a performance offers the follower: keys from MIDI, or new partials from sound."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import mido
import numpy as np

from continuation.live.following.moments import Moment
from continuation.live.sounds import DRUM_CHANNEL
from continuation.live.stream import midi_events
from xunpu import InputError
from xunpu.audio.recording import (
    LOWEST_SEMITONE,
    RATE,
    SEMITONES,
    Spectra,
    read_blocks,
    semitone_bands,
)
from xunpu.inference import Array
from xunpu.reading import MIDI_SUFFIXES

HOP, _WINDOW = 160, 1280
_RISE = 3  # frames over which an attack's partials are measured
_AROUND = 11  # semitones among which a partial stands out
# What a likeness to a moment's partials, from 0 to 1, is worth; and the one that costs nothing.
_RISE_WEIGHT, _USUAL_RISE = 8.0, 0.42
_PEAKS_WEIGHT, _USUAL_PEAKS = 7.0, 0.5
_PARTIALS = {0: 1.0, 12: 0.7, 19: 0.45, 24: 0.35, 28: 0.2}  # by semitones above the note
_PEAK_WIDTH, _WIDENING = 0.6, 14  # in semitones; it grows by one for so many under middle C
_LOUDNESS_KEPT = 0.9995  # from frame to frame
_COMPRESSION = 60  # a band counts by its logarithm from this many times under the loudest
_FLOOR_FRAMES = 12  # among which the least rise is sought
_FLOOR_SAY = 1.5  # of the least recent rise, against which an attack is measured
_LEAST_EXCESS, _FEWEST_FRAMES_APART = 1.3, 5
_CHEAPEST_STRAY, _DEAREST_STRAY = 0.5, 4.5
_SLIP = 5.0  # the cost of a key that is a tone or less from a written one


@dataclass(frozen=True)
class KeyPress:
    """The costs are negative log likelihoods; `None` says that a reading is impossible."""

    time: float
    midi: int
    velocity: int = 64
    as_stray: float = 6.5

    def opening(self, moment: Moment) -> float | None:
        if self.midi in moment.keys or self.midi in moment.graces:
            return 0.0
        is_slip = self.midi in moment.ornaments or not moment.keys.isdisjoint(
            range(self.midi - 2, self.midi + 3)
        )
        return _SLIP if is_slip else None

    def joining(self, moment: Moment, heard: frozenset[int]) -> float | None:
        is_awaited = self.midi not in heard and (
            self.midi in moment.keys or self.midi in moment.graces
        )
        return 0.0 if is_awaited else None

    def adorns(self, moment: Moment) -> bool:
        return self.midi in moment.ornaments

    def sounding(self, moment: Moment) -> float:
        return 0.0

    def struck(self, moment: Moment) -> frozenset[int]:
        is_grace = self.midi in moment.graces and self.midi in moment.keys
        return frozenset(() if is_grace else (self.midi,))


@dataclass(frozen=True, eq=False)
class Onset:
    """New partials in a sound.

    A voice or a bow makes many within one note, so all that sounds counts as well as what is new.
    """

    time: float
    rise: Array  # by semitone, of length 1
    peaks: Array  # of all that sounds, likewise
    as_stray: float  # lower for a faint one

    def opening(self, moment: Moment) -> float | None:
        return _RISE_WEIGHT * (
            _USUAL_RISE - float(self.rise @ _template(moment.keys | moment.graces))
        )

    def joining(self, moment: Moment, heard: frozenset[int]) -> float | None:
        return 1.0 + (self.opening(moment) or 0) if len(moment.keys | moment.graces) > 1 else None

    def adorns(self, moment: Moment) -> bool:
        return bool(moment.ornaments)

    def sounding(self, moment: Moment) -> float:
        """The cost of being at this moment, however it was reached."""
        return _PEAKS_WEIGHT * (
            _USUAL_PEAKS - float(self.peaks @ _template(moment.keys | moment.held))
        )

    def struck(self, moment: Moment) -> frozenset[int]:
        return moment.keys


Attack = KeyPress | Onset


@cache
def _template(keys: frozenset[int]) -> Array:
    places = np.arange(SEMITONES) + LOWEST_SEMITONE
    template = np.full(SEMITONES, 1e-3)
    for key in keys:
        for above, strength in _PARTIALS.items():
            # The window is too short to part low notes.
            width = _PEAK_WIDTH + max(0, 60 - key - above) / _WIDENING
            bell = strength * np.exp(-0.5 * ((places - key - above) / width) ** 2)
            template = np.maximum(template, bell)
    return template / np.linalg.norm(template)


def attacks_in(path: Path) -> Iterator[Attack]:
    is_midi = path.suffix.lower() in MIDI_SUFFIXES
    return keys_in(path) if is_midi else onsets_in(read_blocks(path, RATE))


def keys_in(path: Path) -> Iterator[KeyPress]:
    """Read as messages, since a key counts when it goes down, whether or not it ever comes up."""
    midi_events(path)
    try:
        messages = list(mido.MidiFile(path, clip=True))
    except (OSError, EOFError, ValueError, TypeError, LookupError, mido.KeySignatureError) as error:
        raise InputError(f"cannot read {path}: damaged or cut-off MIDI data") from error
    for time, message in zip(accumulate(m.time for m in messages), messages, strict=True):
        if key := key_pressed(message, time):
            yield key


def key_pressed(message: Any, time: float) -> KeyPress | None:
    is_key = message.type == "note_on" and message.velocity and message.channel != DRUM_CHANNEL
    return KeyPress(time, message.note, message.velocity) if is_key else None


def onsets_in(blocks: Iterable[Array]) -> Iterator[Onset]:
    """Of mono samples at `RATE`. Each is reported when its rise is known to have peaked."""
    spectra = Spectra(_WINDOW, HOP)
    recent = deque([np.zeros(SEMITONES)] * (_RISE + 2), _RISE + 2)
    fluxes = deque([0.0] * _FLOOR_FRAMES, _FLOOR_FRAMES)
    loudest, frame, last = 1e-3, 0, -99
    for block in blocks:
        for bands in spectra(block) @ semitone_bands(_WINDOW):
            frame, loudest = frame + 1, max(_LOUDNESS_KEPT * loudest, float(bands.max()))
            recent.append(bands)
            earlier = np.maximum(recent[0], recent[1])
            now, before = np.log1p(_COMPRESSION / loudest * np.array([bands, earlier]))
            rise = np.maximum(now - before, 0)
            fluxes.append(float(rise.sum()))
            excess = fluxes[-2] / (1.0 + _FLOOR_SAY * min(fluxes))
            has_peaked = fluxes[-3] < fluxes[-2] >= fluxes[-1] > 0
            if has_peaked and excess > _LEAST_EXCESS and frame - last > _FEWEST_FRAMES_APART:
                last = frame
                stray = float(np.clip(2 * np.log(excess), _CHEAPEST_STRAY, _DEAREST_STRAY))
                yield Onset(frame * HOP / RATE, rise / np.linalg.norm(rise), _peaks(now), stray)


def _peaks(levels: Array) -> Array:
    """What stands out of the noise and of the instrument's own colour."""
    above = np.maximum(levels - np.convolve(levels, np.ones(_AROUND) / _AROUND, "same"), 0)
    return above / (np.linalg.norm(above) + 1e-9)
