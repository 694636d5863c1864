"""One passage being written to its plan, and what it may do next.

The masks keep out what is impossible or plainly faulty. Taste is the model's.
"""

from collections.abc import Sequence
from copy import copy
from functools import cache

import numpy as np

from continuation.decoding.voicing import Voicing, only
from continuation.encoding.cursor import Cursor
from continuation.encoding.echoes import FINISHES, finish_of, finish_parts, finishes_of
from continuation.encoding.events import HAND_OF_LINE, HANDS, LONGEST_EVENT, REST, Event, Events
from continuation.encoding.passage import EncodedBar
from continuation.task import FORBIDDEN, NewBar, Task
from xunpu.inference import Array

_TICKS = np.arange(LONGEST_EVENT + 1)


class Draft:
    def __init__(self, task: Task, bars: Sequence[EncodedBar], cursor: Cursor) -> None:
        """`bars` are all of the task's, with the new ones planned."""
        self.task, self.bars, self.cursor = task, bars, cursor
        self.strain = 0.0  # how hard the masks had to press on its free choices, in nats
        self.choices = 0

    def fork(self) -> "Draft":
        other = copy(self)
        other.cursor = self.cursor if self.is_finished else self.cursor.fork(self.bars)
        return other

    @property
    def is_finished(self) -> bool:
        return self.cursor.index >= len(self.task.before) + len(self.task.bars)

    @property
    def written(self) -> list[list[Event]]:
        """The new bars' events."""
        first = len(self.task.before)
        return [self.cursor.written[first + index] for index in range(len(self.task.bars))]

    @property
    def _new(self) -> NewBar:
        return self.task.bars[self.cursor.index - len(self.task.before)]

    @property
    def is_restating(self) -> bool:
        return self._new.is_restatement

    def _here(self, events: Events) -> list[int]:
        """The indices of those at this place, less as many as the chord has notes so far."""
        place = self.cursor.position, self.cursor.line
        return [i for i, event in enumerate(events) if event[:2] == place][len(self.cursor.chord) :]

    def given(self) -> tuple[int, int, int] | None:
        """The next event's three choices, if they are settled."""
        new = self._new
        if not new.given >> self.cursor.line & 1:
            return None
        index = self._here(new.events)[0]
        return new.events[index].pitch, new.events[index].ticks, finishes_of(new.events)[index]

    def look(self) -> None:
        """Work out what the next event's masks have in common."""
        cursor, new = self.cursor, self._new
        self._pattern = [new.pattern[index] for index in self._here(new.pattern)]
        tied = (new.tied_in or {}).get(cursor.line, ()) if cursor.position == new.span.first else ()
        self._tied = tied[len(cursor.chord) :]
        self._voicing = Voicing(self.task.limits, new, cursor)

    def pitch_bias(self) -> Array:
        if self._tied:
            return only([self._tied[0]])
        if self._pattern and not self._pattern[0].pitch:
            return only([REST])
        if self._pattern and self._pattern[0].is_tied and (held := self._just_ended(own=True)):
            pitch = held[min(len(self.cursor.chord), len(held) - 1)]
            if self._voicing.may_hold(pitch):
                return only([pitch])
        return self._voicing.bias(self._pattern)

    def tick_bias(self, pitch: int) -> Array:
        cursor, new, limits = self.cursor, self._new, self.task.limits
        if cursor.chord:
            return _only_ticks(cursor.written[cursor.index][-1].ticks)
        if self._pattern:
            return _only_ticks(self._pattern[0].ticks)
        position, last = cursor.position, new.span.last
        bias = _on_the_grid(position, last, limits.grid, limits.triplet_grid)
        if new.last_notes and position <= new.last_attack:
            allowed = new.last_notes.get(cursor.line)
            may_stop = allowed is None or (pitch or cursor.outer[cursor.line]) % 12 in allowed
            ends = position + _TICKS
            if position < new.last_attack and not may_stop:
                return bias + FORBIDDEN * (ends > new.last_attack)
            if position == new.last_attack and (
                position == new.span.first or not limits.is_keyboard
            ):
                return _only_ticks(min(last - position, LONGEST_EVENT))
            # The last note is no passing one.
            is_short = (ends > new.last_attack) & (ends < min(position + cursor.outlook.beat, last))
            return bias + FORBIDDEN / 2 * is_short * (pitch != REST)
        if new.last_notes:
            return _only_ticks(min(last - position, LONGEST_EVENT))
        return bias + self._voicing.against_dwelling(pitch, _TICKS)

    def finish_bias(self, pitch: int) -> Array:
        cursor = self.cursor
        if not pitch:
            return _finishes(frozenset([0]), (False,), (False,))
        ties: tuple[bool, ...] = (False, True) if pitch in self._just_ended() else (False,)
        more: tuple[bool, ...] = (False, True) if self._voicing.has_room_after(pitch) else (False,)
        if self._pattern:
            ties = (self._pattern[0].is_tied and True in ties,)
            more = (len(self._pattern) > 1 and True in more,)
        if self._tied:
            ties, more = (True,), (len(self._tied) > 1,)
        touches = frozenset([0]) if cursor.chord else self.task.limits.touches
        return _finishes(touches, ties, more)

    def _just_ended(self, own: bool = False) -> tuple[int, ...]:
        """The pitches that the next event may be tied from."""
        cursor, new = self.cursor, self._new
        if cursor.position > new.span.first:
            return cursor.chords[cursor.line]
        if new.tied_in is not None:
            return ()
        shares_hand = self.task.limits.is_keyboard and not own
        lines = HANDS[HAND_OF_LINE[cursor.line]] if shares_hand else (cursor.line,)
        return tuple(
            pitch for line in lines if not new.given >> line & 1 for pitch in cursor.held[line]
        )


def _only_ticks(ticks: int) -> Array:
    return np.where(ticks == _TICKS, 0.0, FORBIDDEN)


@cache
def _on_the_grid(position: int, last: int, grid: int, triplet_grid: int) -> Array:
    """A note starts and ends on one grid, and a triplet stays within its group."""
    ends = position + _TICKS
    is_plain, is_triplet = position % grid == 0, position % triplet_grid == 0
    allowed = (ends % grid == 0) & (is_plain or not is_triplet)
    allowed |= (ends % triplet_grid == 0) & is_triplet
    return np.where((allowed | (ends == last)) & (ends <= last) & (_TICKS > 0), 0.0, FORBIDDEN)


@cache
def _finishes(touches: frozenset[int], ties: tuple[bool, ...], more: tuple[bool, ...]) -> Array:
    bias = np.full(FINISHES, FORBIDDEN)
    for finish in range(finish_of(0, False, False), FINISHES):
        touch, is_tied, has_more = finish_parts(finish)
        if touch in touches and is_tied in ties and has_more in more:
            bias[finish] = 0
    return bias
