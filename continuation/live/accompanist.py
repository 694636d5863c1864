"""The whole loop, which is the same for a file and for a sound card."""

import time
from dataclasses import dataclass, field

from continuation.live.briefing import Briefing
from continuation.live.chart import key_of
from continuation.live.listening.hearing import CHUNK, Hearing
from continuation.live.listening.listener import Beat, Listener, named_chords
from continuation.live.listening.triads import NO_CHORD, chord_of, triad_of
from continuation.live.playing.grooves import Groove
from continuation.live.playing.player import Played, Player
from xunpu.inference import Array
from xunpu.score import Chord, Key


@dataclass
class Session:
    """What has been heard and played, in seconds from the start."""

    part: str
    briefing: Briefing
    seconds: float = 0.0
    beats: list[Beat] = field(default_factory=list)
    notes: list[Played] = field(default_factory=list)
    # Where each triad starts.
    heard_chords: list[tuple[float, int]] = field(default_factory=lambda: [(0.0, NO_CHORD)])
    slowest_chunk_seconds: float = 0.0

    def end(self) -> None:
        """Take back what was committed for after the input's end."""
        self.beats = [beat for beat in self.beats if beat.time < self.seconds]
        self.notes = [note for note in self.notes if note.sound.start < self.seconds]

    def key(self) -> Key:
        """The chart's, or else that of the chords that were played."""
        chart = self.briefing.chart
        return chart.key if chart else key_of(beat.chord for beat in self.beats if beat.chord)

    def spelled(self, chord: Chord | None, key: Key) -> Chord | None:
        """A chord that was given stays as it is; the ear cannot tell F# from Gb."""
        return chord if self.briefing.chart else chord_of(triad_of(chord), key.signature)


class Accompanist:
    def __init__(
        self,
        part: str = "drums",
        briefing: Briefing | None = None,
        *,
        seed: int = 0,
        reference: Groove | None = None,
    ) -> None:
        briefing = briefing or Briefing()
        self._hearing, self._listener = Hearing(), Listener(briefing)
        self._player = Player(part, seed, reference, is_compound=briefing.is_compound)
        self.session = Session(part, briefing)

    def hear(self, samples: Array) -> list[Played]:
        """For the half second that ends at time t, the notes from t + 0.5 to t + 1."""
        started, session = time.perf_counter(), self.session
        heard = self._hearing(samples)
        cue = self._listener.listen(heard)
        notes = self._player.play(cue)
        session.heard_chords += named_chords(heard, session.heard_chords[-1][1])
        session.seconds += CHUNK
        session.beats += cue.beats
        session.notes += notes
        session.slowest_chunk_seconds = max(
            session.slowest_chunk_seconds, time.perf_counter() - started
        )
        return notes
