"""Measured figures, and the tables in which evaluations give them."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean


def f_measure(hits: float, found: float, wanted: float) -> float:
    return 2 * hits / (found + wanted) if found + wanted else 0.0


def means_of(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Of each figure, over the rows that have it."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(row[name] for row in rows if name in row) for name in names}


def matches(found: Iterable[float], wanted: Iterable[float], tolerance: float) -> int:
    """How many events pair off one to one, each pair no further apart than `tolerance`."""
    waiting, hits = deque(sorted(found)), 0
    for event in sorted(wanted):
        while waiting and event - waiting[0] > tolerance:
            waiting.popleft()
        if waiting and waiting[0] - event <= tolerance:
            waiting.popleft()
            hits += 1
    return hits


@dataclass(frozen=True)
class Table:
    heading: str  # of the first column, which holds the rows' names
    rows: Mapping[str, Mapping[str, float | str]]

    def as_markdown(self) -> str:
        columns = list(dict.fromkeys(name for row in self.rows.values() for name in row))
        lines = [[self.heading, *columns], ["---"] * (1 + len(columns))]
        for name, row in self.rows.items():
            values = (row.get(column, "") for column in columns)
            lines.append([name, *(f"{v:.3f}" if isinstance(v, float) else str(v) for v in values)])
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)
