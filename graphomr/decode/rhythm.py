"""Searching a bar for the values, tuplets and voices that fill it and agree with its columns.

Events are taken from left to right. Each either starts with the one before it or where some
voice ends, and every way in which that strains the picture or the notation has a cost.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from math import inf
from typing import NamedTuple

from graphomr.decode.events import Event, Ratio
from graphomr.decode.parts import Place
from xunpu.score import Value

TICKS = 64 * 27 * 5 * 7 * 11 * 13  # to the quarter: whole for every tuplet up to 15
_BINARY = TICKS // 64

_KEPT, _MARGIN = 24, 9.0  # readings of the bar so far, and how much worse than the best

_NEW_VOICE, _LOST_VOICE, _SILENT_STAFF = 2.2, 0.9, 3.0
_CROSS_STAFF, _BROKEN_BEAM, _BROKEN_TUPLET, _OVERFULL = 2.6, 5.0, 5.0, 6.0

_Values = dict[Ratio | None, list[tuple[Value, int, float]]]  # each with its ticks and cost


class _Voice(NamedTuple):
    end: int
    number: int
    last: Event
    ratio: Ratio | None
    awaited: Event | None  # the next event under its open beam


class Timed(NamedTuple):
    """An event as read. A grace note has no onset of its own, and a blot no value."""

    event: Event
    value: Value | None
    onset: int | None = None
    voice: int = 0


class _State(NamedTuple):
    cost: float
    now: int
    column: float  # of the latest event
    voices: tuple[_Voice, ...]
    voices_used: int
    history: tuple[Timed, ...]


@dataclass(frozen=True)
class Reading:
    cost: float
    length: Fraction
    events: tuple[Timed, ...]
    short_staves: tuple[Place, ...]


def read_rhythm(events: list[Event], bar_length: Fraction | None = None) -> dict[Fraction, Reading]:
    """The best reading for each length that the bar might have; `bar_length` steers the search."""
    limit = int(bar_length * TICKS) if bar_length else 1 << 62
    states = [_State(0.0, 0, -99.0, (), 0, ())]
    for event in events:
        values = {
            ratio: [(*_in_tuplet(plain, ratio), cost) for plain, cost in event.values]
            for ratio in {
                None,
                *event.tuplets,
                *(v.ratio for state in states for v in state.voices),
            }
        }
        best: dict[object, _State] = {}
        bound = inf
        for state in states:
            for new in _extensions(state, event, values, limit, bound):
                bound = min(bound, new.cost + _MARGIN)
                key = (
                    new.now,
                    frozenset([(v.end, v.last.place, v.ratio, v.awaited) for v in new.voices]),
                )
                if key not in best or new.cost < best[key].cost:
                    best[key] = new
        states = sorted((s for s in best.values() if s.cost < bound), key=lambda s: s.cost)[:_KEPT]
    readings = sorted(map(_finished, states), key=lambda reading: -reading.cost)
    return {reading.length: reading for reading in readings}


def _finished(state: _State) -> Reading:
    length = max((voice.end for voice in state.voices), default=0)
    full = {voice.last.place for voice in state.voices if voice.end == length}
    short = {timed.event.place for timed in state.history if timed.onset is not None} - full
    cost = state.cost + _SILENT_STAFF * len(short)
    cost += sum(
        _LOST_VOICE * (v.end < length) + _BROKEN_TUPLET * bool(v.end % _BINARY)
        for v in state.voices
    )
    return Reading(cost, Fraction(length, TICKS), state.history, tuple(sorted(short)))


def _extensions(
    state: _State, event: Event, values: _Values, limit: int, bound: float
) -> Iterator[_State]:
    """Every way to read one more event that costs less than `bound`."""
    if event.absence_cost < 5:
        history = (*state.history, Timed(event, None))
        yield state._replace(cost=state.cost + max(event.absence_cost, 0), history=history)
    presence = max(-event.absence_cost, 0)
    if event.grace_cost < 5:
        history = (*state.history, Timed(event, event.values[0][0]))
        yield state._replace(cost=state.cost + presence + max(event.grace_cost, 0), history=history)
    base = state.cost + presence + min(max(-event.grace_cost, 0), 7)
    for onset, placing in _onsets(state, event, values[None][0][1]):
        if base + placing > bound:
            continue
        voices = [voice for voice in state.voices if voice.end >= onset]
        placing += _leaving_cost(state.voices, voices)
        before, joining = _voice_before(voices, event, onset)
        others = tuple(voice for voice in voices if voice is not before)
        number = before.number if before else state.voices_used
        awaited = _next_in_beam(event) or (before.awaited if before and event.is_rest else None)
        for ratio, tupling in _ratios(event, before):
            for value, ticks, valuing in values[ratio]:
                end = onset + ticks
                cost = base + placing + joining + tupling + valuing
                cost += (_OVERFULL if onset <= limit else 0.5) * (end > limit)
                if cost > bound:
                    continue
                voice = _Voice(end, number, event, ratio, awaited)
                history = (*state.history, Timed(event, value, onset, number))
                yield _State(
                    cost,
                    onset,
                    event.column,
                    (*others, voice),
                    max(number + 1, state.voices_used),
                    history,
                )


@cache
def _in_tuplet(plain: Value, ratio: Ratio | None) -> tuple[Value, int]:
    value = replace(plain, tuplet=ratio)
    return value, int(value.quarters * TICKS)


def _next_in_beam(event: Event) -> Event | None:
    following = event.beam[event.beam.index(event) + 1 :] if event.beam else []
    return following[0] if following else None


def _onsets(state: _State, event: Event, ticks: int) -> Iterator[tuple[int, float]]:
    if not state.voices:
        yield 0, 0.0
        return
    apart = event.column - state.column
    # Heads a second apart stand side by side, and old prints centre long notes and rests.
    is_loose = ticks >= (2 if event.is_rest else 4) * TICKS
    together = 1.3 * max(0.0, apart - 0.5) + 3.5 * max(0.0, apart - 1.5)
    if together < 9 or is_loose:
        yield state.now, min(together, 2.0) if is_loose else together
    crowded = min(6.0, 7 * max(0.0, 1.25 - apart))
    ends = sorted({voice.end for voice in state.voices if voice.end > state.now})
    for end in ends[:3]:
        yield end, crowded
    # A voice may enter, or change staff, in the middle of another's note.
    midway = state.now + ticks
    if ends and midway < ends[0]:
        yield midway, crowded + 1.5


def _leaving_cost(before: tuple[_Voice, ...], after: list[_Voice]) -> float:
    """Of the voices that ended earlier, and that nothing followed."""
    cost = 0.0
    for voice in before:
        if voice not in after:
            is_silent = all(other.last.place != voice.last.place for other in after)
            cost += _SILENT_STAFF - 1 if is_silent else _LOST_VOICE
            cost += _BROKEN_BEAM / 2 * bool(voice.awaited) + _BROKEN_TUPLET / 2 * bool(
                voice.end % _BINARY
            )
    return cost


def _voice_before(voices: list[_Voice], event: Event, onset: int) -> tuple[_Voice | None, float]:
    is_inside_beam = bool(event.beam) and event is not event.beam[0]
    crowd = sum(voice.last.place == event.place for voice in voices if voice.end > onset)
    doubled = any(
        v.end > onset and v.last.place == event.place and v.last.direction == event.direction
        for v in voices
    )
    fresh = (_NEW_VOICE if onset else 0.15 * crowd) + 0.8 * doubled + _BROKEN_BEAM * is_inside_beam
    options: list[tuple[_Voice | None, float]] = [(None, fresh)]
    for voice in voices:
        if voice.end != onset or voice.last.place[0] != event.place[0]:
            continue
        if voice.awaited is event:
            return voice, 0.0
        cost = _CROSS_STAFF * (voice.last.place != event.place) + _BROKEN_BEAM * is_inside_beam
        cost += (0.4 if event.is_rest else _BROKEN_BEAM) * bool(voice.awaited)
        cost += 0.05 * (voice.last.direction != event.direction)
        cost += 0.0005 * abs(voice.last.nodes[0].centre[1] - event.nodes[0].centre[1])
        options.append((voice, cost))
    return min(options, key=lambda option: option[1])


def _ratios(event: Event, before: _Voice | None) -> list[tuple[Ratio | None, float]]:
    ratio = before.ratio if before else None
    if before and ratio and before.end % _BINARY:
        return [(ratio, 0.0 if event.beam else 0.2)]
    if before and before.awaited is event:
        # Under one beam, a tuplet seldom starts or stops, unless the values change there.
        rarity = 1.0 if event.values[0][0].base == before.last.values[0][0].base else 0.3
        if ratio:
            return [(ratio, 0.0), (None, 1.2 * rarity)]
        return [(None, 0.0), ((3, 2), 0.8 * rarity + event.tuplets[3, 2])]
    habit = 0.4 if ratio else 1.0
    return [
        (None, 0.3 * event.has_numeral),
        *((r, habit * cost) for r, cost in event.tuplets.items()),
    ]
