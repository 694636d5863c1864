"""What the note model is told of the bar that it is in, and of the next."""

from collections.abc import Sequence
from itertools import pairwise

from continuation.encoding.events import HANDS, LINES, in_ticks, melody_line, outer_notes
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import (
    FURTHEST_MOVE,
    attack_count,
    chord_codes,
    halves,
    slot_ranges,
)
from continuation.encoding.style import Style
from xunpu.score import Chord, Key, Metre
from xunpu.score.pitch import MODES

FAR = 96  # ticks, beyond which all waits count alike
MOST_ATTACKS_LEFT = 12
# The parts of a plan that may go unsaid.
PARTS = ("source", "chords", "skeleton", "attacks", "next")
# Those that do unless a task steers them. The note model, which sees the figures so far, foretells
# a composer's melody and rhythm better than the planner does.
LEFT_TO_THE_NOTES = frozenset(("skeleton", "attacks"))
_MIDDLE_C = 60
_MODES = list(MODES)


class Outlook:
    def __init__(
        self, bars: Sequence[EncodedBar], index: int, style: Style, unsaid: frozenset[str]
    ) -> None:
        bar = bars[index]
        plan, span = bar.plan, bar.span
        following = bars[index + 1] if index + 1 < len(bars) else None
        planned = None if "next" in unsaid else following
        self.tonic = _MIDDLE_C + plan.key.pitch_class
        self.melody = melody_line(plan.lines)
        self.beat = max(in_ticks(span.metre.quarters) // len(span.metre.beats), 1)
        self.source = 0 if "source" in unsaid else plan.source
        self._attacks = None if "attacks" in unsaid else plan.attacks
        # Times from here on count from this bar's downbeat.
        both = _in_view(bar, planned)
        chords = [
            (shift + ticks.start, None if "chords" in unsaid else chord)
            for own, shift in both
            for ticks, chord in zip(slot_ranges(own.span), own.plan.chords, strict=True)
            if ticks
        ]
        self.slot_starts = [start for start, _ in chords if start < span.last]
        self.harmony = [
            self._harmony(chords[slot:], plan.key) for slot in range(len(self.slot_starts))
        ]
        self.skeleton = [
            (shift + half.start, pitch)
            for own, shift in both
            for half, pitch in zip(halves(own.span), own.plan.skeleton, strict=True)
            if pitch and "skeleton" not in unsaid
        ]
        self.given = sorted(
            (shift + event.position, line, event.pitch)
            for own, shift in _in_view(bar, following)
            if own.given
            for line in LINES
            if own.given >> line & 1
            for event in outer_notes(own.events, line)
        )
        self.hands = [
            (
                1 + self._attacks[hand] if self._attacks else 0,
                1 + planned.plan.attacks[hand] if planned and self._attacks else 0,
            )
            for hand in range(len(HANDS))
        ]
        key_change = (plan.key.tonic - bars[max(index - 1, 0)].plan.key.tonic) % 12
        self.constants = (
            *metre_columns(span.metre),
            *(span.first // 3, span.last // 3, plan.key.is_minor, _MODES.index(plan.key.mode)),
            *(key_change, plan.lines, 1 + planned.plan.lines if planned else 0, bar.given),
            sum(1 << bit for bit, part in enumerate(PARTS) if part in unsaid),
            *(self.source, 1 + FURTHEST_MOVE + plan.move if self.source else 0),
            *(bar.aim.bars_left, bar.aim.cadence, bar.aim.closing, bar.aim.tempo, bar.aim.level),
            *style,
        )

    def _harmony(
        self, chords: list[tuple[int, Chord | None]], key: Key
    ) -> tuple[int, int, int, int, tuple[int, ...]]:
        """From a slot on: the root, the bass and the next root as pitches, when the chord
        changes, and the columns that describe both chords."""
        changes = (after for (_, before), after in pairwise(chords) if after[1] != before)
        end, following = next(changes, (chords[0][0] + 3 * FAR, None))
        pitches, columns = [], []
        for chord in chords[0][1], following:
            code, inversion = chord_codes(chord, key)
            root = chord and self.tonic + code % 12
            pitches += [root or 0, root + inversion if root else 0]
            columns += [code // 12, code and 1 + code % 12, code and 1 + (code + inversion) % 12]
        columns.append(chord_codes(chords[0][1], key)[1])
        return pitches[0], pitches[1], pitches[2], end, tuple(columns)

    def attacks_left(self, hand: int, done: int) -> int:
        if not self._attacks:
            return 0
        return 1 + min(max(round(attack_count(self._attacks[hand])) - done, 0), MOST_ATTACKS_LEFT)


def _in_view(bar: EncodedBar, following: EncodedBar | None) -> list[tuple[EncodedBar, int]]:
    """Each with the time of its downbeat."""
    return (
        [(bar, 0), (following, bar.span.last - following.span.first)] if following else [(bar, 0)]
    )


def metre_columns(metre: Metre) -> tuple[int, int]:
    return min(metre.count, 16), min(metre.unit.bit_length() - 1, 6)
