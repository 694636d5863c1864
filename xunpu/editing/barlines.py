"""Correcting barlines, repeats and endings."""

from collections.abc import Sequence
from dataclasses import replace

from xunpu.editing.places import index_of, indices_of, with_measures
from xunpu.errors import OptionError
from xunpu.score import Measure, Score

# A barline's name -> its MusicXML style.
STYLES = {"single": "", "double": "light-light", "final": "light-heavy", "repeat": "light-heavy"}
_MOST_PASSES = 16


def barline_of(measure: Measure) -> str:
    """The name of the one that closes it."""
    if measure.repeat_times:
        return "repeat"
    return next((name for name, style in STYLES.items() if style == measure.barline), "single")


def set_barline(score: Score, measure: int, name: str) -> Score:
    """The one that closes this measure: "single", "double", "final" or "repeat"."""
    index = index_of(score, measure)
    if name not in STYLES:
        raise OptionError(f"a barline is one of {', '.join(STYLES)}")
    old = score.measures[index]
    times = (old.repeat_times or 2) * (name == "repeat")
    return with_measures(score, {index: replace(old, barline=STYLES[name], repeat_times=times)})


def set_repeat_start(score: Score, measure: int, is_start: bool = True) -> Score:
    index = index_of(score, measure)
    return with_measures(score, {index: replace(score.measures[index], repeat_start=is_start)})


def set_ending(score: Score, first: int, last: int, passes: Sequence[int]) -> Score:
    """Put these measures under an ending for such passes as (1,); or with none, under no ending."""
    if not all(1 <= number <= _MOST_PASSES for number in passes):
        raise OptionError(f"endings are numbered from 1 to {_MOST_PASSES}")
    ending = tuple(sorted(set(passes)))
    span = indices_of(score, first, last)
    return with_measures(score, {i: replace(score.measures[i], ending=ending) for i in span})
