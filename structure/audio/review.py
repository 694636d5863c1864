"""How far a person's review moved the automatic boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass

_SAME = 3.0  # seconds, beyond which a boundary counts as deleted and another as added
_UNMOVED = 0.01  # seconds


@dataclass(frozen=True)
class BoundaryChanges:
    moved: int
    added: int
    deleted: int
    seconds_moved: float  # all together


def changes(automatic: Sequence[float], reviewed: Sequence[float]) -> BoundaryChanges:
    shifts = _shifts(sorted(automatic), sorted(reviewed))
    return BoundaryChanges(
        moved=sum(shift > _UNMOVED for shift in shifts),
        added=len(reviewed) - len(shifts),
        deleted=len(automatic) - len(shifts),
        seconds_moved=round(float(sum(shifts)), 2),
    )


def _shifts(before: Sequence[float], after: Sequence[float]) -> tuple[float, ...]:
    """Of the boundaries that pair up best, keeping their order."""
    # For each count of those `after`: the best pairing's closeness, and its shifts.
    best: list[tuple[float, tuple[float, ...]]] = [(0.0, ())] * (len(after) + 1)
    for old in before:
        row = best[:1]
        for index, new in enumerate(after):
            closeness, shifts = best[index]
            paired = closeness + _SAME - abs(new - old), (*shifts, abs(new - old))
            row.append(max(row[-1], best[index + 1], paired, key=lambda pairing: pairing[0]))
        best = row
    return best[-1][1]
