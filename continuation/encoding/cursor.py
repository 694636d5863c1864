"""A passage being read or written, event by event, and what the note model is shown at each."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from copy import copy

from continuation.encoding.echoes import (
    Echo,
    Place,
    Recurrence,
    echoes_in,
    finish_parts,
    finishes_of,
)
from continuation.encoding.events import (
    BASS,
    HAND_OF_LINE,
    HANDS,
    LINES,
    LONGEST_BAR,
    LONGEST_EVENT,
    Event,
)
from continuation.encoding.outlook import FAR, Outlook
from continuation.encoding.passage import EncodedBar
from continuation.encoding.scales import moved
from continuation.encoding.style import Style

_DONE = 2 * LONGEST_BAR  # the end of a line that does not sound in this bar
_DEEPEST = 4
_LONGEST_RUN = 3
_GIVEN_SHOWN = 3
_WIDEST = 24


class Cursor:
    """Stands at the next event of `bars`, at `position` in `line`."""

    def __init__(
        self,
        bars: Sequence[EncodedBar],
        style: Style,
        first: int,
        unsaid: frozenset[str] = frozenset(),
    ) -> None:
        """Bars before `first` serve only as sources. `unsaid` names parts of the plans."""
        self.bars, self.index, self.unsaid = bars, first - 1, unsaid
        self._style = style
        self.written: dict[int, list[Event]] = {}  # by bar
        self.outer = [0] * len(LINES)  # each line's latest outer pitch
        self.chords: list[tuple[int, ...]] = [()] * len(LINES)  # and its latest event's pitches
        self.ends = [0] * len(LINES)  # when each is free, from this bar's downbeat
        self.before = [0] * len(LINES)  # the outer pitch before the latest
        self._ticks = [0] * len(LINES)
        self.struck = [-1] * len(LINES)
        self._runs = [0] * (2 * len(LINES))  # how often the source, and the last bar, came true
        self._last = (0, 0, 0, 0, 0)
        self._recurrence = Recurrence()
        self._echoes: dict[int, dict[Place, Echo]] = {}
        self.chord: tuple[int, ...] = ()  # the notes so far of the chord that is being struck
        self.position = self.line = 0
        self._open_next_bar()

    def fork(self, bars: Sequence[EncodedBar]) -> "Cursor":
        """A cursor at the same place, in bars that are the same up to and including this one."""
        other = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | dict):
                setattr(other, name, value.copy())
        other.written[self.index] = self.written[self.index][:]
        other.bars, other._recurrence = bars, self._recurrence.fork()
        other.outlook = Outlook(bars, self.index, self._style, self.unsaid)
        return other

    @property
    def is_finished(self) -> bool:
        return self.index >= len(self.bars)

    def _open_next_bar(self) -> None:
        self.index += 1
        while not self.is_finished and not self.bars[self.index].plan.lines:
            self.written[self.index], self.chords = [], [()] * len(LINES)
            self.index += 1
        if self.is_finished:
            return
        self.bar = bar = self.bars[self.index]
        self.outlook = Outlook(self.bars, self.index, self._style, self.unsaid)
        self.written[self.index] = []
        self.held = [
            chord if end < _DONE else () for chord, end in zip(self.chords, self.ends, strict=True)
        ]
        self.ends = [bar.span.first if bar.plan.lines >> line & 1 else _DONE for line in LINES]
        self.chords = [
            c if end < _DONE else () for c, end in zip(self.chords, self.ends, strict=True)
        ]
        self.struck = [-1] * len(LINES)
        self.attacks: list[tuple[int, ...]] = [()] * len(HANDS)  # each hand's positions so far
        self._source = self._echoes_of(self.index - self.outlook.source)
        self._previous = self._echoes_of(self.index - 1)
        self._advance()

    def _echoes_of(self, index: int) -> dict[Place, Echo]:
        if not 0 <= index < self.index:
            return {}
        if index not in self._echoes:
            events = self.written.get(index, self.bars[index].events)
            self._echoes[index] = echoes_in(events, self.bars[index].plan.key)
        return self._echoes[index]

    def _advance(self) -> None:
        self.position = min(self.ends)
        self.line = self.ends.index(self.position)

    @property
    def anchor(self) -> int:
        """The pitch that the next note's interval is counted from."""
        return self.chord[-1] if self.chord else self.outer[self.line]

    def sounding(self, line: int) -> tuple[int, ...]:
        return self.chords[line] if self.position < self.ends[line] < _DONE else ()

    def add(self, pitch: int, ticks: int, finish: int) -> None:
        position, line, anchor, key = self.position, self.line, self.anchor, self.bar.plan.key
        touch, is_tied, has_more = finish_parts(finish)
        self.written[self.index].append(Event(position, line, pitch, ticks, is_tied, touch))
        self._recurrence.add(line, Echo(pitch, ticks, finish, anchor, key))
        self._last = (pitch, _leap(pitch, anchor), ticks, finish, 1 + line)
        place = (position, line, len(self.chord))
        for run, echoes in (line, self._source), (len(LINES) + line, self._previous):
            echo = echoes.get(place)
            is_true = (
                echo is not None
                and echo.ticks == ticks
                and (echo.pitch == pitch or echo.from_anchor(anchor, key) == pitch != 0)
            )
            self._runs[run] = min(self._runs[run] + 1, _LONGEST_RUN) if is_true else 0
        if pitch:
            hand = HAND_OF_LINE[line]
            if not is_tied and position not in self.attacks[hand][-1:]:
                self.attacks[hand] += (position,)
            if not self.chord:
                self.before[line], self.outer[line] = self.outer[line], pitch
            self.chord += (pitch,)
        self._ticks[line] = ticks
        if has_more:
            return
        self.chords[line], self.chord = self.chord, ()
        self.ends[line], self.struck[line] = position + ticks, position
        self._advance()
        if self.position >= self.bar.span.last:
            self._open_next_bar()

    def read(self, last: int) -> Iterator[tuple[list[int], tuple[int, int, int], bool]]:
        """Go through the bars before `last`: each row, what was chosen, and if it was given."""
        while self.index < last and not self.is_finished:
            events, given = self.bar.events, self.bar.given
            for event, finish in zip(events, finishes_of(events), strict=True):
                chosen = event.pitch, event.ticks, finish
                yield self.row(), chosen, bool(given >> event.line & 1)
                self.add(*chosen)

    def row(self) -> list[int]:
        """The columns of `note_rows.COLUMNS`, in order."""
        outlook, position, line, anchor = self.outlook, self.position, self.line, self.anchor
        tonic, hand = outlook.tonic, HAND_OF_LINE[line]
        slot = bisect_right(outlook.slot_starts, position) - 1
        root, bass, next_root, chord_end, harmony = outlook.harmony[slot]
        melody, bass_line = self.sounding(outlook.melody), self.sounding(BASS)
        top, bottom = melody[0] if melody else 0, bass_line[0] if bass_line else 0
        target, target_wait = self._skeleton_note()
        given, own_given = self._given_ahead()
        echoes, echoed = self._echoed()
        last_pitch = self._last[0]
        return [
            *self._last,
            _degree(last_pitch, tonic),
            *(position, min(position % outlook.beat, FAR), line, min(len(self.chord), _DEEPEST)),
            min(self.bar.span.last - position, LONGEST_EVENT),
            *(anchor, _degree(anchor, tonic), _degree(anchor, root or tonic)),
            *(_leap(self.outer[line], self.before[line]), self._ticks[line]),
            *self._sonority(root or tonic),
            *(top, bottom, self._left(outlook.melody), self._left(BASS)),
            *harmony,
            min(chord_end - position, FAR),
            *outlook.hands[hand],
            outlook.attacks_left(hand, len(self.attacks[hand])),
            *(_degree(target, tonic), _leap(target, self.outer[outlook.melody]), target_wait),
            *outlook.constants,
            *echoes,
            *given,
            *(tonic, root, bass, next_root, self.before[line], target, own_given, *echoed),
            outlook.beat - position % outlook.beat,
        ]

    def _left(self, line: int) -> int:
        end = self.ends[line]
        return min(end - self.position, FAR) if end < _DONE else 0

    def _sonority(self, root: int) -> list[int]:
        """Each line's outer note and whether it is new, held or over; then all that sounds."""
        states, classes, now, tonic = [], 0, self.position, self.outlook.tonic
        for chord, end, struck in zip(self.chords, self.ends, self.struck, strict=True):
            age = 2 if end <= now else 0 if struck == now else 1
            states.append(1 + 12 * age + (chord[0] - tonic) % 12 if chord else 0)
            for pitch in chord if age < 2 else ():
                classes |= 1 << (pitch - root) % 12
        for pitch in self.chord:
            classes |= 1 << (pitch - root) % 12
        return [*states, classes & 15, classes >> 4 & 15, classes >> 8]

    def _skeleton_note(self) -> tuple[int, int]:
        """The next that the melody has not reached, and 1 + the ticks until its half starts."""
        melody = self.outlook.melody
        reached = self.ends[melody] if self.chords[melody] and self.struck[melody] >= 0 else -1
        if self.struck[melody] >= 0 and not self.chords[melody]:
            notes = [e for e in self.written[self.index] if e.line == melody and e.pitch]
            reached = notes[-1].position + notes[-1].ticks if notes else -1
        for start, pitch in self.outlook.skeleton:
            if start >= reached:
                return pitch, 1 + min(max(start - self.position, 0), FAR)
        return 0, 0

    def _given_ahead(self) -> tuple[list[int], int]:
        """The next few given notes, and the next in this line."""
        notes, now, tonic = self.outlook.given, self.position, self.outlook.tonic
        if not notes:
            return [0] * (2 * _GIVEN_SHOWN + 3), 0
        ahead = notes[bisect_left(notes, (now, self.line + 1, 0)) :]
        shown = [0] * (2 * _GIVEN_SHOWN)
        for rank, (time, _, pitch) in enumerate(ahead[:_GIVEN_SHOWN]):
            shown[2 * rank : 2 * rank + 2] = 1 + min(time - now, FAR), _degree(pitch, tonic)
        time, _, own = next((note for note in ahead if note[1] == self.line), (now - 1, 0, 0))
        first = ahead[0][2] if ahead else 0
        return [*shown, first, 1 + min(time - now, FAR), _leap(own, self.anchor)], own

    def _echoed(self) -> tuple[list[int], list[int]]:
        """Of the three echoes: what the Transformer is shown, and the pitches pointed at."""
        line, anchor, plan = self.line, self.anchor, self.bar.plan
        place = (self.position, line, len(self.chord))
        source, previous = self._source.get(place), self._previous.get(place)
        recurring, rank = self._recurrence.expected(line)
        strengths = 1 + self._runs[line], 1 + self._runs[len(LINES) + line], rank
        shown, pointed = [], []
        for echo, strength in zip((source, previous, recurring), strengths, strict=True):
            if echo:
                pitch = echo.from_anchor(anchor, plan.key)
                leap = _leap(pitch or echo.pitch, anchor or echo.pitch)
                shown += [strength, leap, echo.ticks, echo.finish]
                pointed += [echo.pitch, pitch]
            else:
                shown += [0, 0, 0, 0]
                pointed += [0, 0]
        restated = source and source.pitch and moved(source.pitch, plan.move, source.key, plan.key)
        return [*shown, _leap(restated or 0, anchor)], [*pointed, restated or 0]


def _degree(pitch: int, tonic: int) -> int:
    return pitch and 1 + (pitch - tonic) % 12


def _leap(pitch: int, origin: int) -> int:
    return 1 + _WIDEST + min(max(pitch - origin, -_WIDEST), _WIDEST) if pitch and origin else 0
