"""What can be counted of a passage beside its reference. Good figures don't make good music."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import groupby, pairwise

import numpy as np

from xunpu.notation.spelling import estimate_key
from xunpu.score import Measure, Tone, tones_of

_RECENT = 8


def _tones(measures: Sequence[Measure]) -> list[Tone]:
    return [tone for tone in tones_of(measures) if tone.duration and not tone.is_drum]


def chords_of(measures: Sequence[Measure]) -> list[tuple[Fraction, list[int]]]:
    """Each onset with the pitches struck there, from the lowest."""
    return [
        (at, sorted({t.midi for t in tones}))
        for at, tones in groupby(_tones(measures), lambda t: t.onset)
    ]


def _overlap(first: Iterable[object], second: Iterable[object]) -> float:
    a, b = Counter(first), Counter(second)
    return sum(min(a[value] / a.total(), b[value] / b.total()) for value in a.keys() & b.keys())


def _tune(measures: Sequence[Measure]) -> list[int]:
    tones = _tones(measures)
    upper = [t for t in tones if t.staff == 1] or tones
    return [max(t.midi for t in chord) for _, chord in groupby(upper, lambda t: t.onset)]


def _contours(tune: list[int]) -> list[tuple[int, ...]]:
    moves = [int(np.sign(b - a)) * min(3, (abs(b - a) + 1) // 2) for a, b in pairwise(tune)]
    return [tuple(moves[first : first + 3]) for first in range(len(moves) - 2)]


def measure_passage(reference: Sequence[Measure], passage: Sequence[Measure]) -> dict[str, float]:
    """Both must have notes."""
    recent = reference[-_RECENT:]
    old, new = _tones(recent), _tones(passage)
    tunes, known = [_tune(bars) for bars in (recent, passage)], set(_contours(_tune(reference)))
    gaps = [[b - a for (a, _), (b, _) in pairwise(chords_of(bars))] for bars in (recent, passage)]
    before, after = ([chords_of([measure]) for measure in bars] for bars in (reference, passage))
    return {
        "same key": float(estimate_key(_tones(reference)) == estimate_key(new)),
        "scale overlap": _overlap((t.midi % 12 for t in old), (t.midi % 12 for t in new)),
        "rhythm overlap": _overlap(*gaps),
        "full bars": float(np.mean([m.length == m.metre.quarters for m in passage])),
        "density ratio": len(new) / len(passage) / (len(old) / len(recent)),
        "range": float(np.ptp([tone.midi for tone in new])),
        "motif reuse": float(np.mean([c in known for c in _contours(tunes[1])] or [False])),
        "copied bars": float(np.mean([bar in before for bar in after])),
        "looped bars": float(np.mean([bar in after[:index] for index, bar in enumerate(after)])),
        "leap at the join": float(abs(tunes[1][0] - tunes[0][-1])),
    }
