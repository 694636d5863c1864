"""Real performances aligned to their scores, from `.match` files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from xunpu.errors import InputError
from xunpu.files import read_input
from xunpu.inference import Array
from xunpu.performance.features import moving_mean
from xunpu.performance.timeline import Timeline
from xunpu.score import Measure, Metre, Pitch, Tone

# Older files spell the played note, and give a second release that counts the pedal.
_NOTE = re.compile(
    r"^snote\([^,]*,\[(\w),([n#bx]+)\],(-?\d+),[^,]*,[^,]*,[^,]*,(-?[\d.]+),(-?[\d.]+),\[(.*?)\]\)"
    r"-note\([^,]*,(?:\[.*?\],\d+,(\d+),(\d+),\d+|\d+,(\d+),(\d+)),(\d+)",
    re.MULTILINE,
)
_METRE = re.compile(r"^(?:scoreprop|meta)\(timeSignature,(\d+/\d+)", re.MULTILINE)
_PEDAL = re.compile(r"^sustain\((\d+),(\d+)\)", re.MULTILINE)
_CLOCK = re.compile(r"midiClockUnits,(\d+).*?midiClockRate,(\d+)", re.DOTALL)
_SHORTEST = 0.05  # seconds that a note counts as being written for
_MOST_DELAY, _HELD_SHARES = 0.12, (0.15, 1.3)  # beyond these, the alignment is at fault
_PEDAL_DOWN = 64


@dataclass(frozen=True)
class AlignedPerformance:
    """The score, and for each of its tones what was played."""

    timeline: Timeline
    onsets: Array  # seconds
    releases: Array
    velocities: Array
    is_pedalled: Array

    def seconds_at(self, quarters: Array) -> Array:
        places, chord = np.unique(
            [float(tone.onset) for tone in self.timeline.tones], return_inverse=True
        )
        return np.interp(quarters, places, np.bincount(chord, self.onsets) / np.bincount(chord))

    def beat_times(self) -> tuple[Array, Array]:
        """Beats and downbeats, in seconds."""
        timeline, tones = self.timeline, self.timeline.tones
        beats = np.add.outer(timeline.starts, [float(b) for b in timeline.measures[0].metre.beats])
        inside = (beats >= float(tones[0].onset)) & (beats <= float(tones[-1].onset))
        return self.seconds_at(beats[inside]), self.seconds_at(beats[:, 0][inside[:, 0]])

    def expression(self) -> Array:
        """(tones, 4), as in `Expression`, but with the logarithm of the share held."""
        tones, barlines = self.timeline.tones, np.array(self.timeline.starts)
        onsets, ends = (
            np.array([float(getattr(t, edge)) for t in tones]) for edge in ("onset", "end")
        )
        even = np.interp(onsets, barlines, self.seconds_at(barlines))
        written = np.maximum(self.seconds_at(ends) - self.seconds_at(onsets), _SHORTEST)
        return np.column_stack(
            [
                self.velocities - moving_mean(self.velocities, 60),
                np.clip(self.onsets - even, -_MOST_DELAY, _MOST_DELAY),
                np.log(np.clip((self.releases - self.onsets) / written, *_HELD_SHARES)),
                self.is_pedalled,
            ]
        )


def read_match(path: Path) -> AlignedPerformance:
    """Raises `InputError` unless the piece keeps one metre, which this reader needs."""
    text = read_input(path).decode(errors="replace")
    metres, clock, found = set(_METRE.findall(text)), _CLOCK.search(text), _NOTE.findall(text)
    if len(metres) != 1 or not clock or len(found) < 100:
        raise InputError(f"{path} changes metre, or is no usable match file")
    metre, tick = Metre.parse(metres.pop()), int(clock[2]) / int(clock[1]) / 1e6
    found.sort(key=lambda note: float(note[3]))
    # Beats count from the first downbeat, which an upbeat precedes.
    upbeat = metre.quarters if float(found[0][3]) < 0 else 0

    def quarters(beats: str) -> Fraction:
        return Fraction(beats).limit_denominator(48) * 4 / metre.unit + upbeat

    tones = []
    for letter, sign, octave, start, end, marks, *_ in found:
        midi = Pitch(
            letter.upper(), sign.count("#") + 2 * sign.count("x") - sign.count("b"), int(octave)
        ).midi
        is_upper = "staff1" in marks if "staff" in marks else midi >= 60
        tones.append(
            Tone(
                quarters(start),
                quarters(end) - quarters(start),
                midi,
                0,
                2 - is_upper,
                marks=tuple(marks.split(",")),
            )
        )
    onsets, releases, velocities = np.array([[*filter(None, note[6:])] for note in found], float).T
    pedals = np.array([(0, 0), *_PEDAL.findall(text)], float)
    is_pedalled = (
        pedals[np.searchsorted(pedals[:, 0], (onsets + releases) / 2, "right") - 1, 1]
        >= _PEDAL_DOWN
    )
    count = int(tones[-1].onset / metre.quarters) + 1
    starts = [float(index * metre.quarters) for index in range(count + 1)]
    measures = [Measure("", "", metre.quarters, metre, (0,))] * count
    tempos = list(_tempos(tones, onsets * tick))
    return AlignedPerformance(
        Timeline(measures, starts, starts[:-1], tones, tempos),
        onsets * tick,
        releases * tick,
        velocities,
        is_pedalled,
    )


def _tempos(tones: list[Tone], seconds: Array, stretch: int = 300) -> Iterator[tuple[float, float]]:
    """The pace of long stretches: what a tempo mark would say, and nothing of the rubato."""
    for first in range(0, max(len(tones) - stretch // 2, 1), stretch):
        last = min(first + stretch, len(tones) - 1)
        quarters = float(tones[last].onset - tones[first].onset)
        rate = 60 * quarters / max(seconds[last] - seconds[first], 1)
        yield float(tones[first].onset) if first else 0.0, max(rate, 10)
