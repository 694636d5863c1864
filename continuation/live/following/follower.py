"""A beam of guesses at the place and the tempo, each updated by every attack that is heard."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from heapq import nsmallest
from math import exp, log
from typing import NamedTuple

from continuation.live.following.attacks import Attack, Key
from continuation.live.following.moments import Moment, moments_of
from xunpu import InputError, Score
from xunpu.score.marks import closing_tempo

_KEPT, _MARGIN = 24, 24.0
_MISSED_NOTE, _MISSED_MOMENT, _MOST_SKIPPED = 1.3, 2.2, 3
_PAUSE = 1.5  # seconds, after which a player may go on from any bar
_RESTART = 13.0
_LOST = 3.0  # what recent attacks have cost on average, when the place is sought anew
# These are shares of what it would cost to call every attack a stray.
_CLOSE_FIT = 0.2
_LEAST_LEAD = 0.03  # over chance
_LUCK = 0.75  # a lead that a single attack might have by luck


@dataclass(frozen=True)
class Position:
    time: float
    beat: float  # in units of the metre's denominator, from the first full bar
    measure: int  # from 1
    quarters: float  # from the start, as written
    tempo: float  # quarters a minute


class _Guess(NamedTuple):
    cost: float
    moment: int  # -1 before the first
    heard: frozenset[int]
    since: float  # when the moment began
    pace: float  # seconds a quarter
    steps: int  # moments passed since it knew nothing of the tempo


def follow(score: Score, attacks: Iterable[Key | Attack]) -> Iterator[Position]:
    """One position for each attack. Raises `InputError` at the end if they are other music."""
    moments = moments_of(score)
    if not moments:
        raise InputError("the score has no pitched notes to follow")
    pace, heard = 60 / closing_tempo(score.measures[:1]), []
    beam = _Beam(moments, pace)
    for attack in attacks:
        heard.append(attack)
        if (best := beam.hear(attack)).moment >= 0:
            here = moments[best.moment]
            yield Position(attack.time, here.beat, here.measure, here.quarters, 60 / best.pace)
    if beam.best.moment < 0:
        raise InputError("no notes of the score were heard in the performance")
    if not _is_of_score(heard, beam.best.cost, moments, pace):
        raise InputError("the performance does not seem to be of this score")


class _Beam:
    def __init__(self, moments: list[Moment], pace: float) -> None:
        self._moments = moments
        self._openings = [
            i
            for i, moment in enumerate(moments)
            if not i or moment.measure != moments[i - 1].measure
        ]
        self._guesses = [_Guess(0.0, -1, frozenset(), 0.0, pace, 0)]
        self._last, self._strain = -_PAUSE, 0.0

    @property
    def best(self) -> _Guess:
        return self._guesses[0]

    def hear(self, attack: Key | Attack) -> _Guess:
        moments, is_lost = self._moments, self._strain > _LOST
        options = [new for guess in self._guesses for new in _readings(guess, attack, moments)]
        if attack.time - self._last >= _PAUSE or is_lost:
            options += _restarts(self.best, attack, moments, self._openings)
        cheapest: dict[object, _Guess] = {}
        for new in sorted(options, key=lambda guess: -guess.cost):
            cheapest[new.moment, new.heard] = new
        kept = nsmallest(_KEPT * (1 + 3 * is_lost), cheapest.values(), lambda guess: guess.cost)
        self._strain = 0.75 * self._strain + 0.25 * (kept[0].cost - self.best.cost)
        self._guesses = [guess for guess in kept if guess.cost < kept[0].cost + _MARGIN]
        self._last = attack.time
        return self.best


def _is_of_score(
    heard: list[Key | Attack], cost: float, moments: list[Moment], pace: float
) -> bool:
    """Whether the fit is close, or at least clearly better than chance.

    What chance gives depends on the room, the instrument and how thick the score is. So it is
    measured, on the same notes in the same rhythms, with first one side backwards, then the other.
    """
    all_stray = sum(attack.as_stray for attack in heard)
    if cost < _CLOSE_FIT * all_stray:
        return True
    score_backwards = [
        replace(moment, keys=other.keys, graces=other.graces, ornaments=other.ornaments)
        for moment, other in zip(moments, moments[::-1], strict=True)
    ]
    heard_backwards = [
        replace(other, time=attack.time) for attack, other in zip(heard, heard[::-1], strict=True)
    ]
    chance = (_cost(score_backwards, heard, pace) + _cost(moments, heard_backwards, pace)) / 2
    return chance - cost > (_LEAST_LEAD + _LUCK / len(heard) ** 0.5) * all_stray


def _cost(moments: list[Moment], attacks: list[Key | Attack], pace: float) -> float:
    beam = _Beam(moments, pace)
    for attack in attacks:
        beam.hear(attack)
    return beam.best.cost


def _restarts(
    best: _Guess, attack: Key | Attack, moments: list[Moment], openings: list[int]
) -> Iterator[_Guess]:
    for index in openings:
        if (cost := attack.opening(moments[index])) is not None and cost < 1:
            far = 0.5 * log(1 + abs(index - best.moment))
            struck = attack.struck(moments[index])
            yield _Guess(
                best.cost + cost + _RESTART + far, index, struck, attack.time, best.pace, 2
            )


def _readings(guess: _Guess, attack: Key | Attack, moments: list[Moment]) -> Iterator[_Guess]:
    """The attack as a stray, as part of this moment or the last, or as a later one's start."""
    waited, ways, unheard = attack.time - guess.since, [(0, 0.0)], 0
    stray = attack.as_stray
    if guess.moment >= 0:
        here = moments[guess.moment]
        ways, unheard = here.ways, len(here.keys - guess.heard)
        if attack.adorns(here):
            stray = min(stray, 1.0)
        elif (
            guess.moment
            and waited < 0.2
            and attack.joining(moments[guess.moment - 1], here.keys) == 0
        ):
            stray = min(stray, 3.5)
        if (cost := attack.joining(here, guess.heard)) is not None:
            spread = min(3.5, waited / (0.6 if here.graces else 0.13))
            is_early = here.graces and guess.heard <= here.graces  # its time has not yet begun
            yield guess._replace(
                cost=guess.cost + cost + spread,
                heard=guess.heard | attack.struck(here),
                since=attack.time if is_early else guess.since,
            )
    yield guess._replace(cost=guess.cost + stray)
    base = guess.cost + _MISSED_NOTE * min(unheard, 3)
    reach = [(index, distance, base) for index, distance in ways]
    for _ in range(_MOST_SKIPPED + 1):
        for index, distance, cost in reach:
            if (misfit := attack.opening(moments[index])) is not None:
                timing, pace = _timing(guess, waited, distance)
                struck = attack.struck(moments[index])
                yield _Guess(
                    cost + misfit + timing, index, struck, attack.time, pace, guess.steps + 1
                )
        reach = [
            (
                after,
                distance + further,
                cost + _MISSED_MOMENT + _MISSED_NOTE * len(moments[i].keys) ** 0.5,
            )
            for i, distance, cost in reach
            for after, further in moments[i].ways
        ]


def _timing(guess: _Guess, waited: float, distance: float) -> tuple[float, float]:
    """The cost of taking so long, and the new pace. A pause is likelier than a rush."""
    if not distance:
        return 0.0, guess.pace
    error = log((waited + 0.03) / (distance * guess.pace + 0.03))
    width = 0.3 + 1.2 / (1 + guess.steps) ** 2
    cost = min(0.5 * (error / width) ** 2, 2.5 if error > 0 else 5.0)
    gain = max(1 / (1 + guess.steps) ** 0.7, min(0.35, 0.1 + 0.25 * waited))
    return cost, guess.pace * exp(gain * max(min(error, 2 * width), -2 * width))
