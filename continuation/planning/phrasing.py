"""Phrases for new bars: where they end, how they close, and which bars state a theme again."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from statistics import median

from continuation.encoding.events import BASS, melody_line
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import halves, key_code, slot_ranges
from continuation.encoding.style import PhraseEnd
from continuation.task import NewBar
from xunpu.score import Chord, Key

_SHORT, _LONG = 4, 8  # bars to a phrase
_LONGEST_THEME = 17  # bars, with an upbeat


def usual_length(ends: Sequence[PhraseEnd], is_sung: bool) -> int:
    """Of the reference's last few phrases. A chorale's lines may be as short as two bars."""
    lengths = [b - a for a, b in pairwise([-1, *(end.bar for end in ends)])][-3:]
    if lengths and is_sung:
        return min(max(round(median(lengths)), 2), _LONG)
    return _SHORT if lengths and median(lengths) <= _SHORT + 1 else _LONG


def phrase_lengths(bars: int, usual: int) -> list[int]:
    """What is left over lengthens the last phrase, or makes one of its own."""
    count, left = divmod(bars, usual)
    if not count:
        return [bars]
    return [usual] * count + [left] if left >= _SHORT else [usual] * (count - 1) + [usual + left]


def ends_of(
    lengths: Sequence[int], first: int, goal: Key, home: Key, is_closed: bool, answers: bool
) -> list[PhraseEnd]:
    """Of phrases that start at bar `first`. Open and closed ones alternate towards the last; but
    if the first `answers` an open phrase, it closes."""
    cadences = ["PAC" if back % 2 == 0 else "HC" for back in reversed(range(len(lengths)))]
    cadences[0] = "PAC" if answers else cadences[0]
    cadences[-1] = "PAC" if is_closed else "HC"
    ends = [
        PhraseEnd(first + stop - 1, cadence, key_code(goal, home))
        for stop, cadence in zip(accumulate(lengths), cadences, strict=True)
    ]
    return [*ends[:-1], ends[-1]._replace(closing="double bar")]


def _last_chord(bar: EncodedBar) -> Chord | None:
    return next((chord for chord in reversed(bar.plan.chords) if chord), None)


def ends_on_the_tonic(bars: Sequence[EncodedBar], home: Key) -> bool:
    chord = _last_chord(bars[-1]) if bars else None
    return chord is not None and (chord.root - home.tonic) % 12 == 0


def is_antecedent(reference: Sequence[EncodedBar], home: Key) -> bool:
    """Whether it is an opening of four or eight bars that stops on the dominant."""
    full = [bar for bar in reference if not bar.span.first]
    chord = _last_chord(reference[-1]) if reference else None
    is_dominant = chord is not None and (chord.root - home.tonic) % 12 == 1
    return len(full) in (_SHORT, _LONG) and is_dominant and home.mode in ("major", "minor")


def opening_bars(reference: Sequence[EncodedBar], home: Key) -> set[int]:
    """If the reference is a theme that has closed, its first two bars and their restatements."""
    if len(reference) > _LONGEST_THEME or not ends_on_the_tonic(reference, home):
        return set()
    opening = set(range(2 + bool(reference[0].span.first)))
    for index, bar in enumerate(reference):
        if bar.plan.source and index - bar.plan.source in opening and bar.plan.move % 7 == 0:
            opening.add(index)
    return opening


def restating(bars: Sequence[NewBar], first: int, count: int, lag: int) -> list[NewBar]:
    """With so many bars made from those `lag` before them, at the same pitch."""
    return [
        replace(bar, source=lag, move=0) if first <= index < first + count else bar
        for index, bar in enumerate(bars)
    ]


def opening_on_the_tonic(bars: Sequence[NewBar], first: int, key: Key) -> list[NewBar]:
    return [_choosing(bar, 0, (_tonic(key),)) if i == first else bar for i, bar in enumerate(bars)]


def _tonic(key: Key) -> Chord:
    return Chord(key.tonic, "m" if key.is_minor else "")


def with_cadence(
    bars: Sequence[NewBar], last: int, key: Key, cadence: str, arrives_late: bool, stops: bool
) -> list[NewBar]:
    """With a perfect or half cadence in bar `last`, unless the user's chords say otherwise.

    The goal chord `arrives_late` in the middle of the bar. If the music `stops`, so do its lines.
    """
    result, bar = list(bars), bars[last]
    goal = _tonic(key) if cadence == "PAC" else _dominant(key)
    second_half = halves(bar.span)[1]
    # A half cadence may lean on a six-four, where a bar has room for two chords.
    is_late = arrives_late or (cadence == "HC" and len(bar.span.metre.beats) != 3)
    if bar.symbols:
        goal = bar.symbols[-1][1] or goal
    else:
        both = slice(max(last - 1, 0), last + 1)
        arrival = second_half.start if second_half and is_late else 0
        result[both] = _arriving(result[both], key, goal, arrival)
    if stops:
        latest = second_half.start if second_half else bar.span.first
        latest = max(latest, bar.symbols[-1][0]) if bar.symbols else latest
        result[last] = _stopping(result[last], goal, (goal.root - key.tonic) % 12 == 0, latest)
    return result


def _dominant(key: Key) -> Chord:
    if key.scale[4] != 7 or key.scale[1] == 1:  # such a mode has no triad on its fifth
        return Chord(key.tonic - 1, "m")
    has_leading_note = key.mode == "minor" or key.scale[6] == 11
    return Chord(key.tonic + 1, "" if has_leading_note else "m")


def _arriving(bars: list[NewBar], key: Key, goal: Chord, arrival: int) -> list[NewBar]:
    """On `goal` from tick `arrival` of the last bar; on a major or minor tonic, by its dominant."""
    result, before = [replace(bar, key=bar.key or key) for bar in bars], None
    for index, bar in enumerate(bars):
        for slot, ticks in enumerate(slot_ranges(bar.span)):
            if ticks and index == len(bars) - 1 and ticks.start >= arrival:
                result[index] = _choosing(result[index], slot, (goal,))
            elif ticks:
                before = index, slot
    if before and goal == _tonic(key) and key.mode in ("major", "minor"):
        (index, slot), dominant = before, _dominant(key)
        result[index] = _choosing(result[index], slot, (dominant, replace(dominant, quality="7")))
    return result


def _choosing(bar: NewBar, slot: int, chords: tuple[Chord, ...]) -> NewBar:
    if bar.symbols:
        return bar
    return replace(bar, chords=(*bar.chords[:slot], chords, *bar.chords[slot + 1 :]))


def _stopping(bar: NewBar, goal: Chord, is_home: bool, latest: int) -> NewBar:
    melody = melody_line(bar.allowed)
    tones = goal.tones[:1] if is_home else goal.tones[:3]
    last_notes = {melody: frozenset(7 * tone % 12 for tone in tones)}
    last_notes[BASS] = frozenset([7 * goal.lowest % 12])
    needed = bar.needed | bar.allowed & (1 << melody | 1 << BASS)
    return replace(bar, needed=needed, last_notes=last_notes, last_attack=latest)
