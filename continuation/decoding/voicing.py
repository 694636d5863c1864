"""The pitches that an event may have: within reach, in its place among the voices, and in tune."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property

import numpy as np

from continuation.encoding.cursor import Cursor
from continuation.encoding.events import (
    ALTO,
    BASS,
    HAND_OF_LINE,
    HANDS,
    HIGHEST,
    LINES,
    REST,
    SOLO,
    SOPRANO,
    TENOR,
    Events,
)
from continuation.encoding.plan import slot_ranges
from continuation.task import AVOIDED, FORBIDDEN, Limits, NewBar
from xunpu.inference import Array
from xunpu.score import Chord, Key

_PITCHES = np.arange(HIGHEST + 1)
_UPWARDS = (BASS, TENOR, ALTO, SOPRANO)
_HAND_SPAN, _FINGERS = 12, 4
_THIRD = 4
_MUDDY = 46  # under this pitch, the notes of a chord lie at least a fifth apart
_VOICE_GAP = 2  # semitones that are left for each voice between two others
_LONGEST_CLASH = 12  # ticks that a note may last which is in neither the key nor the chord
_CLOSING_LEAP = 5  # semitones by which a melody may reach its last notes
# In nats.
_DOUBLING = -3.0  # for a chord's note that sounds already, while one is missing
_OFF_THE_BEAT = -2.5  # for an accompanying note outside a printed chord, between beats
_DELAYING = -1.5  # for a melody note that puts off the last one, when the last chord has come
_CROWDING = -1.5  # for each semitone that the rest of a chord would lack
_OUTLINE_PULL = 0.5  # for each semitone by which a pattern's interval is missed
_LEAP_COST = 0.3  # for each semitone by which a choir's inner voice moves
_REGISTER_PULL = 0.25
_CLOSING_LEAP_COST = 1.0  # for each semitone more than that


def only(pitches: Iterable[int]) -> Array:
    bias = np.full(len(_PITCHES), FORBIDDEN)
    bias[list(pitches)] = 0
    return bias


@cache
def _outside(classes: frozenset[int]) -> Array:
    return ~np.isin(_PITCHES % 12, list(classes)) & (_PITCHES > REST)


@cache
def _classes_of(key: Key) -> frozenset[int]:
    """Minor has both forms of its sixth and seventh."""
    raised = (9, 11) if key.mode == "minor" else ()
    return frozenset((key.pitch_class + degree) % 12 for degree in (*key.scale, *raised))


def chord_at(new: NewBar, cursor: Cursor) -> tuple[Chord | None, int]:
    """The chord in force, and the position at which it starts."""
    chord, start = None, new.span.first
    for position, named in new.harmony(cursor.bar.plan):
        if position <= cursor.position and named != chord:
            chord, start = named, position
    return chord, start


class Voicing:
    def __init__(self, limits: Limits, new: NewBar, cursor: Cursor) -> None:
        self._limits, self._new, self._cursor, self._line = limits, new, cursor, cursor.line
        self._chord, self._chord_start = chord_at(new, cursor)
        self._chord_classes = self._chord.pitch_classes if self._chord else frozenset()
        self._at_home = _classes_of(cursor.bar.plan.key) | self._chord_classes
        self._others = {line: self._sounding(line) for line in LINES if line != cursor.line}
        self._free = self._within_reach()

    def _sounding(self, line: int) -> tuple[int, ...]:
        """With what a given line is about to strike."""
        cursor = self._cursor
        if self._new.given >> line & 1 and cursor.ends[line] == cursor.position:
            return tuple(
                e.pitch for e in self._new.events if e[:2] == (cursor.position, line) and e.pitch
            )
        return cursor.sounding(line)

    def _struck(self) -> list[int]:
        """What this hand strikes here so far."""
        cursor, hand = self._cursor, HANDS[HAND_OF_LINE[self._line]]
        if not self._limits.is_keyboard:
            return list(cursor.chord)
        recent = cursor.written[cursor.index][-3 * _FINGERS :]
        return [
            e.pitch for e in recent if e.position == cursor.position and e.line in hand and e.pitch
        ]

    def _within_reach(self) -> Array:
        lowest, highest = self._limits.ranges[self._line]
        struck, is_keyboard = self._struck(), self._limits.is_keyboard
        if struck:
            lowest, highest = (
                max(lowest, max(struck) - _HAND_SPAN),
                min(highest, min(struck) + _HAND_SPAN),
            )
        free = (lowest <= _PITCHES) & (highest >= _PITCHES) & (len(struck) < _FINGERS)
        if is_keyboard and self._line != SOLO:
            free[[p for line, own in self._others.items() if line != SOLO for p in own]] = False
        if self._cursor.chord:
            free &= self._inwards_of(self._cursor.chord[-1])
        return free

    def _inwards_of(self, pitch: int) -> Array:
        if self._line in (BASS, TENOR):
            return pitch + (7 if pitch < _MUDDY else 1) <= _PITCHES
        return pitch > _PITCHES

    def has_room_after(self, pitch: int) -> bool:
        """Whether the chord may have another note."""
        count = len(self._cursor.chord) + 1
        if count >= self._limits.chord_sizes[self._line] or len(self._struck()) + 1 >= _FINGERS:
            return False
        free = self._free & self._inwards_of(pitch) & (np.abs(_PITCHES - pitch) <= _HAND_SPAN)
        return bool(
            (free & ~self._crossing & ~_outside(self._chord_classes or self._at_home)).any()
        )

    def may_hold(self, pitch: int) -> bool:
        """A tune may be tied into a new chord, but what accompanies it must belong there."""
        return not self._is_accompanying() or pitch % 12 in self._chord_classes

    def against_dwelling(self, pitch: int, ticks: Array) -> Array | float:
        is_foreign = pitch and pitch % 12 not in self._at_home
        return (
            AVOIDED * (ticks > max(_LONGEST_CLASH, self._cursor.outlook.beat))
            if is_foreign
            else 0.0
        )

    def bias(self, pattern: Events) -> Array:
        """`pattern` has the events of the task's pattern that are still to come at this place."""
        bias = np.where(self._free, 0.0, FORBIDDEN)
        bias[REST] = FORBIDDEN if self._cursor.chord else AVOIDED * 2 * bool(pattern)
        is_opening = self._cursor.position == self._new.span.first and self._new.opens_on_the_beat
        bias[REST] += AVOIDED * (is_opening and self._line == self._cursor.outlook.melody)
        for is_faulty in self._faults():
            bias[1:] += AVOIDED * is_faulty[1:]
        if self._new.last_notes and not pattern:
            bias += self._closing()
        if self._is_accompanying():
            bias += self._obeying()
        if self._must_sound_the_bass():
            bias += self._the_bass()
        if self._line == BASS and self._cursor.struck[BASS] < 0 and self._cursor.anchor:
            bias[1:] += self._new.outwards(self._cursor.anchor - _PITCHES[1:])
        if pattern and self._new.keeps_outline:
            bias += self._following(pattern[0].pitch) + self._leaving_room(len(pattern) - 1)
        elif pattern and self._is_choir() and self._should_keep_still():
            bias[1:] -= _LEAP_COST * np.abs(_PITCHES[1:] - self._cursor.anchor)
        elif self._is_choir() and not pattern:
            bias[REST] += AVOIDED * self._must_sing()
        return bias

    def _faults(self) -> Iterator[Array]:
        cursor = self._cursor
        yield self._crossing
        if avoided := self._limits.avoided - (self._chord_classes if self._new.symbols else set()):
            yield ~_outside(avoided)
        if self._limits.scale:
            yield _outside(
                self._limits.scale | self._chord_classes
                if self._new.symbols
                else self._limits.scale
            )
        if cursor.chord or self._line in (TENOR, ALTO):
            yield _outside(self._at_home) & (np.abs(_PITCHES - cursor.outer[self._line]) != 1)
        # A theme starts again where it did, however far off the phrase before has ended.
        starts_again = self._new.is_restatement and cursor.struck[self._line] < 0
        is_melody = self._line == cursor.outlook.melody and not cursor.chord
        if is_melody and cursor.anchor and not starts_again:
            yield np.abs(_PITCHES - cursor.anchor) > self._limits.widest_leap
        if not cursor.chord and self._must_resolve():
            yield np.abs(_PITCHES - cursor.anchor) > 2
        if not self._limits.is_keyboard:
            yield from self._in_parallel()
        if self._is_choir() and self._line != SOPRANO:
            leading = (cursor.bar.plan.key.pitch_class - 1) % 12
            if any(pitch % 12 == leading for own in self._others.values() for pitch in own):
                yield ~_outside(frozenset([leading]))  # which is not doubled

    def _must_resolve(self) -> bool:
        """A note outside both key and chord goes on by step."""
        cursor = self._cursor
        last = cursor.chords[self._line]
        if len(last) != 1 or last[0] % 12 in self._at_home:
            return False
        before = cursor.bars[cursor.index - (cursor.position == self._new.span.first)].plan
        return not any(chord and last[0] % 12 in chord.pitch_classes for chord in before.chords)

    @cached_property
    def _crossing(self) -> Array:
        lowest, highest = 0, HIGHEST
        if self._line != SOLO:
            rank, gap = _UPWARDS.index(self._line), _VOICE_GAP * self._is_choir()
            for other, line in enumerate(_UPWARDS):
                if pitches := self._others.get(line):
                    room = gap * (abs(other - rank) - 1)
                    lowest = max(lowest, max(pitches) + room) if other < rank else lowest
                    highest = min(highest, min(pitches) - room) if other > rank else highest
        return (lowest > _PITCHES) | (highest < _PITCHES)

    def _is_choir(self) -> bool:
        return not self._limits.is_keyboard and self._new.needed >> TENOR & 1 == 1

    def _should_keep_still(self) -> bool:
        """The inner voices, and the bass within a chord."""
        is_within_chord = self._cursor.position > self._chord_start
        is_inner = self._line in (ALTO, TENOR) or (self._line == BASS and is_within_chord)
        return is_inner and bool(self._cursor.anchor)

    def _must_sing(self) -> bool:
        """A choir rests together, and not before its cadence."""
        if self._line == SOPRANO:
            return bool(self._new.last_notes) and self._cursor.position <= self._new.last_attack
        return bool(self._others[SOPRANO])

    def _in_parallel(self) -> Iterator[Array]:
        """Consecutive fifths and octaves, with the voices that have moved here already. They count
        once by contrary motion, and three times by similar."""
        cursor = self._cursor
        own = cursor.outer[self._line]
        for line, pitches in self._others.items():
            has_moved = cursor.struck[line] == cursor.position
            if not (own and pitches and (has_moved or cursor.ends[line] == cursor.position)):
                continue
            before = cursor.before[line] if has_moved else cursor.outer[line]
            if before and pitches[0] != before and abs(own - before) % 12 in (0, 7):
                beside = _PITCHES - own - pitches[0] + before
                yield from (beside % 12 == 0, beside == 0, beside == 0)

    def _closing(self) -> Array:
        cursor, new = self._cursor, self._new
        if cursor.position > new.last_attack and not cursor.chord:
            return only([REST]) / 2
        bias, allowed = np.zeros(len(_PITCHES)), new.last_notes.get(self._line)
        has_arrived = self._chord == cursor.bar.plan.chords[_last_slot(new)]
        if has_arrived and self._chord and self._line != cursor.outlook.melody:
            bias += AVOIDED * _outside(self._chord_classes)
        if allowed and not cursor.chord:
            has_sounded = any(
                e.pitch and e.line == self._line for e in cursor.written[cursor.index]
            )
            bias[REST] = 2 * AVOIDED * (not has_sounded or cursor.anchor % 12 not in allowed)
            bias += 3 * AVOIDED * _outside(allowed) * (cursor.position >= new.last_attack)
            if self._line == cursor.outlook.melody and cursor.anchor:
                beyond = (np.abs(_PITCHES[1:] - cursor.anchor) - _CLOSING_LEAP).clip(0)
                bias[1:] -= _CLOSING_LEAP_COST * beyond
                if has_arrived and self._chord:
                    bias += self._coming_to_rest(allowed)
        return bias

    def _coming_to_rest(self, last_notes: frozenset[int]) -> Array:
        """Over its last chord a melody makes for its last note, and leaves the chord by step."""
        cursor = self._cursor
        is_leap = np.abs(_PITCHES - cursor.anchor) > 2
        bias = AVOIDED * (_outside(self._chord_classes) & is_leap)
        has_landed = (
            cursor.struck[self._line] >= self._chord_start and cursor.anchor % 12 in last_notes
        )
        return bias if has_landed else bias + _DELAYING * _outside(last_notes)

    def _is_accompanying(self) -> bool:
        """Under a chord that is printed, or that a pattern is to spell out."""
        is_stated = self._limits.prints_chords or self._new.symbols or self._new.pattern
        return bool(is_stated and self._chord and self._line != self._cursor.outlook.melody)

    def _must_sound_the_bass(self) -> bool:
        """Where a chord starts that is printed, spelled out, or part of a cadence."""
        cursor, new = self._cursor, self._new
        if self._line != BASS or cursor.chord or cursor.position != self._chord_start:
            return False
        slots = zip(slot_ranges(new.span), new.chords, strict=True)
        is_asked = any(options for slot, options in slots if slot.stop > cursor.position)
        return self._chord is not None and (self._is_accompanying() or is_asked)

    def _the_bass(self) -> Array:
        assert self._chord
        bias = 2 * AVOIDED * _outside(frozenset([7 * self._chord.lowest % 12]))
        if self._is_choir() and self._chord.bass is None and not self._new.last_notes:
            # A first inversion is better than consecutive octaves.
            bias[~_outside(frozenset([7 * self._chord.tones[1] % 12]))] = AVOIDED / 2
        bias[REST] = AVOIDED * self._is_accompanying()
        return bias

    def _obeying(self) -> Array:
        cursor, chord = self._cursor, self._chord
        assert chord
        is_bass = self._line == BASS and not cursor.chord
        if is_bass and cursor.position == self._chord_start:
            return np.zeros(len(_PITCHES))
        is_strong = cursor.position % cursor.outlook.beat == 0 or cursor.chord or self._new.pattern
        bias = (AVOIDED if is_strong else _OFF_THE_BEAT) * _outside(self._chord_classes)
        heard = {p % 12 for own in (cursor.chord, *self._others.values()) for p in own}
        if self._limits.is_keyboard:
            recent = cursor.written[cursor.index]
            heard |= {e.pitch % 12 for e in recent if e.pitch and e.position >= self._chord_start}
        missing = frozenset(7 * tone % 12 for tone in chord.tones[:4]) - heard
        if self._new.pattern and missing and not (is_bass and not self._limits.is_keyboard):
            bias += _DOUBLING * _outside(missing)
        return bias

    def _leaving_room(self, notes: int) -> Array | float:
        """For so many more notes of a left hand's chord, under the right hand."""
        if not notes or self._line != BASS:
            return 0.0
        highest = _PITCHES[self._free & ~self._crossing].max(initial=0)
        return _CROWDING * (_PITCHES - highest + _THIRD * notes).clip(0)

    def _following(self, pitch: int) -> Array:
        """Towards the pattern's own rise and fall, or at a bar's start, its register."""
        cursor, pattern = self._cursor, self._new.pattern
        own = [e for e in pattern if e.line == self._line and e.pitch]
        here = [e.pitch for e in own if e.position == cursor.position]
        earlier = [e for e in own if e.position < cursor.position]
        pull = -_REGISTER_PULL * np.abs(_PITCHES - pitch)
        if cursor.chord:
            origin = here[len(cursor.chord) - 1]
        elif earlier and cursor.position != self._chord_start:
            origin = next(e.pitch for e in earlier if e.position == earlier[-1].position)
        else:
            # A hand moves no further than it must, from where the figure last started.
            started = _last_start(cursor, self._line, own[0].position)
            return pull / 2 - _REGISTER_PULL * np.abs(_PITCHES - (started or pitch))
        wanted = cursor.anchor + pitch - origin
        turns = np.sign(_PITCHES - cursor.anchor) != np.sign(pitch - origin)
        return pull / 2 - _OUTLINE_PULL * np.abs(_PITCHES - wanted) + AVOIDED / 2 * turns


def _last_start(cursor: Cursor, line: int, position: int) -> int:
    """The line's pitch at this position of this bar or the last; 0 if it had none."""
    bars = cursor.written[cursor.index], cursor.written.get(cursor.index - 1, [])
    return next((e.pitch for bar in bars for e in bar if e[:2] == (position, line)), 0)


def _last_slot(new: NewBar) -> int:
    return max(slot for slot, ticks in enumerate(slot_ranges(new.span)) if ticks)
