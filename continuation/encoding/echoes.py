"""What happened at a like place before: in the source bar, in the last bar, or after the same
few notes. A small model learns slowly to look for these, so each step is shown them."""

from typing import NamedTuple

from continuation.encoding.events import LINES, TOUCHES, Event, Events
from continuation.encoding.scales import pitch_at, steps_in
from xunpu.score import Key

FINISHES = 1 + 4 * len(TOUCHES)
_CONTEXTS = (1, 3, 6)  # events

Place = tuple[int, int, int]  # a position, a line, and how many notes of its chord lie before


class Echo(NamedTuple):
    pitch: int
    ticks: int
    finish: int
    anchor: int  # the pitch before it in its chord or line; 0 if there is none
    key: Key

    def from_anchor(self, anchor: int, key: Key) -> int:
        """The pitch that makes the same interval, within the key; 0 if there is none."""
        if not (self.pitch and self.anchor and anchor):
            return 0
        if (anchor - self.anchor) % 12 == 0:
            return self.pitch + anchor - self.anchor
        then = steps_in(self.key)
        return pitch_at(steps_in(key)[anchor] + then[self.pitch] - then[self.anchor], key)


def finish_of(touch: int, is_tied: bool, has_more: bool) -> int:
    """An event's last choice: its touch, its tie, and whether its chord has another note."""
    return 1 + touch + len(TOUCHES) * (is_tied + 2 * has_more)


def finish_parts(finish: int) -> tuple[int, bool, bool]:
    flags, touch = divmod(finish - 1, len(TOUCHES))
    return touch, bool(flags & 1), bool(flags & 2)


def finishes_of(events: Events) -> list[int]:
    following: list[Event | None] = [*events[1:], None]
    return [
        finish_of(event.touch, event.is_tied, after is not None and after[:2] == event[:2])
        for event, after in zip(events, following, strict=False)
    ]


def echoes_in(events: Events, key: Key) -> dict[Place, Echo]:
    echoes, outer, depth, inner = {}, [0] * len(LINES), 0, 0
    for event, finish in zip(events, finishes_of(events), strict=True):
        position, line, pitch, ticks, _, _ = event
        anchor = inner if depth else outer[line]
        echoes[position, line, depth] = Echo(pitch, ticks, finish, anchor, key)
        if pitch and not depth:
            outer[line] = pitch
        depth, inner = depth + 1 if finish > 2 * len(TOUCHES) else 0, pitch
    return echoes


class Recurrence:
    """What followed the last time that a line had just made the same moves, at any pitch."""

    def __init__(self) -> None:
        self._moves: list[tuple[int, ...]] = [()] * len(LINES)
        self._followers: dict[tuple[int, ...], Echo] = {}

    def fork(self) -> "Recurrence":
        other = Recurrence()
        other._moves, other._followers = self._moves[:], self._followers.copy()
        return other

    def expected(self, line: int) -> tuple[Echo | None, int]:
        """With the rank of the context that it followed, from 1."""
        moves = self._moves[line]
        for rank in range(len(_CONTEXTS), 0, -1):
            if echo := self._followers.get(moves[-_CONTEXTS[rank - 1] :]):
                return echo, rank
        return None, 0

    def add(self, line: int, echo: Echo) -> None:
        moves, steps = self._moves[line], steps_in(echo.key)
        for length in _CONTEXTS if moves else ():
            self._followers[moves[-length:]] = echo
        step = steps[echo.pitch] - steps[echo.anchor] if echo.pitch and echo.anchor else 99
        move = hash((line, 2 * step, echo.ticks, echo.finish > 2 * len(TOUCHES)))
        self._moves[line] = (*moves[1 - _CONTEXTS[-1] :], move)
