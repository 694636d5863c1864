"""The whole loop, which is the same for a file and for a sound card."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from continuation.live.listening import features
from continuation.live.listening.clock import CHUNK
from continuation.live.listening.listener import Beat, Listener
from continuation.live.playing.grooves import Groove
from continuation.live.playing.player import Played, Player
from xunpu.inference import Array

_CHORD_FRAME = features.CHORD_STRIDE / features.FRAMES_A_SECOND


@dataclass
class Session:
    """What has been heard and played, in seconds from the start."""

    part: str
    seconds: float = 0.0
    beats: list[Beat] = field(default_factory=list)
    notes: list[Played] = field(default_factory=list)
    heard_chords: list[tuple[float, int]] = field(default_factory=list)  # where each one starts
    slowest_chunk_seconds: float = 0.0

    def end_at(self, seconds: float) -> None:
        """Take back what was committed for after the player's last sound."""
        self.seconds = seconds
        self.beats = [beat for beat in self.beats if beat.time < seconds]
        self.notes = [note for note in self.notes if note.sound.start < seconds]


class Accompanist:
    def __init__(
        self,
        part: str = "drums",
        *,
        seed: int = 0,
        tempo: float | None = None,
        chords: Sequence[int] = (),
        reference: Groove | None = None,
    ) -> None:
        self._listener, self._player = Listener(tempo, chords), Player(part, seed, reference)
        self.session = Session(part)

    def hear(self, samples: Array) -> list[Played]:
        """For the half second that ends at time t, the notes from t + 0.5 to t + 1."""
        started, session = time.perf_counter(), self.session
        cue = self._listener.hear(samples)
        notes = self._player.play(cue)
        for frame, chord in enumerate(cue.heard_chords, -features.CHORD_DELAY):
            if not session.heard_chords or chord != session.heard_chords[-1][1]:
                session.heard_chords.append((max(session.seconds + frame * _CHORD_FRAME, 0), chord))
        session.seconds += CHUNK
        session.beats += cue.beats
        session.notes += notes
        session.slowest_chunk_seconds = max(
            session.slowest_chunk_seconds, time.perf_counter() - started
        )
        return notes
