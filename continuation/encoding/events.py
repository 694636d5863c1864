"""Music as the note model reads it: bars of events, in up to five lines.

A line that sounds in a bar fills it, with notes, chords and rests, and a note that crosses a
barline is tied. Events are in order of time, then of line, then from a chord's outer note
inwards; so the events written so far settle where the next one lies. Times are ticks, `GRID` to
the quarter. Changing anything here means training the models anew.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from xunpu.notation.rhythm import GRID
from xunpu.score import Metre, Score, Tone

# The outer voices come first, as a composer writes them. SOLO is a singer or a melody instrument.
SOLO, SOPRANO, BASS, TENOR, ALTO = LINES = range(5)
# The lines that one player has: the soloist, the right hand and the left.
HANDS = ((SOLO,), (SOPRANO, ALTO), (BASS, TENOR))
HAND_OF_LINE = (0, 1, 2, 2, 1)

REST, LOWEST, HIGHEST = 0, 21, 108  # pitches
LONGEST_EVENT, LONGEST_BAR = 6 * GRID, 12 * GRID
TOUCHES = ("", "fermata", "trill-mark", "slur-start", "slur-stop", "staccato", "accent")


class Event(NamedTuple):
    position: int  # from the bar's downbeat
    line: int
    pitch: int
    ticks: int
    is_tied: bool = False  # from the note before
    touch: int = 0


Events = Sequence[Event]


class BarSpan(NamedTuple):
    """Where a bar lies. `downbeat` is in the piece's time, and an upbeat has `first` above 0."""

    downbeat: int
    first: int
    last: int
    metre: Metre
    measure: int  # its index in the score

    @property
    def start(self) -> int:
        return self.downbeat + self.first

    @property
    def end(self) -> int:
        return self.downbeat + self.last


class Sonority(NamedTuple):
    """What one line strikes at once, in the piece's time."""

    start: int
    end: int
    pitches: tuple[int, ...]
    touch: int = 0
    tied: tuple[int, ...] = ()  # the pitches that sound on from before


def in_ticks(quarters: Fraction) -> int:
    return (2 * GRID * quarters.numerator + quarters.denominator) // (2 * quarters.denominator)


def spans_of(score: Score) -> list[BarSpan]:
    """A span for each measure, or several if it is longer than the longest bar."""
    spans = []
    for index, (measure, start) in enumerate(zip(score.measures, score.starts(), strict=False)):
        first, metre = in_ticks(score.lead_in(index)), measure.metre
        downbeat = in_ticks(start) - first
        last = max(in_ticks(start + measure.length) - downbeat, first + 1)
        size = in_ticks(metre.quarters) if 2 <= metre.quarters <= LONGEST_BAR // GRID else 4 * GRID
        size = size if last > LONGEST_BAR else LONGEST_BAR
        spans += [
            BarSpan(downbeat + at, max(0, first - at), min(size, last - at), metre, index)
            for at in range(first // size * size, last, size)
        ]
    return spans


def touch_of(tones: Iterable[Tone]) -> int:
    marks = [mark for tone in tones for mark in tone.marks]
    return next((i for i, name in enumerate(TOUCHES) if name in marks), 0) if marks else 0


def bits(lines: Iterable[int]) -> int:
    return sum({1 << line for line in lines})


def melody_line(lines: int) -> int:
    """Of a set of lines, as bits."""
    return SOLO if lines & 1 << SOLO else SOPRANO


def lines_in(events: Events) -> int:
    return bits(event.line for event in events)


def outer_notes(events: Events, line: int) -> list[Event]:
    """A line's notes, and of its chords the outer ones."""
    own = {e.position: e for e in reversed(events) if e.line == line and e.pitch}
    return [*reversed(own.values())]


def in_order(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda e: (e.position, e.line, e.pitch * _INWARDS[e.line]))


_INWARDS = (-1, -1, 1, 1, -1)


def events_of(lines: dict[int, list[Sonority]], spans: Sequence[BarSpan]) -> list[list[Event]]:
    """Each span's events. A line's sonorities are in order, and don't overlap."""
    starts = [span.start for span in spans]
    cut: list[dict[int, list[Sonority]]] = [defaultdict(list) for _ in spans]
    for line, sonorities in lines.items():
        for sonority in sonorities:
            index = max(bisect_right(starts, sonority.start) - 1, 0)
            while index < len(spans) and starts[index] < sonority.end:
                if sonority.start < spans[index].end:
                    cut[index][line].append(sonority)
                index += 1
    return [
        in_order(e for line, sonorities in bar.items() for e in _filling(line, sonorities, span))
        for bar, span in zip(cut, spans, strict=True)
    ]


def _filling(line: int, sonorities: list[Sonority], span: BarSpan) -> Iterator[Event]:
    now = span.first
    for sonority in sonorities:
        start = max(sonority.start - span.downbeat, now)
        end = min(sonority.end - span.downbeat, span.last)
        for at in range(now, start, LONGEST_EVENT):
            yield Event(at, line, REST, min(start - at, LONGEST_EVENT))
        pitches = sorted(set(map(_on_the_keyboard, sonority.pitches)), reverse=_INWARDS[line] < 0)
        for at in range(start, end, LONGEST_EVENT):
            is_held = at + span.downbeat > sonority.start
            for depth, pitch in enumerate(pitches):
                touch = 0 if is_held or depth else sonority.touch
                is_tied = is_held or pitch in sonority.tied
                yield Event(at, line, pitch, min(end - at, LONGEST_EVENT), is_tied, touch)
        now = end
    for at in range(now, span.last, LONGEST_EVENT):
        yield Event(at, line, REST, min(span.last - at, LONGEST_EVENT))


def _on_the_keyboard(pitch: int) -> int:
    return max(min(pitch, HIGHEST - (HIGHEST - pitch) % 12), LOWEST + (pitch - LOWEST) % 12)
