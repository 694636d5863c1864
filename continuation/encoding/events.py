"""Music as the model reads it: one step for each barline, and one for each note.

Within a bar, steps are ordered by position, then line, then pitch. A line is one of two voices
in one of two hands. Changing anything here means training the model anew.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from xunpu.notation.rhythm import GRID
from xunpu.notation.voices import separate_voices
from xunpu.score import Tone

BARLINE = 12 * GRID  # the position that stands for "next bar"; no bar is longer
LINES = ((2, 1), (2, 2), (1, 2), (1, 1))  # (staff, voice), from the bass up to the melody
DURATIONS = (1, 2, 3, 4, 6, 8, 9, 10, 12, 15, 16, 18, 20, 21, 24, 27, 28, 30, 32, 36, 40, 42, 48,
             54, 60, 66, 72, 78, 84, 96, 108, 120, 144, 168, 192)  # fmt: skip
TOUCHES = ("", "staccato", "accent", "slur-start", "slur-stop", "trill-mark")

_DURATION_CLASS = [max(0, bisect_right(DURATIONS, ticks) - 1) for ticks in range(DURATIONS[-1] + 1)]


class Step(NamedTuple):
    position: int  # GRID to the quarter, from the bar's downbeat
    line: int = 0
    pitch: int = 0
    duration: int = 0  # an index into DURATIONS
    touch: int = 0


class Bar(NamedTuple):
    """In steps of GRID. `downbeat` is in the piece's time, and an upbeat has `first` above 0."""

    downbeat: int
    first: int
    last: int
    measure: int  # its index in the score


def on_grid(quarters: Fraction) -> int:
    return (2 * GRID * quarters.numerator + quarters.denominator) // (2 * quarters.denominator)


def steps_of(tones: Sequence[Tone], bars: Sequence[Bar]) -> list[list[Step]]:
    """Each bar's notes, from tones on staves 1 and 2."""
    starts = [bar.downbeat + bar.first for bar in bars]
    steps: list[set[Step]] = [set() for _ in bars]
    timed = [_in_ticks(tone) for tone in tones if tone.duration]
    for staff in (1, 2):
        own = _outer_voice_first([tone for tone in timed if tone.staff == staff], starts)
        for voice, chords in enumerate(separate_voices(own), 1):
            line = LINES.index((staff, voice))
            for chord in chords:
                onset, marks = int(chord[0].onset), [mark for t in chord for mark in t.marks]
                index = bisect_right(starts, onset) - 1
                if index >= 0 and (position := onset - bars[index].downbeat) < bars[index].last:
                    duration = _DURATION_CLASS[min(int(chord[0].duration), DURATIONS[-1])]
                    touch = next((i for i, name in enumerate(TOUCHES) if name in marks), 0)
                    steps[index] |= {Step(position, line, t.midi, duration, touch) for t in chord}
    return [sorted(bar) for bar in steps]


def _in_ticks(tone: Tone) -> Tone:
    """Whole numbers stand in for fractions, which makes preparing a corpus much faster."""
    onset: Any = on_grid(tone.onset)
    length: Any = max(1, on_grid(tone.end) - onset)
    return Tone(onset, length, tone.midi, 0, tone.staff, tone.voice, marks=tone.marks)


def _outer_voice_first(tones: list[Tone], starts: list[int]) -> list[Tone]:
    """Call the outermost written voice of each bar 1, and all others 2."""
    pitches: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for tone in tones:
        pitches[bisect_right(starts, tone.onset)][tone.voice].append(
            tone.midi * (3 - 2 * tone.staff)
        )
    outer = {
        bar: max(voices.items(), key=lambda item: np.mean(item[1]) if len(voices) > 1 else 0)[0]
        for bar, voices in pitches.items()
    }
    for tone in tones:
        tone.voice = 1 if tone.voice == outer[bisect_right(starts, tone.onset)] else 2
    return tones


def tones_from(steps: Sequence[Sequence[Step]], bars: Sequence[Bar]) -> list[Tone]:
    tones = []
    for bar, notes in zip(bars, steps, strict=True):
        for step in notes:
            onset, length = (
                Fraction(bar.downbeat + step.position, GRID),
                Fraction(DURATIONS[step.duration], GRID),
            )
            tone = Tone(onset, length, step.pitch, 0, *LINES[step.line])
            tones.append(replace(tone, marks=(TOUCHES[step.touch],)) if step.touch else tone)
    return tones
