"""The metre of each bar: the printed one if the bars bear it out, or else the one they fill."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise

from graphomr.decode.layout import PageBar
from graphomr.decode.rhythm import TICKS, RhythmReading
from graphomr.graph import Node
from xunpu.score import Metre

Readings = dict[Fraction, RhythmReading]

_USUAL = list(map(Metre.parse, "4/4 3/4 2/4 3/8 6/4 9/8 5/4 5/8 7/8 4/2 2/8 9/16".split()))
_SIDE_BY_SIDE = 0.8  # staff spaces
_MISFIT = 5.0  # the most that one bar can count against a metre
_TRUST_IN_PRINT, _TRUST_IN_HABIT = 9.0, 3.0
_FAINTEST = 0.25
_VOTES_A_STAFF, _FURTHER_VOTES = 22, 10
_MOST_BEATS = 24
_LIKELY_TENS = 0.3
_RARITY = 0.3  # for each place down the list of usual metres
_COMPOUND = 0.6  # times the groups that start on the second and third quarter


def printed_metre(bar: PageBar) -> Metre | None:
    votes: Counter[Metre] = Counter()
    for place in bar.symbols:
        signs = [s for s in bar.of_type(place, "metre", _FAINTEST) if s.column < bar.first_event()]
        if metre := _spelled_metre(signs):
            votes[metre] += round(100 * max(sign.strength for sign in signs))
    best = votes.most_common(1)
    needed = _VOTES_A_STAFF * len(bar.symbols) + _FURTHER_VOTES
    return best[0][0] if best and best[0][1] > needed else None


def _spelled_metre(signs: list[Node]) -> Metre | None:
    if not signs:
        return None
    kind = max(signs, key=lambda sign: sign.strength).best()
    if kind in ("common", "cut"):
        return Metre(4, 4, kind) if kind == "common" else Metre(2, 2, kind)
    digits = [sign for sign in signs if sign.best().isdigit()]
    upper = _number([sign for sign in digits if int(sign.best("step")) > 4])
    lower = _number([sign for sign in digits if int(sign.best("step")) < 4])
    count = int("".join(sign.best() for sign in upper) or 0)
    if not lower or not 0 < count <= _MOST_BEATS:
        return None
    unit = 16 if len(lower) > 1 else max((2, 4, 8), key=lambda n: lower[0].chance("kind", n))
    return Metre(count, unit)


def _number(digits: list[Node]) -> list[Node]:
    """Two that stand side by side and start with a 1 or a 2, or else the clearest one."""
    for tens, units in pairwise(digits):
        if units.column - tens.column > _SIDE_BY_SIDE and tens.chance("kind", 1, 2) > _LIKELY_TENS:
            return [tens, units]
    return sorted(digits, key=lambda digit: digit.strength)[-1:]


def choose_metres(
    bars: list[PageBar], readings: list[Readings], given: Metre | None
) -> list[tuple[Metre, bool]]:
    """For each bar its metre, and whether that was read or given, rather than inferred."""
    printed = [printed_metre(bar) for bar in bars]
    starts = [0, *(index for index, metre in enumerate(printed) if metre and index)]
    chosen: list[tuple[Metre, bool]] = []
    for first, last in pairwise([*starts, len(bars)]):
        inner = [r for r in readings[first + (last - first > 1) : last] if any(r)]
        trust = {metre: -_RARITY * rank for rank, metre in enumerate(_USUAL)}
        if chosen:
            trust[chosen[-1][0]] = _TRUST_IN_HABIT
        if sign := printed[first]:
            trust[sign] = _TRUST_IN_PRINT + 0.5 * len(inner)
        metre = min(trust, key=lambda metre: _misfit(inner, metre.quarters) - trust[metre])
        if given and not chosen:
            choice = given, True
        elif metre == sign:
            choice = metre, True
        else:
            choice = (
                chosen[-1] if chosen and metre == chosen[-1][0] else (_grouped(metre, inner), False)
            )
        chosen += [choice] * (last - first)
    return chosen


def _misfit(bars: list[Readings], length: Fraction) -> float:
    return sum(
        min(_MISFIT, bar[length].cost - min(r.cost for r in bar.values()))
        if length in bar
        else _MISFIT
        for bar in bars
    )


def _grouped(metre: Metre, bars: list[Readings]) -> Metre:
    """3/4 and 6/8 are equally long, as are 6/4 and 12/8; where beams and long notes start tells."""
    compound = {Metre(3, 4): Metre(6, 8), Metre(6, 4): Metre(12, 8)}.get(metre)
    starts = Counter(
        Fraction(timed.onset, TICKS) % 3
        for bar in bars
        if metre.quarters in bar
        for timed in bar[metre.quarters].events
        if timed.onset and timed.value
        if timed.event in timed.event.beam[:1] or timed.value.base >= 1
    )
    is_compound = starts[Fraction(3, 2)] > _COMPOUND * (starts[Fraction(1)] + starts[Fraction(2)])
    return compound if compound and is_compound else metre
