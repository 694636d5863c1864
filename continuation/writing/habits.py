"""How the reference is written: the lines, ranges, chords and rhythms that new bars keep to."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from math import gcd, inf

from continuation.encoding.ensemble import Ensemble
from continuation.encoding.events import (
    ALTO,
    BASS,
    HAND_OF_LINE,
    HIGHEST,
    LOWEST,
    SOLO,
    SOPRANO,
    TENOR,
    TOUCHES,
    Event,
    bits,
    in_ticks,
    melody_line,
    outer_notes,
)
from continuation.encoding.passage import EncodedBar
from continuation.encoding.plan import slot_ranges
from continuation.task import Limits
from xunpu.notation.rhythm import GRID
from xunpu.score import Key

RECENT = 16  # bars
CHOIR_RANGES = {SOPRANO: (60, 79), ALTO: (55, 74), TENOR: (48, 67), BASS: (40, 62)}
# For a hand that has not played yet.
_RANGES = {SOLO: (57, 81), SOPRANO: (57, 86), ALTO: (53, 81), TENOR: (43, 69), BASS: (36, 67)}
_CHORD_SIZES = {SOLO: 1, SOPRANO: 3, ALTO: 2, TENOR: 2, BASS: 3}
_REACH, _MELODY_REACH = 6, 3  # semitones beyond the reference's range
_NEEDED_SHARE, _ALLOWED_SHARE = 0.85, 0.12  # of recent bars, in which a line sounds
_RESTFUL_BARS = 2.5  # for which any music may keep one chord
_SUNG_LEAP, _PLAYED_LEAP = 9, 12  # semitones that any melody may leap
_HABIT_SHARE = 0.007  # of notes, for a rhythm or a chord to be a habit
_PENTATONIC_NOTES = 24  # a tune must have so many before its gaps mean anything
_NARROWEST_RANGE = 19  # semitones


def lines_of(ensemble: Ensemble, bars: Sequence[EncodedBar]) -> tuple[int, int]:
    """The lines that must sound in each new bar, and those that may, as bits."""
    recent = [bar for bar in bars if bar.events][-RECENT:]
    if ensemble.texture == "choir" or not recent:
        lines = [line for line in ensemble.staves if recent or line in (SOLO, SOPRANO, BASS)]
        return bits(lines), bits(lines)
    lately, ever = (
        Counter(line for bar in own for line in {event.line for event in bar.events})
        for own in (recent, bars)
    )
    is_outer = {
        line: ensemble.lines_on(staff)[0] == line for line, staff in ensemble.staves.items()
    }
    needed = [n for n in lately if is_outer[n] and lately[n] >= _NEEDED_SHARE * len(recent)]
    allowed = [n for n in ever if is_outer[n] or ever[n] >= _ALLOWED_SHARE * len(recent)]
    return bits(needed), bits(allowed)


def limits_of(
    ensemble: Ensemble, bars: Sequence[EncodedBar], home: Key, is_busier: bool, is_wider: bool
) -> Limits:
    """From all the bars, since any of them may come back."""
    notes = [event for bar in bars for event in bar.events if event.pitch]
    is_keyboard = ensemble.texture not in ("choir", "ensemble")
    touches = {event.touch for event in notes} - {TOUCHES.index("fermata")}
    return Limits(
        {line: _range(line, notes, ensemble, is_wider) for line in _RANGES},
        {
            line: _chord_size(bars, line) or (usual if is_keyboard else 1)
            for line, usual in _CHORD_SIZES.items()
        },
        *_grids([e for bar in bars if _is_on_a_grid(bar) for e in bar.events], is_busier),
        touches=frozenset({0, *touches} if notes else (0, 3, 4, 5)),
        is_keyboard=is_keyboard,
        scale=_scale(notes, home, ensemble),
        widest_leap=_widest_leap(bars, is_sung=ensemble.texture in ("choir", "melody")),
        longest_chord=_longest_chord(bars[-2 * RECENT :]) if bars else inf,
    )


def _chord_size(bars: Sequence[EncodedBar], line: int) -> int:
    """The most notes that the line is in the habit of striking at once; 0 if it has no notes."""
    struck = Counter(
        (i, e.position)
        for i, bar in enumerate(bars)
        for e in bar.events
        if e.pitch and e.line == line
    )
    sizes = sorted(struck.values(), reverse=True)
    return sizes[int(_HABIT_SHARE * len(sizes))] if sizes else 0


def _widest_leap(bars: Sequence[EncodedBar], is_sung: bool) -> int:
    tune = [
        note.pitch for bar in bars for note in outer_notes(bar.events, melody_line(bar.plan.lines))
    ]
    return max([_SUNG_LEAP if is_sung else _PLAYED_LEAP, *(abs(b - a) for a, b in pairwise(tune))])


def _longest_chord(bars: Sequence[EncodedBar]) -> int:
    """So that harmony moves at the reference's pace: its longest root, or a few bars."""
    slots = [
        (chord.root % 12, len(slot))
        for bar in bars
        for slot, chord in zip(slot_ranges(bar.span), bar.plan.chords, strict=True)
        if chord
    ]
    runs = (sum(ticks for _, ticks in run) for _, run in groupby(slots, lambda slot: slot[0]))
    return max([round(_RESTFUL_BARS * in_ticks(bars[-1].span.metre.quarters)), *runs])


def _range(
    line: int, notes: Sequence[Event], ensemble: Ensemble, is_wider: bool
) -> tuple[int, int]:
    if ensemble.texture == "choir" and line in CHOIR_RANGES:
        pitches = [*CHOIR_RANGES[line], *(note.pitch for note in notes if note.line == line)]
        return min(pitches), max(pitches)
    is_own = ensemble.texture == "ensemble"
    pitches = [
        note.pitch
        for note in notes
        if note.line == line or (not is_own and HAND_OF_LINE[note.line] == HAND_OF_LINE[line])
    ]
    if not pitches:
        return _RANGES[line]
    reach = (_MELODY_REACH if line == SOLO or is_own else _REACH) + _MELODY_REACH * is_wider
    # A few notes say little of a range, so it is never less than an octave and a half.
    reach = max(reach, (_NARROWEST_RANGE - max(pitches) + min(pitches)) // 2)
    return max(min(pitches) - reach, LOWEST), min(max(pitches) + reach, HIGHEST)


def _is_on_a_grid(bar: EncodedBar) -> bool:
    """A quintuplet is not, and its rounded onsets would pass for very quick triplets."""
    return all(gcd(GRID, event.position) > 1 for event in bar.events)


def _grids(events: Sequence[Event], is_busier: bool) -> tuple[int, int]:
    """No finer than the reference, and triplets only if it has some."""
    if not events:
        return GRID // 4, GRID // 4
    times = Counter(gcd(GRID, event.position) for event in events)
    usual = [unit for unit, count in times.items() if count > _HABIT_SHARE * len(events)]
    plain = gcd(
        GRID // 2, *(unit for unit in times if unit % 3 == 0 and (unit > 3 or unit in usual))
    )
    plain = max(3, plain // 2) if is_busier else plain
    thirds = [unit for unit in usual if unit % 3]
    return plain, gcd(*thirds) if thirds else plain


def _scale(notes: Sequence[Event], home: Key, ensemble: Ensemble) -> frozenset[int] | None:
    """Of music in a church mode, and of a pentatonic tune."""
    heard = frozenset(note.pitch % 12 for note in notes)
    has_semitone = any((pitch + 1) % 12 in heard for pitch in heard)
    is_pentatonic = len(heard) == 5 and not has_semitone and len(notes) >= _PENTATONIC_NOTES
    if ensemble.texture == "melody" and is_pentatonic and home.pitch_class in heard:
        return heard
    if home.mode in ("major", "minor"):
        return None
    return frozenset((home.pitch_class + degree) % 12 for degree in home.scale)
