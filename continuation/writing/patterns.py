"""Accompanying patterns: a bar's rhythm and outline, for the model to put each chord into."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle

from continuation.encoding.events import (
    BASS,
    HANDS,
    SOLO,
    SOPRANO,
    BarSpan,
    Event,
    Events,
    Sonority,
    events_of,
    in_ticks,
)
from continuation.encoding.passage import EncodedBar
from xunpu.errors import OptionError
from xunpu.score import Metre

Pattern = dict[int, list[Sonority]]  # by line, timed from the downbeat
Figure = Sequence[tuple[int, ...]]  # what is struck at each pulse; () rests, and HOLD holds

NO_PATTERN = "No left hand is written, so the other score's pattern was not used."
HOLD = (-1,)
_LOW, _CHORD, _LEFT_CHORD = (43,), (59, 62, 67), (50, 55, 59)
_BROKEN, _ALBERTI = ((59,), (62,), (67,), (62,)), ((48,), (55,), (52,), (55,))
_OPEN, _WALKING = ((43,), (50,), (59,), (50,)), ((48,), (55,), (52,))
_SLOW, _FAST = 84, 116  # beats a minute


def usual_patterns(metre: Metre, tempo: float, hands: int) -> list[Pattern]:
    """For both hands under a tune, or for the left alone; the best suited to the pace first."""
    beats, _, group = _pulses(metre)
    pace = tempo * beats / metre.quarters * (1.5 if metre.is_compound else 1)
    best = 0 if pace < _SLOW else 2 if pace >= _FAST or group == 6 else 1
    names = ("open", "alberti", "oom-pah") if hands == 1 else ("broken", "repeated", "after-beats")
    ranked = sorted(range(len(names)), key=lambda index: abs(index - best))
    return [named_pattern(names[index], metre) for index in ranked]


def _pulses(metre: Metre) -> tuple[int, int, int]:
    """A bar's beats, its pulses, and the pulses from one note of the bass to the next."""
    beats = len(metre.beats)
    if metre.is_compound and beats > 1:
        return beats, 3 * beats, 3
    if beats == 1 or in_ticks(metre.quarters) % beats:  # 3/8 and 7/8 go by eighths
        beats = metre.count
    return beats, 2 * beats, 6 if beats % 3 == 0 else 2 * beats if beats % 2 else min(beats, 4)


def named_pattern(name: str, metre: Metre) -> Pattern:
    beats, pulses, group = _pulses(metre)
    beat = pulses // beats
    stride = beat if group > beat else 1  # from the bass to the chords after it

    def held(pitches: tuple[int, ...], length: int) -> list[tuple[int, ...]]:
        return [pitches, *[HOLD] * (length - 1)]

    def after_beats(first: tuple[int, ...], chord: tuple[int, ...]) -> Figure:
        return held(first, stride) + held(chord, stride) * (group // stride - 1)

    def broken(notes: Figure) -> Figure:
        return notes[:3] if beat == 3 else notes if pulses % 4 == 0 else [*notes, *notes[2:]]

    figures: dict[str, dict[int, Figure]] = {
        "broken": {SOPRANO: broken(_BROKEN), BASS: held(_LOW, 3 if beat == 3 else max(group, 4))},
        "repeated": {SOPRANO: held(_CHORD, beat), BASS: held(_LOW, group)},
        "after-beats": {SOPRANO: after_beats((), _CHORD), BASS: held(_LOW, group)},
        "open": {BASS: broken(_OPEN)},
        "alberti": {BASS: broken(_ALBERTI)},
        "oom-pah": {BASS: after_beats(_LOW, _LEFT_CHORD)},
        "walking": {
            BASS: [
                pulse for note in _WALKING[: 3 if beats == 3 else 2] for pulse in held(note, beat)
            ]
        },
    }
    length = in_ticks(metre.quarters)
    return {line: _sonorities(figure, pulses, length) for line, figure in figures[name].items()}


def _sonorities(figure: Figure, pulses: int, length: int) -> list[Sonority]:
    sonorities: list[Sonority] = []
    for pulse, pitches in zip(range(pulses), cycle(figure), strict=False):
        start, end = pulse * length // pulses, (pulse + 1) * length // pulses
        if pitches == HOLD:
            sonorities[-1] = sonorities[-1]._replace(end=end)
        else:
            sonorities.append(Sonority(start, end, pitches))
    return [sonority for sonority in sonorities if sonority.pitches]


def pattern_like(bars: Sequence[EncodedBar], metre: Metre, hands: int) -> Pattern:
    """The commonest accompaniment of another piece, in this metre.

    Of a song it is the whole piano part, where both hands are wanted, and else the left hand.
    """
    is_song = hands == 2 and any(bar.plan.lines & 1 << SOLO for bar in bars)
    lines = (*HANDS[2], *(HANDS[1] if is_song else ()))
    full = [
        (bar, [event for event in bar.events if event.line in lines])
        for bar in bars
        if (bar.span.first, bar.span.last) == (0, in_ticks(bar.span.metre.quarters))
        and any(event.line == BASS and event.pitch and not event.position for event in bar.events)
    ]
    if not full:
        raise OptionError("the score to take the texture from has no accompaniment")

    def rhythm(events: Events) -> tuple[object, ...]:
        return tuple((e.position, e.line, e.ticks, bool(e.pitch)) for e in events)

    commonest = Counter(rhythm(events) for _, events in full).most_common(1)[0][0]
    alike = [(bar, events) for bar, events in full if rhythm(events) == commonest]
    bar, events = min(alike, key=lambda found: len(set(found[0].plan.chords) - {None}))
    if bar.span.metre.is_compound != metre.is_compound:
        raise OptionError(f"a texture in {bar.span.metre} does not fit music in {metre}")
    pattern, length = pattern_of(events), in_ticks(metre.quarters)
    pattern = _restarted(pattern, range(0, length, bar.span.last), length)
    if hands == 2 and SOPRANO not in pattern:
        pattern[SOPRANO] = [Sonority(0, length, _CHORD)]
    return pattern


def pattern_of(events: Iterable[Event]) -> Pattern:
    pattern: Pattern = {}
    for position, line, pitch, ticks, *_ in events:
        own = pattern.setdefault(line, []) if pitch else []
        struck = own.pop().pitches if own and own[-1].start == position else ()
        own.append(Sonority(position, position + ticks, (*struck, pitch)))
    return pattern


def _restarted(pattern: Pattern, starts: Sequence[int], end: int) -> Pattern:
    stretches = list(zip(starts, [*starts[1:], end], strict=True))
    return {
        line: [
            sonority._replace(start=first + sonority.start, end=min(first + sonority.end, last))
            for first, last in stretches
            for sonority in sonorities
            if first + sonority.start < last
        ]
        for line, sonorities in pattern.items()
    }


def in_bar(
    pattern: Pattern, span: BarSpan, changes: Sequence[int] = (), is_last: bool = False
) -> Events:
    """The pattern's events, starting again at each change of chord.

    A chord that is too short for the pattern to show it is struck at once, and so is the last.
    """
    starts = sorted({span.first, *changes})
    lines: Pattern = {line: [] for line in pattern}
    for first, last in zip(starts, [*starts[1:], span.last], strict=True):
        part = _restarted(pattern, [first], last)
        classes = {
            pitch % 12 for sonorities in part.values() for s in sonorities for pitch in s.pitches
        }
        is_block = len(classes) < 2 + (len(pattern) > 1) or (is_last and last == span.last)
        for line, sonorities in (
            dict(_block(pattern, first, last)).items() if is_block else part.items()
        ):
            lines[line] += sonorities
    return events_of(lines, [span._replace(downbeat=0)])[0]


def _block(pattern: Pattern, first: int, last: int) -> Iterator[tuple[int, list[Sonority]]]:
    if SOPRANO in pattern:
        yield SOPRANO, [Sonority(first, last, _CHORD)]
    yield BASS, [Sonority(first, last, _LOW if SOPRANO in pattern else (48, 52, 55))]
