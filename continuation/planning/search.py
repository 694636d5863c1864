"""Searching for plans that do what a task asks.

Plans are drawn side by side in small groups. Where the task forces a choice, a plan gains or
loses weight by how readily the planner would have made it, and the heavier plans of a group take
the place of the lighter. So what survives arrives at its cadence, or at the bar after a gap,
because it was going there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from continuation.encoding.events import HANDS, SOLO, SOPRANO, bits
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import FIELDS, decode, encode
from continuation.encoding.plan_rows import PlanRows, default, given_classes, settings_of
from continuation.models import Memory, draw, planner, resampled
from continuation.planning.rules import Rules, SoFar
from continuation.task import FORBIDDEN, NewBar, Task
from xunpu.inference import Array, log_softmax

_FLOOR = 0.004  # of the likeliest value's chance
_MOST_SURPRISE = 9.0  # nats: one forced choice costs a plan no more, since a label may be wrong
_RIGHT_HAND = bits((SOLO, *HANDS[1]))
_LEFT_HAND = bits(HANDS[2])


@dataclass(frozen=True)
class Planned:
    bars: list[EncodedBar]  # the new ones, with only their given events
    fit: float  # the log of the chance that the planner would have done as it was asked


def search(task: Task, count: int, group: int, random: np.random.Generator) -> list[Planned]:
    """`count` plans, each the survivor of a group of `group`."""
    plans = _Search(task, count, group, random)
    for index in range(len(task.bars)):
        plans.choose(index)
        plans.weed()
    for index in range(len(task.after)):
        plans.follow(len(task.bars) + index)
    return plans.survivors()


class _Search:
    def __init__(self, task: Task, count: int, group: int, random: np.random.Generator) -> None:
        self._task, self._group, self._random = task, group, random
        self._model, self._first = planner(), len(task.before)
        self._settings = _settings(task)
        known = np.zeros((1 + len(self._settings), len(FIELDS)), int)
        for index, bar in (
            *enumerate(task.before, 1),
            *enumerate(task.after, len(known) - len(task.after)),
        ):
            known[index] = encode(bar.plan, task.home)
        heard = PlanRows(known, 1 + np.arange(self._first), self._settings[: self._first]).rows()
        self._codes = np.tile(known, (count * group, 1, 1))
        self._memory = Memory(self._model, heard, count * group)
        self._weights, self._fits = np.zeros(count * group), np.zeros(count * group)
        self._so_far = SoFar.nothing(count * group)

    def _open(self, index: int) -> tuple[PlanRows, Array]:
        plans, length, _ = self._codes.shape
        rows = length * np.arange(plans) + 1 + self._first + index
        settings = np.tile(self._settings[self._first + index], (plans, 1))
        bars = PlanRows(self._codes.reshape(-1, len(FIELDS)), rows, settings)
        return bars, self._memory.advance(bars.rows()[:, None])[:, 0]

    def choose(self, index: int) -> None:
        (bars, states), rules = self._open(index), Rules(self._task, index)
        temperature = self._task.freedom.plan_temperature
        for field, kind in enumerate(FIELDS):
            codes, applies = self._codes[:, 1 + self._first + index, field], bars.applies(field)
            codes[:] = default(field)
            if applies.any():
                logits = self._model.logits(kind, states, bars.hints(field))
                chances = log_softmax(logits + rules.leaning(field, bars, self._so_far))
                bias = rules.bias(field, bars, self._so_far)
                drawn, kept = draw(chances, bias, temperature, _FLOOR, self._random)
                codes[applies] = drawn[applies]
                self._weigh(np.where(kept < FORBIDDEN / 2, -_MOST_SURPRISE, kept) * applies)
                self._so_far.note(field, bars, index, self._task.bars[index].span)

    def follow(self, index: int) -> None:
        """Weigh the plans by how well a bar that stands after them follows."""
        bars, states = self._open(index)
        for field, kind in enumerate(FIELDS):
            if kind != "lines":
                chances = self._model.log_chances(kind, states, bars.hints(field))
                self._weigh(chances[np.arange(len(states)), bars.own(field)] * bars.applies(field))

    def _weigh(self, log_chances: Array) -> None:
        self._weights += np.maximum(log_chances, -_MOST_SURPRISE)
        self._fits += np.maximum(log_chances, -_MOST_SURPRISE)

    def weed(self) -> None:
        kept = np.arange(len(self._weights))
        for first in range(0, len(kept), self._group):
            own = slice(first, first + self._group)
            if (survivors := resampled(self._weights[own], self._random)) is not None:
                kept[own], self._weights[own] = first + survivors, 0
        if (kept != np.arange(len(kept))).any():
            self._memory.keep(kept)
            self._codes, self._so_far = self._codes[kept], self._so_far.of(kept)
            self._fits = self._fits[kept]

    def survivors(self) -> list[Planned]:
        noise = self._task.freedom.plan_temperature * self._random.gumbel(size=len(self._weights))
        best = (self._weights + noise).reshape(-1, self._group).argmax(1)
        return [
            Planned(self._bars(self._codes[plan, 1 + self._first :]), float(self._fits[plan]))
            for plan in best + self._group * np.arange(len(best))
        ]

    def _bars(self, codes: Array) -> list[EncodedBar]:
        return [
            EncodedBar(bar.span, decode(own, self._task.home), bar.aim, bar.events, bar.given)
            for bar, own in zip(self._task.bars, codes.tolist(), strict=False)
        ]


def _settings(task: Task) -> Array:
    bars: Sequence[EncodedBar | NewBar] = [
        *task.before,
        *task.bars,
        *(replace(b, given=0) for b in task.after),
    ]
    spans = [bar.span for bar in bars]
    given = [(index, event) for index, bar in enumerate(bars) if bar.given for event in bar.events]
    events = np.array([event for _, event in given], int).reshape(-1, 6)
    classes = given_classes(spans, np.array([index for index, _ in given], int), events, task.home)
    kinds = np.array([_nearest_trained(bar.given) for bar in bars])
    return settings_of(
        spans, np.array([bar.aim for bar in bars]), task.style, task.home, kinds, classes
    )


def _nearest_trained(given: int) -> int:
    """The planner has learned with a melody, a right hand or a left hand given."""
    if given in (0, 1 << SOLO, 1 << SOPRANO):
        return given
    return _RIGHT_HAND if given & (1 << SOLO | 1 << SOPRANO) else _LEFT_HAND
