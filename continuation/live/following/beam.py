"""A beam of guesses at the place and the tempo, each updated by every attack that is heard."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from math import exp, log
from operator import attrgetter
from typing import NamedTuple

from continuation.live.following.attacks import Attack
from continuation.live.following.moments import Moment

# Costs are negative log likelihoods.
_KEPT, _MARGIN = 24, 24.0  # guesses, and how much more than the best one of them may cost
_MISSED_NOTE, _MISSED_MOMENT, _MOST_SKIPPED = 1.3, 2.2, 3
_PAUSE, _RESTART = 1.5, 13.0  # after so many seconds a player may go on from any bar, at this cost
HESITATION, _RETRY = 0.7, 10.0  # and after so many, may try the last notes again
_RETRIED = 12  # moments
_LOST = 3.0  # what recent attacks have cost on average, when the place is sought anew
_IN_ORNAMENT = 1.0
_LATE, _LATE_SECONDS = 3.5, 0.2  # a key of the last chord that comes after this one has begun
_JITTER = 0.03  # seconds
_RUBATO, _UNKNOWN_PACE = 0.3, 1.2  # in the logarithm of the pace; the second fades as notes go by
_TOO_LATE, _TOO_EARLY = 2.5, 5.0  # the most that each costs
# How far the pace moves to that of the last step.
_SETTLING, _FASTEST_ADAPTING, _SLOWEST_ADAPTING, _ADAPTING_A_SECOND = 0.7, 0.35, 0.1, 0.25
_STRAIN_KEPT, _STRAIN_ADDED = 0.75, 0.25
_WORST_SPREAD, _WITH_GRACES, _IN_A_CHORD = 3.5, 0.6, 0.13  # a cost; and the seconds that cost 1


class Guess(NamedTuple):
    cost: float
    moment: int  # -1 before the first
    heard: frozenset[int]
    since: float  # when the moment began
    pace: float  # seconds a quarter
    steps: int  # moments passed since it knew nothing of the tempo
    before: "Guess | None" = None  # what it was an attack ago
    skipped: tuple[int, ...] | None = None  # moments, if the last attack opened this one


class Beam:
    def __init__(self, moments: Sequence[Moment], pace: float, first: int = 0) -> None:
        """The player is expected to begin with the moment at index `first`."""
        self._moments, self._first = moments, first
        self._openings = [
            i
            for i, moment in enumerate(moments)
            if not i or moment.measure != moments[i - 1].measure
        ]
        self._guesses = [Guess(0.0, -1, frozenset(), 0.0, pace, 0)]
        self._last, self._strain = -float("inf"), 0.0

    @property
    def best(self) -> Guess:
        return self._guesses[0]

    def hear(self, attack: Attack) -> Guess:
        best, is_lost, silence = self.best, self._strain > _LOST, attack.time - self._last
        ceiling = best.cost + attack.as_stray + _MARGIN
        options = [new for guess in self._guesses for new in self._readings(guess, attack, ceiling)]
        if silence >= _PAUSE or is_lost:
            options += self._restarts(attack, self._openings, _RESTART)
        if silence >= HESITATION:
            recent = range(max(best.moment - _RETRIED, 0), best.moment + 1)
            options += self._restarts(attack, recent, _RETRY)
        by_cost = attrgetter("cost")
        cheapest = {(new.moment, new.heard): new for new in sorted(options, key=by_cost)[::-1]}
        weighed = (self._weighed(guess, attack) for guess in cheapest.values())
        kept = nsmallest(_KEPT * (1 + 3 * is_lost), weighed, by_cost)
        self._strain = _STRAIN_KEPT * self._strain + _STRAIN_ADDED * (kept[0].cost - best.cost)
        self._guesses = [guess for guess in kept if guess.cost < kept[0].cost + _MARGIN]
        self._last = attack.time
        return self.best

    def _weighed(self, guess: Guess, attack: Attack) -> Guess:
        misfit = attack.sounding(self._moments[guess.moment]) if guess.moment >= 0 else 0
        return guess._replace(cost=guess.cost + misfit) if misfit else guess

    def _restarts(self, attack: Attack, indices: Iterable[int], price: float) -> Iterator[Guess]:
        best = self.best
        for index in indices:
            if (misfit := attack.opening(self._moments[index])) is not None and misfit < 1:
                cost = best.cost + misfit + price + 0.5 * log(1 + abs(index - best.moment))
                struck = attack.struck(self._moments[index])
                yield Guess(cost, index, struck, attack.time, best.pace, 2, best, ())

    def _readings(self, guess: Guess, attack: Attack, ceiling: float) -> Iterator[Guess]:
        """The attack as a stray, as part of this moment or the last, or as a later one's start."""
        cost, index, heard, since, pace, steps, *_ = guess
        yield Guess(cost + self._as_stray(guess, attack), index, heard, since, pace, steps, guess)
        if index < 0:
            yield from self._onward(guess, attack, [(self._first, 0.0)], cost, ceiling)
            return
        here = self._moments[index]
        if (misfit := attack.joining(here, heard)) is not None:
            spread = min(
                _WORST_SPREAD,
                (attack.time - since) / (_WITH_GRACES if here.graces else _IN_A_CHORD),
            )
            is_early = here.graces and heard <= here.graces  # its time has not yet begun
            began, struck = attack.time if is_early else since, heard | attack.struck(here)
            yield Guess(cost + misfit + spread, index, struck, began, pace, steps, guess)
        leaving = cost + _MISSED_NOTE * min(len(here.keys - heard), 3)
        yield from self._onward(guess, attack, here.ways, leaving, ceiling)

    def _as_stray(self, guess: Guess, attack: Attack) -> float:
        if guess.moment < 0:
            return attack.as_stray
        here, last = self._moments[guess.moment], self._moments[max(guess.moment - 1, 0)]
        if attack.adorns(here):
            return min(attack.as_stray, _IN_ORNAMENT)
        is_late = attack.time - guess.since < _LATE_SECONDS and attack.joining(last, here.keys) == 0
        return min(attack.as_stray, _LATE) if is_late else attack.as_stray

    def _onward(
        self,
        guess: Guess,
        attack: Attack,
        ways: Iterable[tuple[int, float]],
        cost: float,
        ceiling: float,
        skipped: tuple[int, ...] = (),
    ) -> Iterator[Guess]:
        """The attack as the start of each moment that `ways` lead to, and of those after them."""
        for index, distance in ways:
            moment = self._moments[index]
            if (misfit := attack.opening(moment)) is not None:
                timing, pace = _timing(guess, attack.time - guess.since, distance)
                total, struck = cost + misfit + timing, attack.struck(moment)
                yield Guess(
                    total, index, struck, attack.time, pace, guess.steps + 1, guess, skipped
                )
            passing = cost + _MISSED_MOMENT + _MISSED_NOTE * len(moment.keys) ** 0.5
            if len(skipped) < _MOST_SKIPPED and passing < ceiling:
                further = [(after, distance + more) for after, more in moment.ways]
                yield from self._onward(guess, attack, further, passing, ceiling, (*skipped, index))


def _timing(guess: Guess, waited: float, distance: float) -> tuple[float, float]:
    """The cost of taking so long, and the new pace. A pause is likelier than a rush."""
    if not distance or guess.moment < 0:
        return 0.0, guess.pace
    error = log((waited + _JITTER) / (distance * guess.pace + _JITTER))
    width = _RUBATO + _UNKNOWN_PACE / (1 + guess.steps) ** 2
    cost = min(0.5 * (error / width) ** 2, _TOO_LATE if error > 0 else _TOO_EARLY)
    gain = max(
        1 / (1 + guess.steps) ** _SETTLING,
        min(_FASTEST_ADAPTING, _SLOWEST_ADAPTING + _ADAPTING_A_SECOND * waited),
    )
    return cost, guess.pace * exp(gain * max(min(error, 2 * width), -2 * width))


def path_to(guess: Guess, count: int) -> list[Guess]:
    """What it was after each of the last `count` attacks, in order of time."""
    path: list[Guess] = []
    while guess.before and len(path) < count:
        path.append(guess)
        guess = guess.before
    return path[::-1]
