"""How far a person's review moved the automatic boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

_SAME = 3.0  # seconds, beyond which a boundary counts as deleted and another as added


@dataclass(frozen=True)
class Changes:
    moved: int
    added: int
    deleted: int
    seconds_moved: float  # all together


def changes(automatic: Sequence[float], reviewed: Sequence[float]) -> Changes:
    apart = np.abs(np.subtract.outer(automatic, reviewed))
    shifts = apart[linear_sum_assignment(np.minimum(apart, _SAME))]
    shifts = shifts[shifts < _SAME]
    unpaired = len(reviewed) - len(shifts), len(automatic) - len(shifts)
    return Changes(int(np.sum(shifts > 0.01)), *unpaired, round(float(shifts.sum()), 2))
