"""What ABC leaves unsaid of its repeats: where an ending stops, and where a repeat starts."""

from dataclasses import replace
from itertools import pairwise

from xunpu.score import Measure

_SECTION_ENDS = ("light-light", "light-heavy", "heavy-light")


def with_whole_endings(measures: list[Measure]) -> list[Measure]:
    """From measures in which only an ending's first bar is marked."""
    result = list(measures)
    starts = [index for index, measure in enumerate(measures) if measure.ending]
    before = range(0)
    for start, following in pairwise([*starts, len(measures)]):
        stops = (i + 1 for i in range(start, following) if _closes(measures, i))
        bars = range(start, next(stops, following))
        is_last = bars.stop == len(measures) or not measures[bars.stop].ending
        passes = measures[start].ending
        is_first = not before or before.stop != start
        if is_first and 1 not in passes:  # there is no first ending for it to be an alternative to
            passes = ()
        elif is_last and not is_first:
            # Its end is often unmarked, and then it is as long as the ending before it.
            is_marked = measures[bars[-1]].barline == "light-light"
            bars = bars if is_marked else bars[: len(before)]
            if len(passes) == 1:  # no pass is left to go back for
                result[bars[-1]] = replace(result[bars[-1]], repeat_times=0)
        for index in bars:
            result[index] = replace(result[index], ending=passes)
        before = bars
    return result


def _closes(measures: list[Measure], index: int) -> bool:
    measure, *after = measures[index : index + 2]
    opens_next = any(following.repeat_start for following in after)
    return bool(measure.repeat_times) or measure.barline in _SECTION_ENDS or opens_next


def with_repeat_starts(measures: list[Measure], sections: set[int]) -> list[Measure]:
    """A repeat with no opening sign goes back to the last double bar, or the start of its part."""
    result = list(measures)
    start, is_open = None, False
    for index, measure in enumerate(measures):
        follows_double_bar = index and measures[index - 1].barline in _SECTION_ENDS
        if index and not measure.ending and (follows_double_bar or index in sections):
            start = index
        is_open = is_open or measure.repeat_start
        if measure.repeat_times:
            if start is not None and not is_open:
                result[start] = replace(result[start], repeat_start=True)
            start, is_open = None, False
    return result
