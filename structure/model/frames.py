"""Frames, the steps in which the network reads: the eighths of a bar in which something starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from structure.model.notes import TICKS, Notes
from xunpu.inference import Array


@dataclass(frozen=True)
class Frames:
    start: Array
    end: Array
    measure: Array

    def at(self, ticks: Array) -> Array:
        return np.maximum(np.searchsorted(self.start, ticks, "right") - 1, 0)

    def inside(self, first: int, stop: int) -> slice:
        """The frames of the measures from `first` up to `stop`."""
        return slice(*np.searchsorted(self.measure, [first, stop]).tolist())

    def only(self, chosen: slice) -> "Frames":
        return Frames(self.start[chosen], self.end[chosen], self.measure[chosen])


def frames_of(notes: Notes, cuts: Sequence[int] = ()) -> Frames:
    """A frame also starts at each of the ticks in `cuts`."""
    times = np.union1d(notes.onset, [*notes.starts[:-1], *cuts])
    measure = notes.measure_at(times)
    slot = (times - notes.starts[measure] + notes.lead_in[measure]) // (TICKS // 2)
    opens = (np.diff(measure, prepend=-1) != 0) | (np.diff(slot, prepend=-1) != 0)
    opens |= np.isin(times, cuts)
    return Frames(times[opens], np.append(times[opens][1:], notes.starts[-1]), measure[opens])


def place_in_bar(notes: Notes, frames: Frames) -> Array:
    return frames.start - notes.starts[frames.measure] + notes.lead_in[frames.measure]
