"""Searching a bar for the values, tuplets and voices that fill it and agree with its columns.

Events are taken from left to right. Each either starts with the one before it or where some
voice ends, and every way in which that strains the picture or the notation has a cost.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, reduce
from math import inf
from typing import NamedTuple

from graphomr.decode.events import Ratio, SeenEvent
from graphomr.decode.tuplets import HABIT, TRIPLET
from xunpu.score import StaffId, Value

TICKS = 64 * 27 * 5 * 7 * 11 * 13  # to the quarter: whole for every tuplet up to 15
_BINARY = TICKS // 64

_KEPT, _MARGIN = 24, 9.0  # readings of the bar so far, and how much worse than the best
# A reading that has used up more of the bar than of its width will not fit, though it costs no more
# yet. It is dropped sooner, by so much for a whole bar, beyond a share that spacing may explain.
_RUNNING_AHEAD, _LEEWAY = 40.0, 0.03

_NEW_VOICE, _LOST_VOICE, _SILENT_STAFF = 2.2, 0.9, 3.0
_CROSS_STAFF, _BROKEN_BEAM, _BROKEN_TUPLET, _OVERFULL = 2.6, 5.0, 5.0, 6.0
# A long note that stands amid another staff's short ones, and not over the first of them. If its
# staff had earlier notes, most of that was paid when the staff seemed to fall silent.
_CENTRED, _CENTRED_LATER = 2.0, 0.5
_OFF_BEAT = 1.0  # for the start of a tuplet
_ASTRAY = 1.5  # a plain value that starts inside a tuplet
_UNTRIED = 5  # a symbol is not taken for a blot or a grace note at a higher cost
_SURELY_GRACE = 7  # the most that it costs to give a small note time
_STILL_OVERFULL = 0.5
# Starting together costs more for each staff space beyond the first distance, and the second.
_NEAR_COST, _IN_LINE, _FAR_COST, _SIDE_BY_SIDE = 1.3, 0.5, 3.5, 1.5
_NEVER_TOGETHER = 9
_LOOSELY_PLACED = 2.0
_MOST_CROWDED, _CROWDING, _USUAL_ROOM = 6.0, 7, 1.25  # for starting later, but too near
_MIDWAY = 1.5  # for a voice that enters amid another's note
_FURTHER_VOICE, _SAME_STEMS = 0.15, 0.8  # for a new voice, beside those that sound
_REST_IN_BEAM = 0.4
# Of two voices that fit, the one with the same stems and the nearer pitch goes on.
_OTHER_STEMS = 0.05
_A_PIXEL_AWAY = 0.0005
_GUESSED_TUPLET = 0.2
_LEAVING_EVEN, _LEAVING_UNEVEN = 1.2, 0.4  # an unmarked tuplet, under one beam

_Values = dict[Ratio | None, list[tuple[Value, int, float]]]  # each with its ticks and cost


class _Voice(NamedTuple):
    end: int
    number: int
    last: SeenEvent
    ratio: Ratio | None
    awaited: SeenEvent | None  # the next event under its open beam
    tuplet_end: int = 0  # where a numeral, or the voice that it joined, says that its tuplet ends

    @property
    def outlook(self) -> tuple[object, ...]:
        """All that matters for how it may go on."""
        return self.end, self.last.place, self.ratio, self.awaited, self.tuplet_end

    @property
    def is_in_tuplet(self) -> bool:
        return self.end < self.tuplet_end if self.tuplet_end else bool(self.end % _BINARY)


class _Tupling(NamedTuple):
    ratio: Ratio | None
    cost: float
    end: int = 0


class TimedEvent(NamedTuple):
    """An event as read. A grace note has no onset of its own, and a blot no value."""

    event: SeenEvent
    value: Value | None
    onset: int | None = None
    voice: int = 0
    is_unmarked: bool = False  # whether it is in a tuplet that has no numeral


class _State(NamedTuple):
    cost: float
    now: int
    columns: tuple[float, float]  # of the first and the latest event that start now
    voices: tuple[_Voice, ...]
    voices_used: int
    history: tuple[TimedEvent, ...]
    sound: int = 0  # a hash of its onsets and lengths, whichever voices they are in
    lead: float = _MARGIN  # over the nearest reading that sounded otherwise, and goes on alike


@dataclass(frozen=True)
class RhythmReading:
    cost: float
    length: Fraction
    events: tuple[TimedEvent, ...]
    short_staves: tuple[StaffId, ...]
    lead: float  # how much more the next reading of this length costs


def read_rhythm(
    events: list[SeenEvent], bar_length: Fraction | None = None
) -> dict[Fraction, RhythmReading]:
    """The best reading for each length that the bar might have; `bar_length` steers the search."""
    limit = int(bar_length * TICKS) if bar_length else 1 << 62
    states = [_State(0.0, 0, (-99.0, -99.0), (), 0, ())]
    width = events[-1].column - events[0].column + 1 if events else 1
    for event in events:
        values = {
            ratio: [(*_in_tuplet(plain, ratio), cost) for plain, cost in event.values]
            for ratio in {
                None,
                *(tuplet.ratio for tuplet in event.tuplets),
                *(v.ratio for state in states for v in state.voices),
            }
        }
        best: dict[object, _State] = {}
        bound = inf
        for state in states:
            for new in _extensions(state, event, values, limit, bound):
                bound = min(bound, new.cost + _MARGIN)
                key = new.now, frozenset([voice.outlook for voice in new.voices])
                best[key] = _better(best[key], new) if key in best else new
        share = (event.column - events[0].column) / width * limit
        states = sorted(
            (state for state in best.values() if state.cost < bound),
            key=lambda state: (
                state.cost + _RUNNING_AHEAD * max(0, (state.now - share) / limit - _LEEWAY)
            ),
        )[:_KEPT]
    by_length: dict[int, list[_State]] = defaultdict(list)
    for state in states:
        by_length[_length(state)].append(_finished(state))
    readings = (_as_reading(reduce(_better, alike)) for alike in by_length.values())
    return {reading.length: reading for reading in readings}


def _better(first: _State, second: _State) -> _State:
    winner, loser = (second, first) if second.cost < first.cost else (first, second)
    lead = loser.cost - winner.cost + loser.lead * (loser.sound == winner.sound)
    return winner._replace(lead=lead) if lead < winner.lead else winner


def _length(state: _State) -> int:
    return max((voice.end for voice in state.voices), default=0)


def _short_staves(state: _State) -> tuple[StaffId, ...]:
    length = _length(state)
    full = {voice.last.place for voice in state.voices if voice.end == length}
    sounding = {timed.event.place for timed in state.history if timed.onset is not None}
    return tuple(sorted(sounding - full))


def _finished(state: _State) -> _State:
    """With the cost of what it leaves unfinished."""
    length, cost = _length(state), state.cost + _SILENT_STAFF * len(_short_staves(state))
    cost += sum(
        _LOST_VOICE * (voice.end < length) + _BROKEN_TUPLET * voice.is_in_tuplet
        for voice in state.voices
        if voice.end >= state.now
    )
    return state._replace(cost=cost)


def _as_reading(state: _State) -> RhythmReading:
    length = Fraction(_length(state), TICKS)
    return RhythmReading(state.cost, length, state.history, _short_staves(state), state.lead)


def _extensions(
    state: _State, event: SeenEvent, values: _Values, limit: int, bound: float
) -> Iterator[_State]:
    """Every way to read one more event that costs less than `bound`."""
    if event.absence_cost < _UNTRIED:
        history = (*state.history, TimedEvent(event, None))
        yield state._replace(cost=state.cost + max(event.absence_cost, 0), history=history)
    presence = max(-event.absence_cost, 0)
    if event.grace_cost < _UNTRIED:
        history = (*state.history, TimedEvent(event, event.values[0][0]))
        cost = state.cost + presence + max(event.grace_cost, 0)
        yield state._replace(cost=cost, history=history, sound=hash((state.sound, event)))
    base = state.cost + presence + min(max(-event.grace_cost, 0), _SURELY_GRACE)
    for onset, placing in _onsets(state, event, values[None][0][1]):
        if base + placing > bound:
            continue
        voices = [voice for voice in state.voices if voice.end >= onset]
        placing += _leaving_cost([v for v in state.voices if v.end >= state.now], voices)
        before, joining = _voice_before(voices, event, onset)
        others = tuple(voice for voice in voices if voice is not before)
        # A staff's last voice stays, for a long note that stands late to go on from it.
        sounding = {event.place, *(voice.last.place for voice in voices)}
        others += tuple(voice for voice in state.voices if voice.last.place not in sounding)
        first_column = state.columns[0] if state.voices and onset <= state.now else event.column
        number = before.number if before else state.voices_used
        awaited = _next_in_beam(event) or (before.awaited if before and event.is_rest else None)
        for ratio, tupling, tuplet_end in _tuplings(event, onset, before, others):
            for value, ticks, valuing in values[ratio]:
                end = onset + ticks
                cost = base + placing + joining + tupling + valuing
                cost += (_OVERFULL if onset <= limit else _STILL_OVERFULL) * (end > limit)
                if cost > bound:
                    continue
                voice = _Voice(end, number, event, ratio, awaited, tuplet_end)
                is_unmarked = bool(ratio and not tuplet_end)
                history = (*state.history, TimedEvent(event, value, onset, number, is_unmarked))
                yield _State(
                    cost,
                    max(onset, state.now),
                    (first_column, event.column),
                    (*others, voice),
                    max(number + 1, state.voices_used),
                    history,
                    state.sound if event.is_rest else hash((state.sound, event, onset, ticks)),
                    state.lead,
                )


@cache
def _in_tuplet(plain: Value, ratio: Ratio | None) -> tuple[Value, int]:
    value = replace(plain, tuplet=ratio)
    return value, int(value.quarters * TICKS)


def _next_in_beam(event: SeenEvent) -> SeenEvent | None:
    following = event.beam[event.beam.index(event) + 1 :] if event.beam else []
    return following[0] if following else None


def _onsets(state: _State, event: SeenEvent, ticks: int) -> Iterator[tuple[int, float]]:
    if not state.voices:
        yield 0, 0.0
        return
    apart = event.column - state.columns[1]
    # Heads a second apart stand side by side, and old prints centre long notes and rests.
    is_loose = ticks >= (2 if event.is_rest else 4) * TICKS
    together = _NEAR_COST * max(0.0, apart - _IN_LINE) + _FAR_COST * max(0.0, apart - _SIDE_BY_SIDE)
    if together < _NEVER_TOGETHER or is_loose:
        yield state.now, min(together, _LOOSELY_PLACED) if is_loose else together
    reached = max((v.end for v in state.voices if v.last.place == event.place), default=0)
    if reached < state.now < reached + ticks:
        yield reached, _CENTRED_LATER if reached else _CENTRED
    # After a note that stands late, the next is as close as it seems only on the same staff.
    is_beside = state.history[-1].event.place == event.place
    room = apart if is_beside else event.column - sum(state.columns) / 2
    crowded = min(_MOST_CROWDED, _CROWDING * max(0.0, _USUAL_ROOM - room))
    ends = sorted({voice.end for voice in state.voices if voice.end > state.now})
    for end in ends[:3]:
        yield end, crowded
    # A voice may enter, or change staff, in the middle of another's note.
    midway = state.now + ticks
    if ends and midway < ends[0]:
        yield midway, crowded + _MIDWAY


def _leaving_cost(before: list[_Voice], after: list[_Voice]) -> float:
    """Of the voices that ended earlier, and that nothing followed."""
    cost = 0.0
    for voice in before:
        if voice not in after:
            is_silent = all(other.last.place != voice.last.place for other in after)
            cost += _SILENT_STAFF - 1 if is_silent else _LOST_VOICE
            cost += (_BROKEN_BEAM * bool(voice.awaited) + _BROKEN_TUPLET * voice.is_in_tuplet) / 2
    return cost


def _voice_before(
    voices: list[_Voice], event: SeenEvent, onset: int
) -> tuple[_Voice | None, float]:
    is_inside_beam = bool(event.beam) and event is not event.beam[0]
    crowd = sum(voice.last.place == event.place for voice in voices if voice.end > onset)
    doubled = any(
        v.end > onset and v.last.place == event.place and v.last.direction == event.direction
        for v in voices
    )
    fresh = (
        (_NEW_VOICE if onset else _FURTHER_VOICE * crowd)
        + _SAME_STEMS * doubled
        + _BROKEN_BEAM * is_inside_beam
    )
    options: list[tuple[_Voice | None, float]] = [(None, fresh)]
    for voice in voices:
        if voice.end != onset or voice.last.place[0] != event.place[0]:
            continue
        if voice.awaited is event:
            return voice, 0.0
        cost = _CROSS_STAFF * (voice.last.place != event.place) + _BROKEN_BEAM * is_inside_beam
        cost += (_REST_IN_BEAM if event.is_rest else _BROKEN_BEAM) * bool(voice.awaited)
        cost += _OTHER_STEMS * (voice.last.direction != event.direction)
        cost += _A_PIXEL_AWAY * abs(voice.last.nodes[0].centre[1] - event.nodes[0].centre[1])
        options.append((voice, cost))
    return min(options, key=lambda option: option[1])


def _tuplings(
    event: SeenEvent, onset: int, before: _Voice | None, others: tuple[_Voice, ...]
) -> Iterator[_Tupling]:
    """The tuplets, or none, that an event may be in."""
    if before and before.ratio and before.is_in_tuplet:
        is_guess = not event.beam and not before.tuplet_end
        yield _Tupling(before.ratio, _GUESSED_TUPLET * is_guess, before.tuplet_end)
        return
    if onset % _BINARY:  # it takes up another voice's tuplet, and may leave it anywhere
        ratios = {
            voice.ratio
            for voice in (*others, before)
            if voice and voice.ratio and voice.end >= onset
        }
        yield from (_Tupling(ratio, 0.0, 0 if event.beam else onset) for ratio in ratios)
    was_triplet = before is not None and before.ratio in (TRIPLET, (6, 4))
    if before and before.ratio and before.awaited is event and not before.tuplet_end:
        # Under one beam, an unmarked tuplet seldom stops, unless the values change there.
        is_even = event.values[0][0].base == before.last.values[0][0].base
        yield _Tupling(before.ratio, 0.0)
        yield _Tupling(None, _LEAVING_EVEN if is_even else _LEAVING_UNEVEN)
    else:
        yield _Tupling(None, _ASTRAY * bool(onset % _BINARY))
    for ratio, cost, quarters in event.tuplets:
        if quarters:
            ticks = int(quarters * TICKS)
            is_off_beat = ratio[1] % 3 and onset % min(ticks, TICKS // 2)
            yield _Tupling(ratio, cost + _OFF_BEAT * bool(is_off_beat), onset + ticks)
        else:
            is_off_beat = onset % (2 * _in_tuplet(Value(event.values[0][0].base), None)[1])
            yield _Tupling(
                ratio, cost * HABIT if was_triplet else cost + _OFF_BEAT * bool(is_off_beat)
            )
