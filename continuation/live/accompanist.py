"""The whole loop, which is the same for a file and for a sound card."""

import time
from collections.abc import Iterable

from continuation.live.briefing import Briefing
from continuation.live.listening.hearing import CHUNK, Heard, Hearing
from continuation.live.listening.listener import Listener, named_chords
from continuation.live.playing.grooves import Groove
from continuation.live.playing.player import PlayedStroke, Player
from continuation.live.playing.session import Session
from continuation.live.sounds import PROGRAMS
from xunpu.errors import OptionError
from xunpu.inference import Array


class Accompanist:
    def __init__(
        self,
        part: str = "drums",
        briefing: Briefing | None = None,
        *,
        seed: int = 0,
        reference: Groove | None = None,
    ) -> None:
        if part not in PROGRAMS:
            raise OptionError(f"the part must be one of {', '.join(PROGRAMS)}, not {part!r}")
        briefing = briefing or Briefing()
        self._hearing, self._listener = Hearing(), Listener(briefing)
        self._player = Player(part, seed, reference, is_compound=briefing.is_compound)
        self.session = Session(part, briefing)

    def hear(self, samples: Array) -> list[PlayedStroke]:
        """For the half second that ends at time t, the notes from t + 0.5 to t + 1."""
        return self._answer(self._hearing(samples))

    def hear_all(self, chunks: Iterable[Array]) -> None:
        """The same for a whole recording, but sooner. The notes are in `session`."""
        for heard in self._hearing.of_all(chunks):
            self._answer(heard)

    def _answer(self, heard: Heard) -> list[PlayedStroke]:
        started, session = time.perf_counter() - heard.seconds_taken, self.session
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
