"""Notes that are synthesised ahead, so that each can sound the moment that it is wanted."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from continuation.live.following import PlannedNote
from continuation.live.sounds import DRUMS, Sound, as_midi
from xunpu.audio.synthesis import play_at
from xunpu.inference import Array

_VELOCITY = 100  # at which they are made
_GAIN = 8.0  # the SoundFont leaves room for an orchestra
_SLOWER = 2.0  # than the score, that a player may be before long notes end early
_SHORTEST, _LONGEST, _RELEASE = 1.0, 8.0, 0.2  # seconds


class Sampler:
    def __init__(
        self, longest: Mapping[tuple[int, int], float], rate: int, soundfont: Path | None = None
    ) -> None:
        """`longest` has the seconds for which each program's keys are wanted."""
        self._rate = rate
        self._release = np.geomspace(1, 1e-3, round(_RELEASE * rate), dtype=np.float32)[:, None]
        self._samples = {}
        for (program, midi), wanted in longest.items():
            seconds = min(max(_SLOWER * wanted, _SHORTEST), _LONGEST)
            file = as_midi({program: [Sound(0, seconds, midi, _VELOCITY)]})
            self._samples[program, midi] = play_at(rate, file, soundfont).astype(np.float16)

    def sound(self, note: PlannedNote) -> Array:
        samples = self._samples[note.program, note.midi]
        held = (
            len(samples) if note.program == DRUMS else round((note.end - note.start) * self._rate)
        )
        sound = samples[: held + len(self._release)].astype(np.float32)
        sound[held:] *= self._release[: len(sound[held:])]
        return sound * (_GAIN * (note.velocity / _VELOCITY) ** 2)  # the SoundFont's own curve
