"""The record of playing along."""

from dataclasses import dataclass, field

from continuation.live.briefing import Briefing
from continuation.live.chart import key_of
from continuation.live.listening.listener import Beat
from continuation.live.playing.player import PlayedStroke
from continuation.live.triads import NO_CHORD, chord_of, triad_of
from xunpu.score import Chord, Key


@dataclass
class Session:
    """What has been heard and played, in seconds from the start."""

    part: str
    briefing: Briefing
    seconds: float = 0.0
    beats: list[Beat] = field(default_factory=list)
    notes: list[PlayedStroke] = field(default_factory=list)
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
