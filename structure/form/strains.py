"""A song's sections: where its tune comes again, and where it stops doing so."""

import numpy as np

from structure.form.returns import marked_starts
from structure.model.evidence import Evidence
from structure.model.notes import TICKS, Notes
from structure.phrases.songs import is_hymn

_STEP = TICKS // 4  # at which the melody is sampled
_SHORT_SONG = 20  # bars; a longer one moves in strains of eight bars, and not of four
_OPENING = 0.45  # the part of a usual strain that must come again for a return to be heard
_RETURN = 0.72  # the share of the time on the same notes
_SHORTEST = 0.75  # of a usual strain, unless a sign marks it off
_REMEMBERED = 16  # strains
_REST = -1


class Melody:
    """The top line's pitches through time, with each note held until the next."""

    def __init__(self, notes: Notes) -> None:
        line = notes.only(notes.is_melody)
        latest = np.searchsorted(line.onset, np.arange(0, notes.starts[-1], _STEP), "right") - 1
        self._pitches = np.where(latest < 0, _REST, line.midi[latest])
        self._starts = notes.starts // _STEP
        self._bar = int(np.median(notes.bar_length)) // _STEP + 1
        self._beat = max(1, int(np.median(notes.beat_length)) // _STEP)

    def likeness(self, earlier: int, later: int, measures: int) -> float:
        """Of the music from two measures. An upbeat or a short bar may put them out of step."""
        old, new = self._starts[earlier], self._starts[later]
        own = self._pitches[new : self._starts[: later + measures + 1][-1]]
        reach = (self._bar - 1) // self._beat
        firsts = [old + beats * self._beat for beats in range(-reach, reach + 1)]
        padded = np.pad(self._pitches, (self._bar, len(own) + self._bar), constant_values=_REST - 1)
        same = (padded[first + self._bar :][: len(own)] == own for first in firsts)
        return max(float(agreement.sum()) / max(len(own), 1) for agreement in same)


def strain_starts(evidence: Evidence, line_starts: list[int]) -> list[int]:
    """Indices of measures: the first, those after repeat signs, and some of `line_starts`."""
    notes, melody = evidence.notes, Melody(evidence.notes)
    bars = np.append(0, np.cumsum((notes.lead_in == 0) & ~notes.signed("later_ending")))
    usual = 4 if bars[-1] <= _SHORT_SONG or is_hymn(notes) else 8
    marked = [
        index for index in marked_starts(notes) if min(bars[index], bars[-1] - bars[index]) > 1
    ]
    starts, expected = [0], 0
    for index in sorted({*line_starts, *marked}):
        length = bars[index] - bars[starts[-1]]
        room = bars[min((own for own in marked if own > index), default=-1)] - bars[index]
        if length < 2 or (index not in marked and min(length, room) < _SHORTEST * usual):
            continue
        heard = [
            earlier
            for earlier in starts[-_REMEMBERED:]
            if melody.likeness(earlier, index, round(_OPENING * usual + 0.5)) >= _RETURN
        ]
        is_due = 0 < expected <= length + 1
        if index in marked or heard or is_due:
            starts.append(index)
            following = [starts[starts.index(earlier) + 1] for earlier in heard]
            expected = bars[following[-1]] - bars[heard[-1]] if heard else 0
    return starts
