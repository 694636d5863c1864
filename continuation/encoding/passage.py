"""A score as the model's bars, notes and plans, whether it is a reference or training music."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from continuation.encoding.events import BARLINE, Bar, Step, on_grid, steps_of
from continuation.encoding.plan import (
    CHORDS,
    GOALS,
    Plan,
    chord_code,
    second_chord_from,
    tempo_class,
)
from structure.evidence import Evidence
from structure.frames import TICKS
from structure.harmony import local_keys
from structure.phrases import find_boundaries, phrase_end_chances
from structure.vocabulary import CADENCES, CHORD_TYPES
from xunpu.notation.rhythm import GRID
from xunpu.score import Key, Metre, Score, Tone
from xunpu.score.marks import LEVELS, tempo_changes

_QUALITY_OF_TYPE = {"m": "minor", "mm7": "minor", "o": "diminished", "o7": "diminished",
                    "%7": "diminished", "Ger": "diminished", "It": "diminished",
                    "Mm7": "seventh", "+7": "seventh", "Fr": "seventh"}  # fmt: skip
# The analysis's chords, by root and type, to the plan's plainer ones.
_PLAINER = np.eye(CHORDS)[
    [
        chord_code(root, _QUALITY_OF_TYPE.get(kind, "major"))
        for root in range(12)
        for kind in CHORD_TYPES
    ]
]


@dataclass(frozen=True)
class Passage:
    bars: list[Bar]
    notes: list[list[Step]]
    plans: list[Plan]
    keys: list[Key]


def bars_of(
    start: Fraction, length: Fraction, lead_in: Fraction, metre: Metre, measure: int
) -> list[Bar]:
    """A measure as one bar, or as several if it is longer than the model's longest."""
    downbeat, first, last = on_grid(start - lead_in), on_grid(lead_in), on_grid(lead_in + length)
    if last <= BARLINE:
        return [Bar(downbeat, first, max(last, first + 1), measure)]
    size = on_grid(metre.quarters) if 2 <= metre.quarters <= BARLINE // GRID else 4 * GRID
    return [
        Bar(downbeat + at, max(0, first - at), min(size, last - at), measure)
        for at in range(first // size * size, last, size)
    ]


def blank_plan(bar: Bar, metre: Metre) -> Plan:
    return Plan(
        min(metre.count, 16), min(metre.unit.bit_length() - 1, 6), bar.first // 3, bar.last // 3
    )


def key_code(key: Key) -> int:
    return 1 + 2 * key.pitch_class + key.is_minor


def shift_to_home(code: int) -> int:
    """The smallest transposition to C major or A minor, in which the model reads everything."""
    tonic, is_minor = divmod(code - 1, 2)
    return (9 * is_minor - tonic + 6) % 12 - 6


def passage_of(
    score: Score, played: Sequence[Tone], evidence: Evidence, within: range | None = None
) -> Passage:
    """`played` are the tones to be continued, and `within` the measures wanted, counted from 1."""
    starts, measures = score.starts(), score.measures
    bars = [
        bar
        for index, m in enumerate(measures)
        for bar in bars_of(starts[index], m.length, score.lead_in(index), m.metre, index)
    ]
    frames, keys_by_frame = evidence.frames, local_keys(evidence)
    chords = evidence.chance("chord") @ _PLAINER
    ends = [boundary.after - 1 for boundary in find_boundaries(phrase_end_chances(evidence))]
    cadences = evidence.log_odds["cadence"].argmax(1)
    plans, keys, level, tempo = [], [], 0, 0
    for bar in bars:
        measure = measures[bar.measure]
        plan = blank_plan(bar, measure.metre)
        edges = np.clip([bar.first, second_chord_from(plan), bar.last], bar.first, bar.last)
        ticks = (bar.downbeat + edges) * (TICKS // GRID)
        first, middle = frames.at(ticks[:2])
        first_end, last = frames.at(np.maximum(ticks[1:] - 1, ticks[:2])) + 1
        marked = [d.text for d in measure.directions if d.kind == "dynamic" and d.text in LEVELS]
        level = 1 + LEVELS.index(marked[0]) if marked else level
        tempo = next((tempo_class(rate) for _, rate in tempo_changes(measure)), tempo)
        keys.append(keys_by_frame[middle])
        plan = replace(
            plan,
            key=key_code(keys[-1]),
            intensity=level,
            tempo=tempo,
            chord=int(chords[first:first_end].sum(0).argmax()),
            second_chord=int(chords[middle:last].sum(0).argmax()),
        )
        if (upcoming := np.searchsorted(ends, bar.measure)) < len(ends):
            end = ends[upcoming]
            goal = {"PAC": "closed", "HC": "open"}.get(CADENCES[cadences[end]], "other")
            plan = replace(plan, bars_left=min(9, end - bar.measure + 1), goal=GOALS.index(goal))
        plans.append(plan)
    inside = [index for index, bar in enumerate(bars) if not within or bar.measure + 1 in within]
    kept = slice(inside[0], inside[-1] + 1) if inside else slice(0)
    return Passage(bars[kept], steps_of(played, bars)[kept], plans[kept], keys[kept])
