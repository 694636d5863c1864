"""The earlier place that the reference's end is most like, and so what might be expected next."""

from collections.abc import Sequence

from continuation.encoding.events import Bar, Step
from xunpu.reporting.figures import f_measure

_FURTHEST = 64  # bars
_UNKNOWN = 0.3  # how alike the end is taken to be to what came before the opening


def _alike(first: Sequence[Step], second: Sequence[Step]) -> float:
    """Mostly by notes, and a little by rhythm alone."""
    total = 0.0
    for weight, traits in (0.8, lambda s: (s.position, s.pitch)), (0.2, lambda s: s[:2]):
        a, b = set(map(traits, first)), set(map(traits, second))
        total += weight * f_measure(len(a & b), len(a), len(b))
    return total


def likely_lags(bars: Sequence[Bar], notes: Sequence[Sequence[Step]], following: Bar) -> list[int]:
    """How many bars back the music may pick up from, the likeliest first."""
    count = len(bars)

    def fit(lag: int) -> float:
        before = [
            _alike(notes[-back], notes[-back - lag])
            if back + lag <= count and not bars[-back - lag].first
            else _UNKNOWN
            for back in (1, 2)
        ]
        is_opening = lag == count - bool(bars[0].first)
        return (
            0.6 * before[0]
            + 0.4 * before[1]
            + 0.05 * (lag % 2 == 0)
            + 0.07 * (lag % 4 == 0)
            + 0.08 * is_opening
        )

    lags = [
        lag
        for lag in range(1, count + 1)
        if (lag <= _FURTHEST or lag >= count - 1) and notes[-lag]
        if (bars[-lag].first, bars[-lag].last) == (following.first, following.last)
    ]
    return sorted(lags, key=fit, reverse=True)
