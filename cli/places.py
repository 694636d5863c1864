"""From the bars and parts that a user names to their positions in a score, counted from 1."""

import re

from xunpu import OptionError, Score


def position(score: Score, bar: str) -> int:
    numbers = [measure.number for measure in score.measures]
    if bar not in numbers:
        raise OptionError(
            f"there is no bar {bar}: the notes run from {numbers[0]} to {numbers[-1]}"
        )
    return numbers.index(bar) + 1


def span(score: Score, bars: str) -> range:
    """Of bars such as "3-8", "5" or "last 4"."""
    if closing := re.fullmatch(r"last ([1-9]\d{0,3})", bars):
        return every(score)[-int(closing[1]) :]
    first, _, last = bars.partition("-")
    if not (found := range(position(score, first), position(score, last or first) + 1)):
        raise OptionError(f"in {bars}, the first bar follows the last")
    return found


def every(score: Score) -> range:
    return range(1, len(score.measures) + 1)
