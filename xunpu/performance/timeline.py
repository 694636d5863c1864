"""A score laid out in playing order, with what is in force at each moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import accumulate
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from xunpu.inference import Array
from xunpu.score import Direction, Measure, Score, Tone, tones_of
from xunpu.score.marks import tempo_changes
from xunpu.score.model import DEFAULT_TEMPO
from xunpu.score.repeats import playing_order
from xunpu.score.tempo import tempo_after_pickup

_State = TypeVar("_State")


@dataclass(frozen=True)
class Timeline:
    """Times are quarters from the start of the performance."""

    measures: list[Measure]
    starts: list[float]  # and last, the end
    downbeats: list[float]  # before its start, for an upbeat
    tones: list[Tone]
    tempos: list[tuple[float, float]]
    order: list[int] = field(default_factory=list)  # each measure's index in the score

    def in_force(
        self, changes: Sequence[Mapping[Fraction, _State]], initial: _State
    ) -> list[tuple[float, _State]]:
        """When a state changes, given its changes by onset in each of the score's measures.

        A jump lands in the state that is written there, not the one it left.
        """
        opening = list(
            accumulate(changes, lambda old, new: new[max(new)] if new else old, initial=initial)
        )
        states: list[tuple[float, _State]] = []
        for index, start in zip(self.order, self.starts, strict=False):
            own = {Fraction(0): opening[index], **changes[index]}
            for onset in sorted(own):
                if not states or states[-1][1] != own[onset]:
                    states.append((start + float(onset), own[onset]))
        return states

    def seconds(self, quarters: ArrayLike) -> Array:
        return seconds_at(self.tempos, quarters)

    def directions(self, *kinds: str) -> list[tuple[float, Direction]]:
        found = [
            (start + float(direction.onset), direction)
            for start, measure in zip(self.starts, self.measures, strict=False)
            for direction in measure.directions
            if direction.kind in kinds
        ]
        return sorted(found, key=lambda item: item[0])


def seconds_at(tempos: Sequence[tuple[float, float]], quarters: ArrayLike) -> Array:
    """`tempos` are times in quarters, the first 0, each with its quarters a minute."""
    times, rates = np.array(tempos).T
    elapsed = np.concatenate([[0], np.cumsum(np.diff(times) * 60 / rates[:-1])])
    index = np.maximum(np.searchsorted(times, np.asarray(quarters), "right") - 1, 0)
    return elapsed[index] + (quarters - times[index]) * 60 / rates[index]


def timeline_of(score: Score) -> Timeline:
    order = playing_order(score.measures)
    measures = [score.measures[index] for index in order]
    starts = [
        float(start) for start in accumulate((m.length for m in measures), initial=Fraction(0))
    ]
    downbeats = [
        start - float(score.lead_in(index)) for index, start in zip(order, starts, strict=False)
    ]
    tones = [tone for tone in tones_of(measures) if not (tone.note and tone.note.is_cue)]
    timeline = Timeline(measures, starts, downbeats, tones, [], order)
    changes = [dict(tempo_changes(measure)) for measure in score.measures]
    opening = tempo_after_pickup(score) or DEFAULT_TEMPO
    return replace(timeline, tempos=timeline.in_force(changes, opening))
