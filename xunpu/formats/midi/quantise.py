"""Moving played times to the simplest grid that explains them."""

from bisect import bisect_left

import numpy as np

from xunpu.inference import Array
from xunpu.notation.rhythm import GRID

# Parts of a quarter -> how much of an excuse each needs, in quarters of timing error.
_DIVISIONS = {1: 0.0, 2: 0.02, 4: 0.06, 3: 0.09, 6: 0.17, 8: 0.2, 12: 0.34}
_TOLERANCES = {GRID: 0.005, 4: 0.05, 3: 0.06}  # in quarters, of a file that was played to a click
_EXACT = 0.006  # quarters: a grid that every onset is this near to wins outright
_EARLY = 0.04  # quarters by which a note may come before the beat that it belongs to
_ONE_CHORD = 0.09  # quarters, within which notes were struck together
_MERGING = 0.15  # the cost of setting two notes that were not as one chord
_LEGATO = 0.34  # of its length, by which a note may miss the next attack and be written up to it
_LET_GO_EARLY = 0.2  # of a step: more notes are cut short than held over
_STRAIGHT_STEPS = (GRID // 8, GRID // 4, GRID // 2)


def fits_grid(onsets: Array) -> bool:
    """Whether onsets, in quarters, lie near sixteenths or triplets far oftener than by chance."""
    onsets = np.unique(onsets)
    for division, tolerance in _TOLERANCES.items():
        is_near = np.abs(onsets - np.rint(onsets * division) / division) < tolerance
        by_chance = 2 * tolerance * division
        if is_near.mean() > (by_chance + 1) / 2:
            return True
    return False


def quantise(onsets: Array, ends: Array) -> tuple[Array, Array]:
    """One staff's onsets and ends, from quarters to whole steps of `GRID`."""
    steps = _steps(np.unique(onsets))
    own = np.array([steps[quarter] for quarter in _quarters_of(onsets).tolist()])
    starts = (np.rint(onsets * GRID / own) * own).astype(int)
    attacks = np.unique(starts).tolist()
    notes = zip(starts.tolist(), (ends * GRID).tolist(), strict=True)
    return starts, np.array([_stop(start, end, attacks, steps) for start, end in notes], int)


def _quarters_of(onsets: Array) -> Array:
    return np.floor(onsets + _EARLY).astype(int)


def _steps(onsets: Array) -> dict[int, int]:
    """For each quarter that holds some of these rising onsets, the step of its grid."""
    quarters, firsts, counts = np.unique(
        _quarters_of(onsets), return_index=True, return_counts=True
    )
    divisions, excuses = np.array(list(_DIVISIONS)), np.array(list(_DIVISIONS.values()))
    places = np.rint(onsets[:, None] * divisions)  # (onsets, divisions)
    errors = np.abs(onsets[:, None] - places / divisions)
    is_apart = np.diff(onsets, prepend=0) > _ONE_CHORD
    is_apart[firsts] = False
    is_merged = is_apart[:, None] & (np.diff(places, axis=0, prepend=0) == 0)
    misfits = np.add.reduceat(errors, firsts) / np.sqrt(counts)[:, None]
    misfits += _MERGING * np.add.reduceat(is_merged, firsts, dtype=int)
    misfits[np.maximum.reduceat(errors, firsts) < _EXACT] = -1
    best = divisions[(misfits + excuses).argmin(1)]
    return dict(zip(quarters.tolist(), (GRID // best).tolist(), strict=True))


def _stop(start: int, end: float, attacks: list[int], steps: dict[int, int]) -> int:
    """Players let go early or late: a note is written up to the attack or beat nearest its end."""
    held = end - start
    index = bisect_left(attacks, end)
    near = [attack for attack in attacks[max(0, index - 1) : index + 1] if attack > start]
    if near:
        attack = min(near, key=lambda attack: abs(attack - end))
        is_detached = attack > end and attack - start <= GRID // 2
        if abs(attack - end) <= _LEGATO * held or is_detached:
            return attack
    step = min(steps.get(int(end // GRID), GRID), GRID // 2)
    if step in _STRAIGHT_STEPS and held > GRID:
        step = GRID // 2
    stop = max(round(end / step + _LET_GO_EARLY), start // step + 1) * step
    return min([stop, *(attack for attack in near if attack > end)])
