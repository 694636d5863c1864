"""Whether a performance is of this score at all."""

from collections.abc import Sequence
from dataclasses import replace

from continuation.live.following.attacks import Attack, KeyPress, Onset
from continuation.live.following.beam import Beam
from continuation.live.following.moments import Moment

# These are shares of what it would cost to call every attack a stray.
_CLOSE_FIT = {KeyPress: 0.2, Onset: 0.0}
_LEAST_LEAD = {KeyPress: 0.03, Onset: 0.15}  # over chance
_LUCK = 0.75  # a lead that a single attack might have by luck


def is_of_score(
    heard: Sequence[Attack], cost: float, moments: Sequence[Moment], pace: float
) -> bool:
    """Whether the fit, which has this `cost`, is close, or at least clearly better than chance.

    What chance gives depends on the room, the instrument and how thick the score is. So it is
    measured, on the same notes in the same rhythms, with first one side backwards, then the other.
    """
    kind, all_stray = type(heard[0]), sum(attack.as_stray for attack in heard)
    if cost < _CLOSE_FIT[kind] * all_stray:
        return True
    score_backwards = [
        replace(other, ways=moment.ways, measure=moment.measure)
        for moment, other in zip(moments, moments[::-1], strict=True)
    ]
    heard_backwards = [
        replace(other, time=attack.time) for attack, other in zip(heard, heard[::-1], strict=True)
    ]
    chance = (_cost(score_backwards, heard, pace) + _cost(moments, heard_backwards, pace)) / 2
    return chance - cost > (_LEAST_LEAD[kind] + _LUCK / len(heard) ** 0.5) * all_stray


def _cost(moments: Sequence[Moment], attacks: Sequence[Attack], pace: float) -> float:
    beam = Beam(moments, pace)
    for attack in attacks:
        beam.hear(attack)
    return beam.best.cost
