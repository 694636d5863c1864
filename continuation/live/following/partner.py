"""Playing some of a score in the time of whoever plays the rest."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from continuation.live.following.beam import HESITATION
from continuation.live.following.moments import Moment
from continuation.live.sounds import DRUMS, Sound, as_midi
from xunpu import Score
from xunpu.performance import perform
from xunpu.performance.timing import swung

# In quarters:
_TOO_LATE = 0.3  # after which a note that the player hurried past is left out
_GONE_BACK = 2.0  # a smaller step back, without a hesitation, is the follower changing its mind
_HAIR = 1e-6
_UNDER = 0.85  # of the player's velocity, so as not to cover them


class PlannedNote(NamedTuple):
    start: float  # seconds, on the clock of the key presses
    end: float
    midi: int
    velocity: int
    program: int  # General MIDI's, from 0; 128 for drums


def as_midi_file(notes: Iterable[PlannedNote]) -> bytes:
    parts = defaultdict(list)
    for *sound, program in notes:
        parts[program].append(Sound._make(sound))
    return as_midi(parts)


class Partner:
    """Between the player's notes it keeps their tempo, and at each it waits for them.

    Its places are quarters with the repeats taken, so that it knows the way through a long rest.
    """

    def __init__(self, score: Score, moments: Sequence[Moment]) -> None:
        """`score` holds what it plays, and `moments` are the player's."""
        performance = perform(score, steady=True)
        timeline = performance.timeline
        by_length = sorted(performance.notes, key=lambda note: note.release)
        struck = {(note.onset, note.midi, note.part): note for note in by_length}  # a unison once
        self._notes = sorted(struck.values(), key=lambda note: note.onset)
        self._onsets = [note.onset for note in self._notes]
        self._programs = [DRUMS if n.is_drum else score.parts[n.part].program for n in self._notes]
        written = [float(start) for start in score.starts()]
        self._shifts = defaultdict(list)  # by measure: from its written place to each that it has
        for index, start in zip(timeline.order, timeline.starts, strict=False):
            self._shifts[index + 1].append(start - written[index])
        cues = [m.quarters + shift for m in moments for shift in self._shifts[m.measure]]
        self._cues = sorted(cues)
        self._swung_cues = swung(score, timeline, np.array(self._cues)).tolist()
        self._cue, self._time = -1, 0.0  # the player's last, and when it came
        self._next = 0  # the first note of the plan
        self._plan: list[PlannedNote] = []
        self._played: list[PlannedNote] = []

    @property
    def played(self) -> list[PlannedNote]:
        """If the player stops here."""
        return [*self._played, *self._plan]

    def longest_notes(self, pace: float) -> dict[tuple[int, int], float]:
        lengths = (pace * (note.release - note.onset) for note in self._notes)
        keys = zip(self._programs, (note.midi for note in self._notes), strict=True)
        return {key: length for length, key in sorted(zip(lengths, keys, strict=True))}

    def introduce(self, bar: float, moment: Moment, time: float, pace: float) -> list[PlannedNote]:
        """The plan from `bar`, a written place, up to the player's first `moment`."""
        if not self._shifts[moment.measure]:
            return []
        shift = self._shifts[moment.measure][0]
        self._cue = bisect_left(self._cues, moment.quarters + shift - _HAIR) - 1
        self._next = bisect_left(self._onsets, bar + shift - _HAIR if bar else 0)
        return self._planned(bar + shift if bar else 0, time, pace, None)

    def answer(
        self, moment: Moment, time: float, pace: float, velocity: float | None
    ) -> list[PlannedNote]:
        """The plan up to the player's next note. It replaces what has not yet begun."""
        begun = [note for note in self._plan if note.start < time]
        self._played += begun
        self._next, self._plan = self._next + len(begun), []
        awaited = self._cues[min(self._cue + 1, len(self._cues) - 1)]
        places = [moment.quarters + shift for shift in self._shifts[moment.measure]]
        if not places:  # a bar that the repeats never reach
            return []
        place = min(places, key=lambda place: abs(place - awaited))
        retreat = self._cues[self._cue] - place if self._cue >= 0 else -1
        if retreat > _GONE_BACK or (retreat > -_HAIR and time - self._time >= HESITATION):
            self._next = bisect_left(self._onsets, place - _HAIR)
        self._next = max(self._next, bisect_left(self._onsets, place - _TOO_LATE))
        self._cue, self._time = bisect_right(self._cues, place + _HAIR) - 1, time
        return self._planned(self._swung_cues[self._cue], time, pace, velocity)

    def _planned(
        self, place: float, time: float, pace: float, velocity: float | None
    ) -> list[PlannedNote]:
        awaited = self._swung_cues[self._cue + 1 : self._cue + 2]
        last = bisect_left(self._onsets, awaited[0] - _HAIR) if awaited else len(self._notes)
        self._plan = []
        for index in range(self._next, last):
            note = self._notes[index]
            start = time + max(0, note.onset - place) * pace
            end = start + (note.release - note.onset) * pace
            level = note.velocity if velocity is None else (note.velocity + _UNDER * velocity) / 2
            self._plan.append(
                PlannedNote(start, end, note.midi, max(round(level), 1), self._programs[index])
            )
        return self._plan
