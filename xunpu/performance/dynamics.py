"""The loudness that a score's marks ask for."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from xunpu.inference import Array
from xunpu.performance.timeline import Timeline
from xunpu.score import Direction
from xunpu.score.marks import LEVELS

_VELOCITIES = dict(
    zip(("pppp", *LEVELS, "ffff"), (24, 30, 40, 52, 62, 72, 85, 98, 108, 114), strict=True)
)
_UNMARKED = 68.0
_HAIRPIN = 14.0  # what a crescendo gains where no level follows it
_SOFTEST_SWELL, _LOUDEST_SWELL = 34, 100
_SFORZANDO = 16
_LOUD_THEN_SOFT = ("fp", "sfp")
_SWELL_IN_WORDS = re.compile(r"(?<!non )(?<!senza )\b(?:(cresc)|decresc|dim\b|dimin)")
_WAYS = {"crescendo": 1, "diminuendo": -1}
# In quarters:
_SUDDEN = 0.02  # in which a new level is reached
_GOAL_WITHIN = 1.0  # of a hairpin's end, a level is the one that it leads to

_Timed = tuple[float, Direction]


def marked_levels(timeline: Timeline) -> Array:
    """The velocity that the dynamic marks and hairpins give each tone."""
    onsets = np.array([float(tone.onset) for tone in timeline.tones])
    parts = np.array([tone.part for tone in timeline.tones])
    levels = np.zeros(len(onsets))
    marks = sorted(_marks(timeline), key=_order)
    for part in np.unique(parts):
        own, plays = [(time, mark) for time, mark in marks if mark.part == part], parts == part
        shaping = [(time, mark) for time, mark in own if mark.kind == "wedge" or _level_of(mark)]
        levels[plays] = np.interp(onsets[plays], *_contour(shaping, timeline.starts[-1]))
        # A mark that each staff has counts once.
        for time, stress in {(time, _stress_of(mark)) for time, mark in own if _stress_of(mark)}:
            levels[plays & (np.abs(onsets - time) < _SUDDEN / 2)] += stress
    return levels


def _marks(timeline: Timeline) -> Iterator[_Timed]:
    """Words such as "poco a poco cresc." come as hairpins."""
    for time, mark in timeline.directions("dynamic", "velocity", "wedge", "words"):
        if mark.kind != "words":
            yield time, mark
        elif found := _SWELL_IN_WORDS.search(mark.text.lower()):
            yield time, replace(mark, kind="wedge", text="crescendo" if found[1] else "diminuendo")


def _order(timed: _Timed) -> tuple[float, bool, bool]:
    """At one time a hairpin ends, then a level is set, and then a hairpin starts from it."""
    time, mark = timed
    return time, mark.text != "stop", mark.text in _WAYS


def _level_of(mark: Direction) -> int | None:
    """The velocity that holds from a mark on, if it sets one."""
    if mark.text in _VELOCITIES or mark.kind == "velocity":
        return mark.velocity or _VELOCITIES.get(mark.text)
    return _VELOCITIES["p"] if mark.text in _LOUD_THEN_SOFT else None


def _stress_of(mark: Direction) -> int:
    """What a mark adds to its own notes alone."""
    if mark.text in _LOUD_THEN_SOFT:
        return _VELOCITIES["f"] - _VELOCITIES["p"]
    return _SFORZANDO if mark.kind == "dynamic" and mark.text not in _VELOCITIES else 0


def _contour(marks: list[_Timed], end: float) -> tuple[list[float], list[float]]:
    """Times and velocities, between which the loudness moves evenly."""
    times, values, way = [0.0], [_UNMARKED], 0
    for index, (time, mark) in enumerate(marks):
        near = (_level_of(m) for at, m in marks[index : index + 2] if at - time <= _GOAL_WITHIN)
        reached = _swollen(values[-1], way, next(filter(None, near), None))
        times += [max(time - _SUDDEN, times[-1]), time]
        values += [reached, _level_of(mark) or reached]
        way = _WAYS.get(mark.text, 0)
    return [*times, max(end, times[-1])], [*values, _swollen(values[-1], way, None)]


def _swollen(level: float, way: int, goal: int | None) -> float:
    """Where a hairpin arrives: at the level that follows it, unless that comes as a surprise."""
    if goal and way * (goal - level) > 0:
        return goal
    softest, loudest = min(level, _SOFTEST_SWELL), max(level, _LOUDEST_SWELL)
    return min(max(level + way * _HAIRPIN, softest), loudest)
