"""What the planner is shown: one row a bar, and hints for each of a plan's fields.

Everything works on many bars at once: all those of a training batch, or one bar of each plan
that is being searched.
"""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from continuation.encoding.events import HANDS, LINES, LONGEST_BAR, SOLO, SOPRANO, BarSpan, bits
from continuation.encoding.hints import ABSENT, HeadInputs, degree, flags, if_present, leap
from continuation.encoding.outlook import metre_columns
from continuation.encoding.plan import (
    ACTIVE,
    ATTACKS,
    CHORDS,
    FIELD_SIZES,
    FIELDS,
    FURTHEST_MOVE,
    FURTHEST_SOURCE,
    KEY,
    MOVE,
    SKELETON,
    SLOTS,
    SOURCE,
    halves,
    key_of,
    slot_ranges,
)
from continuation.encoding.scales import moved
from continuation.encoding.style import AIM_SIZES, LONGEST_PHRASE, STYLE_SIZES, Style
from xunpu.inference import Array
from xunpu.score import Key
from xunpu.score.pitch import MODES

GIVEN_CLASSES = 3  # the most that are shown of a slot
_OPENING = 34  # bars that are counted from a piece's start
_LAGS_REMEMBERED = 4
_MIDDLE_C = 60
_GIVEN = [f"given{slot}_{rank}" for slot in range(SLOTS) for rank in range(GIVEN_CLASSES)]

# What is known of a bar before it is planned, and how many values each takes.
SETTING = {
    "count": 17, "unit": 7, "first": LONGEST_BAR // 3 + 1, "last": LONGEST_BAR // 3 + 1,
    "slots": 1 << SLOTS, "halves": 4, "home_mode": len(MODES), "home_tonic": 12,
    **STYLE_SIZES, **AIM_SIZES, "since_opening": _OPENING + 1, "in_phrase": 2 + LONGEST_PHRASE,
    "given": 1 << len(LINES), **dict.fromkeys(_GIVEN, 13), **{f"next_{n}": 13 for n in _GIVEN},
}  # fmt: skip
# Earlier bars that may be its source, in bars back.
LAGS = ("opening_lag", "phrase_lag", "two_phrases_lag")
_COLUMN = {name: index for index, name in enumerate((*SETTING, *LAGS))}
SHOWN = (*SETTING.values(), *(FIELD_SIZES[kind] for kind in FIELDS), *[13] * (SLOTS + 2), 26, 26)
_HAND_BITS = [bits(hand) for hand in HANDS]


def settings_of(
    spans: Sequence[BarSpan], aims: Array, style: Style, home: Key, given: Array, classes: Array
) -> Array:
    """(bars, columns) for a piece. `given` has each bar's given lines, as bits, and `classes`
    is what `given_classes` makes of their notes."""
    index = np.arange(len(spans))
    since = index - (spans[0].first > 0)
    opens = np.append(True, aims[:-1, 0] == 1)
    starts = np.flatnonzero(opens)
    phrase = np.cumsum(opens) - 1
    is_phrased = aims[:, 0] > 0
    # A phrase that answers the first starts as that did after its upbeat.
    answered = np.maximum(starts, spans[0].first > 0)
    lags = [
        np.where(is_phrased & (phrase >= back), starts[phrase] - answered[phrase - back], 0)
        for back in (1, min(2, len(starts)))
    ]
    piece = [list(MODES).index(home.mode), home.pitch_class, *style]
    classes = classes.reshape(len(spans), -1)
    return np.column_stack(
        [
            [_span_columns(span._replace(downbeat=0, measure=0)) for span in spans],
            np.tile(piece, (len(spans), 1)),
            aims,
            (since + 1).clip(0, _OPENING),
            np.where(is_phrased, 1 + (index - starts[phrase]).clip(0, LONGEST_PHRASE), 0),
            given,
            classes,
            np.pad(classes[1:], ((0, 1), (0, 0))),
            *(np.where((lag > 0) & (lag <= FURTHEST_SOURCE), lag, 0) for lag in (since, *lags)),
        ]
    ).astype(np.uint8)


@cache
def _span_columns(span: BarSpan) -> tuple[int, ...]:
    present = [
        sum(1 << bit for bit, ticks in enumerate(ranges) if ticks)
        for ranges in (slot_ranges(span), halves(span))
    ]
    return *metre_columns(span.metre), span.first // 3, span.last // 3, *present


def given_classes(spans: Sequence[BarSpan], bars: Array, events: Array, home: Key) -> Array:
    """(bars, SLOTS, GIVEN_CLASSES): 1 + the degrees that weigh most in each slot, or 0.

    `events` has the given events as rows, and `bars` the index of each one's bar.
    """
    edges = np.array([[(r.start, r.stop) for r in slot_ranges(span)] for span in spans])[bars]
    start, pitch, ticks = events[:, 0, None], events[:, 2, None], events[:, 3, None]
    heard = (np.minimum(start + ticks, edges[..., 1]) - np.maximum(start, edges[..., 0])).clip(0)
    heard = heard * (pitch > 0) * np.where(start <= edges[..., 0], 2, 1)  # on the beat, twice
    weights = np.zeros((len(spans), SLOTS, 12))
    np.add.at(weights, (bars[:, None], np.arange(SLOTS), (pitch - home.pitch_class) % 12), heard)
    order = np.argsort(-weights, -1, kind="stable")[..., :GIVEN_CLASSES]
    return np.where(np.take_along_axis(weights, order, -1) > 0, 1 + order, 0)


class PlanRows:
    """The bars at `index` of `codes`, which has a row of zeros before each piece.

    Of these bars' own codes, a field's hints read only those that are chosen before it.
    """

    def __init__(self, codes: Array, index: Array, settings: Array) -> None:
        self._codes, self._index, self._settings = codes, index, settings.astype(int)
        self.previous = codes[index - 1].astype(int)

    def setting(self, name: str) -> Array:
        return self._settings[:, _COLUMN[name]]

    def own(self, field: int) -> Array:
        return self._codes[self._index, field].astype(int)

    @cached_property
    def source(self) -> Array:
        lag = self.own(SOURCE)
        return self._codes[self._index - lag].astype(int) * (lag > 0)[:, None]

    def rows(self) -> Array:
        """The columns of SHOWN: the setting, and the plan of the bar before."""
        before = self.previous
        chords, basses = before[:, CHORDS:SKELETON:2], before[:, CHORDS + 1 : SKELETON : 2]
        melody, earlier = before[:, SKELETON:], self._last_note(2)
        return np.column_stack(
            [
                self._settings[:, : len(SETTING)],
                before,
                np.where(chords > 0, 1 + (chords + basses) % 12, 0),
                degree(melody, before[:, KEY, None])[0],
                leap(melody[:, 0], earlier)[0],
                leap(melody[:, 1], melody[:, 0])[0],
            ]
        )

    def _last_note(self, back: int) -> Array:
        first, second = self._codes[np.maximum(self._index - back, 0), SKELETON:].T
        return np.where(second > 0, second, first).astype(int)

    def applies(self, field: int) -> Array:
        """Whether there is anything to choose; if not, the code is `default(field)`."""
        kind = FIELDS[field]
        if kind == "move":
            return self.own(SOURCE) > 0
        if kind == "attacks":
            return self.own(ACTIVE) & _HAND_BITS[field - ATTACKS] > 0
        if kind == "chord":
            return self.setting("slots") >> (field - CHORDS) // 2 & 1 > 0
        if kind == "bass":
            return self.own(field - 1) > 0
        if kind == "skeleton":
            has_melody = self.own(ACTIVE) & (1 << SOLO | 1 << SOPRANO) > 0
            return has_melody & (self.setting("halves") >> field - SKELETON & 1 > 0)
        return np.ones(len(self._index), bool)

    def hints(self, field: int) -> HeadInputs:
        kind = FIELDS[field]
        clues, near, classes = {
            "source": self._source, "move": self._move, "key": self._key, "lines": self._lines,
            "attacks": self._attacks, "chord": self._chord, "bass": self._bass,
            "skeleton": self._skeleton,
        }[kind](field)  # fmt: skip
        place = np.full(len(self._index), field - FIELDS.index(kind)), 2 * SLOTS
        return HeadInputs(FIELD_SIZES[kind], [place, *clues], near, classes)

    def _clue(self, field: int, codes: Array | None = None) -> tuple[Array, int]:
        return self.own(field) if codes is None else codes[:, field], FIELD_SIZES[FIELDS[field]]

    def _made(self) -> list[tuple[Array, int]]:
        is_carried_on = self.own(SOURCE) == self.previous[:, SOURCE]
        return [self._clue(SOURCE), self._clue(MOVE), flags(is_carried_on)]

    def _sourced(self, values: Array) -> Array:
        return np.where(self.own(SOURCE) > 0, values, ABSENT)

    def _source(self, _: int) -> "_Parts":
        latest = np.zeros(len(self._index), int)
        for back in range(_LAGS_REMEMBERED, 1, -1):
            lag = self._codes[np.maximum(self._index - back, 0), SOURCE]
            latest = np.where(lag > 0, lag, latest)
        lags = [self.previous[:, SOURCE], latest, *map(self.setting, LAGS)]
        return [], [(if_present(lag), 1) for lag in lags], []

    def _move(self, _: int) -> "_Parts":
        last = self._last_note(1)
        clues = [
            *(self._clue(SOURCE), flags(self.own(SOURCE) == self.previous[:, SOURCE])),
            *(self._clue(MOVE, self.source), self._clue(CHORDS, self.source)),
            leap(self.source[:, SKELETON], last, 18),
            ((self.source[:, KEY] - self.previous[:, KEY]) % 12, 12),
            degree(self.source[:, SKELETON], self.source[:, KEY]),
        ]
        return clues, [(self.previous[:, MOVE], 2), (self.source[:, MOVE], 0)], []

    def _key(self, _: int) -> "_Parts":
        pointed = self.previous[:, KEY], self._sourced(self.source[:, KEY])
        goal = self.setting("goal_key") - 1
        return self._made(), [(key, 0) for key in (*pointed, goal)], [*pointed]

    def _lines(self, field: int) -> "_Parts":
        pointed = self.previous[:, field], self._sourced(self.source[:, field])
        return [*self._made(), self._clue(field, self.source)], [(p, 0) for p in pointed], []

    def _attacks(self, field: int) -> "_Parts":
        above = self.own(field - 1) if field > ATTACKS else self.source[:, field - 1]
        clues = [
            *(*self._made(), self._clue(ACTIVE), self._clue(field, self.source)),
            self._clue(field, self.previous),
            (above * (field > ATTACKS), FIELD_SIZES["attacks"]),
            flags(above == self.source[:, field - 1], self.own(ACTIVE) == self.source[:, ACTIVE]),
        ]
        two_back = self._codes[np.maximum(self._index - 2, 0), field].astype(int)
        pointed = self.previous[:, field], two_back, self._sourced(self.source[:, field])
        return clues, [(count, 3) for count in pointed], []

    def _in_key(self, chords: Array, key: Array) -> Array:
        """Chord codes of `key`, as codes of the bar's own."""
        return np.where(chords > 0, chords // 12 * 12 + (chords + key - self.own(KEY)) % 12, 0)

    def _chords_before(self, field: int) -> list[tuple[Array, Array]]:
        """The chord and bass in force in each earlier slot of this bar and the last."""
        key = self.previous[:, KEY]
        slots = [
            (self._in_key(self.previous[:, at], key), self.previous[:, at + 1])
            for at in range(CHORDS, SKELETON, 2)
        ]
        slots += [(self.own(at), self.own(at + 1)) for at in range(CHORDS, field, 2)]
        held = slots[:1]
        for chord, bass in slots[1:]:
            held.append(
                (np.where(chord > 0, chord, held[-1][0]), np.where(chord > 0, bass, held[-1][1]))
            )
        return held

    def moved(self, pitches: Array) -> Array:
        """Pitches of the source bar, as the plan moves them."""
        keys = FIELD_SIZES["key"]
        pairs, pair = np.unique(keys * self.source[:, KEY] + self.own(KEY), return_inverse=True)
        rises = np.array([_rises(*divmod(both, keys)) for both in pairs.tolist()])
        return np.where(pitches > 0, pitches + rises[pair, self.own(MOVE), pitches % 12], 0)

    def source_chords(self, field: int) -> tuple[Array, Array]:
        """The source's chord in this slot: where it was, and with its root moved."""
        chord = self.source[:, field]
        root = self.moved(_MIDDLE_C + (chord + self.source[:, KEY]) % 12)
        carried = np.where(chord > 0, chord // 12 * 12 + (root - self.own(KEY)) % 12, 0)
        return self._in_key(chord, self.source[:, KEY]), carried

    def _given(self, slot: int) -> list[Array]:
        """As pitches in the bar's key; the slot after the last is the next bar's first."""
        prefix = f"given{slot}" if slot < SLOTS else "next_given0"
        classes = (self.setting(f"{prefix}_{rank}") for rank in range(GIVEN_CLASSES))
        return [np.where(own > 0, _MIDDLE_C + (own - 1 - self.own(KEY)) % 12, 0) for own in classes]

    def _chord(self, field: int) -> "_Parts":
        size, slot, held = FIELD_SIZES["chord"], (field - CHORDS) // 2, self._chords_before(field)
        (chord, bass), (same, carried) = held[-1], self.source_chords(field)
        followed = self.source_chords(field - 2) if slot else (chord, chord)
        given, zero = self._given(slot), np.zeros_like(chord)
        clues = [
            *(*self._made(), self._clue(KEY), flags(self.own(KEY) == self.previous[:, KEY])),
            *(self._clue(at) for at in range(ATTACKS, CHORDS)),
            *((earlier, size) for earlier, _ in held[-3:]),
            *((bass, 12), (held[-2][1], 12), (carried, size), (self.source[:, field + 1], 12)),
            flags(same == followed[0], chord == followed[0], chord == followed[1]),
            *(degree(pitch, zero) for pitch in (*given, self._given(slot + 1)[0])),
        ]
        roots = [if_present(codes) for codes in (chord, same, carried, *given)]
        pointed = chord, held[-2][0], held[-SLOTS][0], same, carried
        return clues, [(if_present(codes), 0) for codes in pointed], roots

    def _bass(self, field: int) -> "_Parts":
        size, own = FIELD_SIZES["chord"], self.own(field - 1)
        chord, bass = self._chords_before(field - 1)[-1]
        same, carried = self.source_chords(field - 1)
        clues = [
            *((own, size), (chord, size), (bass, 12), self._clue(MOVE)),
            flags(own == chord, own == same, own % 12 == carried % 12, self.own(ACTIVE) == 1),
            degree(self._given((field - CHORDS) // 2)[0], own),
        ]
        near = [
            (self._sourced(self.source[:, field]), 1),
            (np.where(own == chord, bass, ABSENT), 0),
        ]
        # The bass before, so that a step from it can be favoured.
        return clues, near, [np.where(chord > 0, (chord + bass - own) % 12, ABSENT)]

    def _skeleton(self, field: int) -> "_Parts":
        half, key = field - SKELETON, self.own(KEY)
        held = self._chords_before(SKELETON)[-SLOTS:]
        (chord, bass), (other, other_bass) = held[2 * half], held[2 - 2 * half]
        last = np.where(half * self.own(SKELETON) > 0, self.own(SKELETON), self._last_note(1))
        before_last = self._last_note(1) if half else self.previous[:, SKELETON]
        restated = self.moved(self.source[:, field])
        expected = self.moved(self.source[:, SKELETON])
        was_restated = expected == self.own(SKELETON) if half else np.zeros(len(key), bool)
        root = np.where(chord > 0, _MIDDLE_C + (chord + key) % 12, 0)
        clues = [
            *(*self._made(), self._clue(ACTIVE), self._clue(ATTACKS), self._clue(ATTACKS + 1)),
            *((chord, FIELD_SIZES["chord"]), (bass, 12), (other, FIELD_SIZES["chord"])),
            *((other_bass, 12), (last, FIELD_SIZES["skeleton"]), degree(last, key)),
            *(degree(last, root), degree(restated, root), leap(last, before_last)),
            *(leap(restated, last), flags(was_restated, key >= 12, self.source[:, field] > 0)),
        ]
        pointed = (last, 17), (restated, 4), (self.source[:, field], 1), (before_last, 2)
        classes = _MIDDLE_C + key % 12, root, np.where(chord > 0, root + bass, 0), restated
        return clues, [(if_present(p), r) for p, r in pointed], [*map(if_present, classes)]


_Parts = tuple[list[tuple[Array, int]], list[tuple[Array, int]], list[Array]]


def default(field: int) -> int:
    return FURTHEST_MOVE if field == MOVE else 0


@cache
def _rises(source_key: int, key: int) -> Array:
    """[move, pitch class]: the semitones by which such a pitch is moved."""
    keys = key_of(source_key, Key(0)), key_of(key, Key(0))
    pitches = range(_MIDDLE_C, _MIDDLE_C + 12)
    rises = np.array([[moved(p, steps, *keys) - p for p in pitches] for steps in range(7)])
    moves = np.arange(-FURTHEST_MOVE, FURTHEST_MOVE + 1)
    return rises[moves % 7] + 12 * (moves // 7)[:, None]
