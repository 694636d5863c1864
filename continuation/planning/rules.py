"""What a task asks of a bar's plan, as a bias on each of its fields."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from continuation.encoding.events import (
    BASS,
    HANDS,
    BarSpan,
    bits,
    lines_in,
    melody_line,
    outer_notes,
)
from continuation.encoding.plan import (
    ACTIVE,
    ATTACKS,
    CHORDS,
    FIELD_SIZES,
    FIELDS,
    FURTHEST_MOVE,
    KEY,
    MOVE,
    SKELETON,
    SLOTS,
    SOURCE,
    attack_class,
    chord_codes,
    chord_of,
    encode,
    halves,
    key_code,
    key_of,
    measured,
    slot_ranges,
)
from continuation.encoding.plan_rows import PlanRows
from continuation.task import AVOIDED, FORBIDDEN, Task
from xunpu.inference import Array
from xunpu.score import Key

_ATTACK_PULL = 2.5  # nats for each class by which a hand misses the attacks that are asked for
_BASS_NOTES = 3  # semitones above a pattern's first note, within which its notes are basses
_NEW_IDEA = -0.3  # nats: the model's new ideas are weaker than what it makes of old ones
_DEVELOPING = 0.5  # nats, for moving a source: left alone, the planner restates too much
_MARKING_TIME = -0.8  # nats, for a bar that is the one before it over again
_STALE = -4.0  # nats, for a root that outlasts the longest that the task allows
_ARRIVAL = 2.0  # nats, for a melody that reaches its last note with the last chord
_RESTATING = 4.0  # nats, for keeping to the plan of a bar that is to be stated again
_SEQUENCING = 1.2  # and of one that is to be stated at another pitch
_SEQUENCING_CHORDS = 0.6  # less, since a figure often moves over a chord that stays
_RECENT = 12  # bars
_UNHEARD = 0.02  # the share that a texture is taken to have which the reference lacks
_ATTACK_BLUR = 0.3  # how much a count of attacks speaks for its neighbours
_CLASH = 2.5  # nats, for a chord that has none of the given notes
_RARE_BASS = -3.0  # for a printed chord over a note that is not its root


@dataclass
class SoFar:
    """What each of several plans has done."""

    restated: Array  # how many of its bars are the reference's, at their own pitch
    root: Array  # of its latest chord, above the home tonic
    root_ticks: Array  # for how long that has sounded

    @classmethod
    def nothing(cls, plans: int) -> "SoFar":
        return cls(np.zeros(plans, int), np.full(plans, -1), np.zeros(plans, int))

    def note(self, field: int, bars: PlanRows, index: int, span: BarSpan) -> None:
        """Take in a field that has been chosen for the new bar at `index`."""
        if field == MOVE:
            self.restated += (bars.own(SOURCE) > index) & (
                (bars.own(MOVE) - FURTHEST_MOVE) % 7 == 0
            )
        elif FIELDS[field] == "chord":
            root, ticks = (
                (bars.own(field) + bars.own(KEY)) % 12,
                len(slot_ranges(span)[(field - CHORDS) // 2]),
            )
            self.root, self.root_ticks = root, self.root_ticks * (root == self.root) + ticks

    def of(self, plans: Array) -> "SoFar":
        return SoFar(self.restated[plans], self.root[plans], self.root_ticks[plans])


class Rules:
    def __init__(self, task: Task, index: int) -> None:
        """For the new bar at `index`."""
        self._task, self._index, self._bar = task, index, task.bars[index]
        bar = self._bar
        self._recent = [old for old in task.before if old.events and not old.span.first][-_RECENT:]
        fixed = [*bar.events, *bar.pattern]
        plan = measured(fixed, bar.span, task.home, (None,) * SLOTS, (0, 0))
        self._fixed_codes, self._fixed_lines = encode(plan, task.home), lines_in(fixed)

    def bias(self, field: int, bars: PlanRows, so_far: SoFar) -> Array | float:
        """What is asked of a field, as (plans, values) or (values,). A plan fits the better, the
        more readily it complies."""
        kind, self._so_far = FIELDS[field], so_far
        if kind == "source":
            return 0.0
        return {
            "move": self._move, "key": self._key, "lines": self._lines, "attacks": self._attacks,
            "chord": self._chord, "bass": self._bass, "skeleton": self._skeleton,
        }[kind](field, bars, np.arange(FIELD_SIZES[kind]))  # fmt: skip

    def leaning(self, field: int, bars: PlanRows, so_far: SoFar) -> Array | float:
        """Towards the right sources, their plans, and the reference's texture. Unlike a bias, it
        makes no plan seem to fit better, which would leave only the blandest."""
        kind = FIELDS[field]
        values = np.arange(FIELD_SIZES[kind])
        if kind == "source":
            return self._source(so_far.restated)
        if self._bar.is_restatement and field > MOVE:
            return _RESTATING * (values == bars.source[:, field, None])
        if kind == "lines":
            return self._usual([old.plan.lines for old in self._recent], values, blur=0)
        if kind == "move":
            stays = (values - FURTHEST_MOVE) % 7 == 0
            return _DEVELOPING * ~stays + _MARKING_TIME * stays * (bars.own(SOURCE) == 1)[:, None]
        if kind == "key":
            return 0.0
        leaning = _in_sequence(field, bars, values)
        if kind != "attacks" or self._bar.attacks[field - ATTACKS] is not None:
            return leaning
        heard = [old.plan.attacks[field - ATTACKS] for old in self._recent]
        is_new = bars.own(SOURCE)[:, None] == 0  # or else its source is a better guide
        return leaning + is_new * self._usual([*filter(None, heard)], values, _ATTACK_BLUR)

    def _source(self, restated: Array) -> Array:
        task, bar, lags = self._task, self._bar, np.arange(FIELD_SIZES["source"])
        if bar.source is not None:
            return _only(lags == bar.source)
        earlier = [(b.span, b.plan.lines) for b in task.before]
        earlier += [(b.span, 1) for b in task.bars[: self._index]]
        is_possible = np.zeros(len(lags), bool)
        for lag, (span, lines) in enumerate(earlier[: -len(lags) : -1], 1):
            is_alike = (
                span.metre.quarters == bar.span.metre.quarters and span.first == bar.span.first
            )
            is_possible[lag] = is_alike and lines and lag not in bar.barred_sources
        is_old, is_possible[0] = lags > self._index, True
        has_had_enough = restated[:, None] >= task.freedom.most_restated * len(task.bars)
        leaning = task.freedom.source_bias * is_old + _NEW_IDEA * (lags == 0)
        return _only(is_possible & ~(has_had_enough & is_old)) + leaning

    def _move(self, _: int, __: PlanRows, values: Array) -> Array:
        move = self._bar.move
        return np.zeros(len(values)) if move is None else _only(values == move + FURTHEST_MOVE)

    def _key(self, _: int, __: PlanRows, values: Array) -> Array:
        task = self._task
        key = self._bar.key or (task.home if task.limits.scale else None)
        return _only(values == key_code(key, task.home)) if key else np.zeros(len(values))

    def _lines(self, _: int, __: PlanRows, values: Array) -> Array:
        bar = self._bar
        needed = bar.needed | self._fixed_lines
        is_fine = (values & needed == needed) & (values & ~(bar.allowed | needed) == 0)
        for outer, *inner in HANDS:  # a hand's second voice does not stand alone
            if inner and bar.allowed >> outer & 1:
                is_fine &= values >> inner[0] & 1 <= values >> outer & 1
        return _only(is_fine & ((values > 0) | (bar.allowed == 0)))

    def _usual(self, heard: list[int], values: Array, blur: float) -> Array:
        """Towards what the reference's recent bars have; the more, the steadier they are.

        The planner sees no notes, and so changes texture more readily than a composer would.
        """
        if not heard or self._bar.span.first or self._bar.last_notes:
            return np.zeros(len(values))
        distances = np.abs(values - np.array(heard)[:, None])
        shares = (blur**distances).mean(0)
        return self._task.freedom.steadiness * np.log(shares / shares.max() + _UNHEARD)

    def _is_fixed(self, hand: int) -> bool:
        own = bits(HANDS[hand])
        return not self._bar.allowed & own & ~self._fixed_lines

    def _attacks(self, field: int, _: PlanRows, values: Array) -> Array:
        if self._is_fixed(field - ATTACKS):
            return _only(values == self._fixed_codes[field])
        wanted = self._bar.attacks[field - ATTACKS]
        span, limits = self._bar.span, self._task.limits
        most = -(-(span.last - span.first) // min(limits.grid, limits.triplet_grid))
        bias = _only(values <= attack_class(most))
        if wanted is None:
            return bias
        return bias - _ATTACK_PULL * np.abs(values - attack_class(wanted))

    def _options(self, slot: int, bars: PlanRows) -> list[tuple[Array, int]]:
        """The codes in each plan's key, and the basses, of the chords that the slot may have."""
        codes = (chord_codes(chord, self._task.home) for chord in self._bar.chords[slot])
        return [(code // 12 * 12 + (code - bars.own(KEY)) % 12, bass) for code, bass in codes]

    def _is_held(self, slot: int) -> bool:
        """Whether the chord before must last through this slot."""
        bar, start = self._bar, slot_ranges(self._bar.span)[slot].start
        if start <= bar.span.first:
            return False
        if bar.keeps_outline and (bass := outer_notes(bar.pattern, BASS)):
            lowest = bass[0].pitch + _BASS_NOTES
            return not any(note.position == start and note.pitch <= lowest for note in bass)
        return self._task.limits.prints_chords and slot % 2 == 1

    def _chord(self, field: int, bars: PlanRows, values: Array) -> Array:
        slot, task = (field - CHORDS) // 2, self._task
        if options := self._options(slot, bars):
            return _only(np.any([values == code[:, None] for code, _ in options], 0))
        if self._is_held(slot):
            return _only(values == bars.own(field - 2)[:, None])
        keys = [key_of(code, task.home) for code in bars.own(KEY).tolist()]
        is_modal = task.limits.scale or task.home.mode not in ("major", "minor")
        allowed = {
            key: within_mode(key, task.home) if is_modal else _only(values >= 12) for key in keys
        }
        for key, own in allowed.items():
            degrees = [(pitch - key.pitch_class) % 12 for pitch in task.limits.avoided]
            allowed[key] = own + AVOIDED * (1 - _foreign_classes()[:, degrees]).sum(1)
        biases = {key: own - _CLASH * self._clashing(slot, key) for key, own in allowed.items()}
        so_far, slot_ticks = self._so_far, len(slot_ranges(self._bar.span)[slot])
        is_same = (values + bars.own(KEY)[:, None]) % 12 == so_far.root[:, None]
        is_stale = so_far.root_ticks + slot_ticks > task.limits.longest_chord
        return np.stack([biases[key] for key in keys]) + _STALE * (is_same & is_stale[:, None])

    def _clashing(self, slot: int, key: Key) -> Array:
        """For each chord, the share of the given notes that it lacks, until it may change."""
        slots, times = slot_ranges(self._bar.span), np.zeros(12)
        is_long = slot + 1 < SLOTS and slots[slot + 1] and self._is_held(slot + 1)
        start, stop = slots[slot].start, slots[slot + bool(is_long)].stop
        for position, _, pitch, ticks, *_ in self._bar.events:
            overlap = min(position + ticks, stop) - max(position, start)
            times[(pitch - key.pitch_class) % 12] += max(overlap, 0) * (pitch > 0)
        return _foreign_classes() @ times / max(times.sum(), stop - start)

    def _bass(self, field: int, bars: PlanRows, values: Array) -> Array:
        slot, chord = (field - CHORDS) // 2, bars.own(field - 1)
        if options := self._options(slot, bars):
            return _only(
                np.any([(chord == code)[:, None] & (values == bass) for code, bass in options], 0)
            )
        if self._is_held(slot):
            return _only(values == bars.own(field - 2)[:, None])
        is_printed = self._task.limits.prints_chords and self._bar.needed == 1
        return _inversions()[chord // 12] + _RARE_BASS * is_printed * (values > 0)

    def _skeleton(self, field: int, bars: PlanRows, values: Array) -> Array:
        bar, task = self._bar, self._task
        line = melody_line(int(bars.own(ACTIVE).max(initial=0)) & bar.allowed | self._fixed_lines)
        if bar.given >> line & 1:
            return _only(values == self._fixed_codes[field])
        pitches, (lowest, highest) = (
            values + task.home.pitch_class,
            task.limits.ranges.get(line, (0, 127)),
        )
        is_fine = (lowest <= pitches) & (pitches <= highest)
        is_fine &= ~np.isin(pitches % 12, list(task.limits.avoided))
        if task.limits.scale:
            is_fine &= np.isin(pitches % 12, list(task.limits.scale))
        if (tied := (bar.tied_in or {}).get(line)) and field == SKELETON:
            return _only(pitches == tied[0])
        is_settled = halves(bar.span)[field - SKELETON].start >= bar.last_attack
        if line in bar.last_notes and is_settled:
            is_fine &= np.isin(pitches % 12, list(bar.last_notes[line]))
        arriving = bar.last_notes.get(line, ())
        bias = _ARRIVAL * np.isin(pitches % 12, list(arriving)) * (values > 0)
        bias = bias + bar.outwards(pitches - (lowest + highest) / 2) * (values > 0)
        return bias + _only(is_fine | ((values == 0) & (not bar.opens_on_the_beat)))


def _in_sequence(field: int, bars: PlanRows, values: Array) -> Array:
    """A bar that is moved keeps its rhythm, and takes its melody, chords and basses along."""
    kind, source = FIELDS[field], bars.source[:, field]
    is_moved = (bars.own(MOVE) - FURTHEST_MOVE) % 7 > 0
    if kind == "bass":
        follows = bars.own(field - 1) % 12 == bars.source_chords(field - 1)[1] % 12
        return _SEQUENCING * (values == source[:, None]) * (is_moved & follows)[:, None]
    if kind == "chord":
        is_kept = (values - bars.source_chords(field)[1][:, None]) % 12 == 0
        return _SEQUENCING_CHORDS * is_kept * (is_moved & (source > 0))[:, None]
    wanted = bars.moved(source) if kind == "skeleton" else source
    return _SEQUENCING * (values == wanted[:, None]) * (is_moved & (source > 0))[:, None]


def _only(is_allowed: Array) -> Array:
    return np.where(is_allowed, 0.0, FORBIDDEN)


@cache
def within_mode(key: Key, home: Key) -> Array:
    """A bias to those of a key's chord codes that keep to the notes of `home`."""
    classes = {(home.pitch_class + degree) % 12 for degree in home.scale}
    chords = (chord_of(code, 0, key) for code in range(FIELD_SIZES["chord"]))
    return _only(np.array([bool(chord and chord.pitch_classes <= classes) for chord in chords]))


@cache
def _foreign_classes() -> Array:
    """(chords, degrees)."""
    chords = (chord_of(code, 0, Key(0)) for code in range(FIELD_SIZES["chord"]))
    return np.array([[not c or n not in c.pitch_classes for n in range(12)] for c in chords], float)


@cache
def _inversions() -> Array:
    """By quality, a bias for each bass: it is a note of its chord."""
    chords = [chord_of(code, 0, Key(0)) for code in range(0, FIELD_SIZES["chord"], 12)]
    return np.array(
        [[0 if not c or bass in c.pitch_classes else AVOIDED for bass in range(12)] for c in chords]
    )
