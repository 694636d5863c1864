"""Choosing the best of several candidates."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from continuation.encoding.events import Step
from continuation.encoding.plan import QUALITIES, chord_tones, second_chord_from
from continuation.planning.planner import Brief
from continuation.writing.motifs import top_line

Bars = Sequence[Sequence[Step]]


def _attacks(bar: Sequence[Step]) -> frozenset[tuple[int, int]]:
    return frozenset((step.position, step.pitch) for step in bar)


def _melody(bars: Bars) -> list[int]:
    return [pitch for bar in bars for pitch in top_line(bar).values()]


def overlap(first: Bars, second: Bars) -> float:
    """The share of attacks that two drafts have in common."""
    a, b = (
        {(i, *attack) for i, bar in enumerate(bars) for attack in _attacks(bar)}
        for bars in (first, second)
    )
    return len(a & b) / max(len(a), len(b), 1)


def _motifs(melody: list[int]) -> list[tuple[int, ...]]:
    """Four moves at a time, each a repeat, step, skip or leap, up or down."""
    moves = [int(np.sign(b - a)) * min(3, (abs(b - a) + 1) // 2) for a, b in pairwise(melody)]
    return [tuple(moves[index : index + 4]) for index in range(len(moves) - 3)]


def _cadence(new: Bars, brief: Brief) -> float:
    """For sounding the chord that leads to the last, over its root, and for arriving by step."""
    plan = brief.plans[-2]
    leading = [step for step in new[-2] if step.position >= second_chord_from(plan)] or new[-2]
    tune = _melody(new[-2:])
    if not leading or len(tune) < 2:
        return 0.0
    in_chord = np.mean([step.pitch % 12 in chord_tones(plan.second_chord) for step in leading])
    on_root = min(step.pitch for step in leading) % 12 == (plan.second_chord - 1) // len(QUALITIES)
    return float(0.8 * in_chord + 0.3 * on_root - 0.05 * max(abs(tune[-1] - tune[-2]) - 2, 0))


def merit(
    new: Bars, log_chance: float, reference: Bars, brief: Brief, motif_weight: float
) -> float:
    """Higher for likely music that joins smoothly, keeps key and motifs, and repeats no bar."""
    notes = [step for bar in new for step in bar]
    if not notes:
        return -np.inf
    heard, repeats = {_attacks(bar) for bar in reference}, 0
    for bar in new:
        repeats += _attacks(bar) in heard
        heard.add(_attacks(bar))
    recent = [bar for bar in reference if bar][-8:] or list(new)
    old, melody = _melody(recent), _melody(new)
    known = set(_motifs(old))
    reuse = np.mean([motif in known for motif in _motifs(melody)] or [False])
    own = _motifs(melody)
    recurrence = 1 - len(set(own)) / len(own) if own else 0  # a passage should work its own ideas
    join = abs(melody[0] - old[-1]) if old and melody and reference else 0
    scale = {step.pitch % 12 for bar in recent for step in bar}
    foreign = np.mean([step.pitch % 12 not in scale for step in notes])
    body = new[:-1] if brief.closes else new
    density = np.log(
        (1 + np.mean([len(bar) for bar in body])) / (1 + np.mean([len(bar) for bar in recent]))
    )
    ends_on_root = (
        bool(melody) and (melody[-1] - min(step.pitch for step in new[-1] or notes)) % 12 == 0
    )
    return float(
        0.6 * log_chance / len(notes)
        - 4.0 * repeats / len(new)
        + motif_weight * reuse
        + 1.5 * min(recurrence, 0.5)
        - 0.04 * max(0, join - 5)
        - 2.0 * max(foreign - 0.08, 0)
        - 1.5 * max(abs(density - brief.lean) - 0.15, 0)
        + 0.25 * ends_on_root
        + (_cadence(new, brief) if brief.closes else 0)
    )
