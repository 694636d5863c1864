"""Cadences."""

from fractions import Fraction

import numpy as np

from structure.model.evidence import Evidence
from structure.model.frames import TICKS
from structure.model.vocabulary import CADENCES
from xunpu.score.analysis import Cadence

CADENCE_THRESHOLD = 0.35


def find_cadences(evidence: Evidence) -> tuple[Cadence, ...]:
    chances, frames, arrivals = (
        evidence.chance("cadence"),
        evidence.frames,
        evidence.chance("arrival"),
    )
    found = []
    for measure in np.flatnonzero(1 - chances[:, 0] > CADENCE_THRESHOLD).tolist():
        kind = 1 + int(chances[measure, 1:].argmax())
        first, last = np.searchsorted(frames.measure, [measure, measure + 1])
        start = frames.start[first + arrivals[first:last, kind].argmax()]
        onset = Fraction(int(start - evidence.notes.starts[measure]), TICKS)
        found.append(Cadence(measure + 1, onset, CADENCES[kind]))
    return tuple(found)
