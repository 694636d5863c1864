"""Moving played times to the simplest grid that explains them."""

import numpy as np

from xunpu.inference import Array
from xunpu.notation.rhythm import GRID

# Parts of a quarter -> how much of an excuse each needs, in quarters of timing error.
_DIVISIONS = {1: 0.0, 2: 0.02, 4: 0.06, 3: 0.09, 6: 0.17, 8: 0.2, 12: 0.34}
_EXACT = 0.006


def quantise(onsets: Array, ends: Array) -> tuple[Array, Array]:
    """One staff's onsets and ends, from quarters to whole steps of `GRID`."""
    starts = np.zeros(len(onsets), int)
    steps: dict[int, int] = {}
    quarters = np.floor(onsets + 0.04).astype(int)
    order = np.argsort(quarters, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(quarters[order])) + 1):
        step = steps[quarters[members[0]]] = GRID // _division(onsets[members])
        starts[members] = np.rint(onsets[members] * GRID / step) * step
    attacks = np.unique(starts)
    stops = [
        _stop(start, end * GRID, attacks, steps) for start, end in zip(starts, ends, strict=True)
    ]
    return starts, np.array(stops, int)


def _division(onsets: Array) -> int:
    onsets = np.unique(onsets)
    apart = np.diff(onsets) > 0.09  # notes this far apart are not one chord

    def cost(division: int) -> float:
        places = np.rint(onsets * division)
        errors = np.abs(onsets - places / division)
        if errors.max() < _EXACT:
            return _DIVISIONS[division] - 1
        merged = np.sum(apart & (np.diff(places) == 0))
        return float(errors.sum() / len(onsets) ** 0.5 + 0.15 * merged + _DIVISIONS[division])

    return min(_DIVISIONS, key=cost)


def _stop(start: int, end: float, attacks: Array, steps: dict[int, int]) -> int:
    """Players let go early or late: a note is written up to the attack or beat nearest its end."""
    held = end - start
    index = int(np.searchsorted(attacks, end))
    near = [int(attack) for attack in attacks[max(0, index - 1) : index + 1] if attack > start]
    if near:
        attack = min(near, key=lambda attack: abs(attack - end))
        is_detached = attack > end and attack - start <= GRID // 2
        if abs(attack - end) <= 0.34 * held or is_detached:
            return attack
    step = min(steps.get(int(end // GRID), GRID), GRID // 2)
    if step in (3, 6, 12) and held > GRID:
        step = GRID // 2
    stop = max(round(end / step + 0.2), start // step + 1) * step
    return min([stop, *(attack for attack in near if attack > end)])
