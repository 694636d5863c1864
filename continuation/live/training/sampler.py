"""Sound from notes, a thousand times faster than it lasts, so that no excerpt is heard for long.

Each SoundFont is played once, note by note, and excerpts are added up from those recordings.
"""

from bisect import bisect_right
from functools import cache
from pathlib import Path

import numpy as np
import symusic

from continuation.live.sounds import DRUMS
from xunpu.audio.recording import RATE, read_blocks
from xunpu.audio.synthesis import play
from xunpu.inference import Array
from xunpu.training.corpus import Arrays

# Each of General MIDI's programs is played by the nearest of these at or below it.
PROGRAMS = (
    *(0, 1, 2, 4, 5, 6, 7, 10, 11, 12, 16, 18, 21, 22, 24, 25, 26, 27, 28, 29, 30, 32, 33, 34),
    *(35, 36, 38, 40, 42, 45, 46, 48, 52, 53, 56, 57, 61, 65, 68, 71, 73, 80, 81, 88, 104),
)
KITS = (0, 8, 16, 24, 32, 40)
LONGEST = 2.4  # seconds of a note
_KEYS, _KEY_STEP = range(25, 101), 3
_DRUM_KEYS, _DRUM_SECONDS = range(35, 83), 1.0
_PAUSE = 0.2  # seconds between two recorded notes
_RELEASE = np.exp(-np.linspace(0, 4.5, RATE // 12, dtype=np.float32))
_REVERB, _ALL_SOUND_OFF = 91, 120  # MIDI controls
_PROGRAMS_A_FILE = 9  # loading a large SoundFont takes longer than playing one program


def record(soundfont: Path) -> Arrays:
    """`notes` by program and key, and `drums` by kit and key."""
    groups = [PROGRAMS[n : n + _PROGRAMS_A_FILE] for n in range(0, len(PROGRAMS), _PROGRAMS_A_FILE)]
    notes = [_recorded(soundfont, group, _KEYS[::_KEY_STEP], LONGEST) for group in groups]
    drums = _recorded(soundfont, KITS, _DRUM_KEYS, _DRUM_SECONDS)
    return {"notes": np.concatenate(notes), "drums": drums}


def _recorded(soundfont: Path, programs: tuple[int, ...], keys: range, seconds: float) -> Array:
    file, slot = symusic.Score(500), round(1000 * (seconds + _PAUSE))  # a tick is a millisecond
    for number, program in enumerate(programs):
        is_drums = keys == _DRUM_KEYS
        track = symusic.Track("", program, is_drums)
        track.controls.append(symusic.ControlChange(0, _REVERB, 0))
        for index, key in enumerate(keys, 0 if is_drums else number * len(keys)):
            track.notes.append(symusic.Note(index * slot, round(1000 * seconds), key, 100))
            track.controls.append(symusic.ControlChange((index + 1) * slot - 20, _ALL_SOUND_OFF, 0))
        file.tracks.append(track)
    # Kits share MIDI's one drum channel, so each is played by itself.
    takes = [[track] for track in file.tracks] if keys == _DRUM_KEYS else [list(file.tracks)]
    waves, size = [], slot * RATE // 1000
    for tracks in takes:
        take = symusic.Score(500)
        take.tracks = tracks
        blocks = read_blocks(play(bytes(take.dumps_midi()), soundfont), size)
        waves += [block[: round(seconds * RATE)] for block in blocks][: len(tracks) * len(keys)]
    return np.reshape(waves, (len(programs), len(keys), -1)).astype(np.float16)


class SampleBank:
    def __init__(self, recordings: Arrays) -> None:
        self._notes, self._drums = recordings["notes"], recordings["drums"]
        self._wave = cache(self._tuned)

    def _tuned(self, program: int, key: int) -> Array:
        """A kit's program is `DRUMS` and its place in `KITS`."""
        if program >= DRUMS:
            known = key if key in _DRUM_KEYS else _DRUM_KEYS[-1]
            return self._drums[program - DRUMS, _DRUM_KEYS.index(known)].astype(np.float32)
        nearest = min(max(round((key - _KEYS[0]) / _KEY_STEP), 0), self._notes.shape[1] - 1)
        wave = self._notes[PROGRAMS.index(program), nearest]
        speed = 2 ** ((key - _KEYS[nearest * _KEY_STEP]) / 12)
        tuned = np.interp(np.arange(0, len(wave), speed), np.arange(len(wave)), wave)
        return tuned.astype(np.float32)

    def play(self, notes: Array, program: int, size: int) -> Array:
        """So many samples of one instrument's notes."""
        samples = np.zeros(size, np.float32)
        if program < DRUMS:
            program = PROGRAMS[bisect_right(PROGRAMS, program) - 1]
        for start, end, key, velocity, _ in notes.tolist():
            first, wave = round(start * RATE), self._wave(program, int(key))
            if program < DRUMS:
                wave = wave[: round((end - start) * RATE) + len(_RELEASE)]
            wave = wave * (velocity / 100) ** 2
            wave[-len(_RELEASE) :] *= _RELEASE
            if 0 <= first < size:
                samples[first : first + len(wave)] += wave[: size - first]
        return samples
