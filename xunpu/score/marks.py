"""What tempo and dynamic marks mean."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from statistics import median

from xunpu.score.model import DEFAULT_TEMPO, Direction, Measure

LEVELS = ("ppp", "pp", "p", "mp", "mf", "f", "ff", "fff")

_BEATS_A_MINUTE = {
    "grave": 42, "largo": 48, "lento": 54, "langsam": 56, "adagio": 56, "larghetto": 62,
    "andante": 76, "andantino": 84, "moderato": 100, "allegretto": 108, "menuetto": 120,
    "allegro": 128, "vivace": 144, "presto": 168, "prestissimo": 184,
}  # fmt: skip


def tempo_changes(measure: Measure) -> list[tuple[Fraction, float]]:
    """(onset, quarters a minute) for each tempo that a measure states, in numbers or a word."""
    stated = {d.onset: float(d.text) for d in measure.directions if d.kind == "tempo"}
    if stated:
        return sorted(stated.items())
    for direction in measure.directions:
        words = re.findall(r"\w+", direction.text.lower()) if direction.kind == "words" else []
        if beats := next((_BEATS_A_MINUTE[w] for w in words if w in _BEATS_A_MINUTE), None):
            # Longer and shorter beats are felt a little slower and faster than a quarter.
            beat = measure.metre.quarters / len(measure.metre.beats)
            in_eighths = measure.metre.unit >= 8 and beats < 100
            return [(direction.onset, beats * (0.8 if in_eighths else float(beat) ** 0.5))]
    return []


def manners_in_force(measures: Sequence[Measure]) -> list[Direction]:
    """The swing, instruments and velocities that hold after these measures, restated at onset 0."""
    latest = {
        (d.part, "velocity" if d.kind == "dynamic" else d.kind): d
        for measure in measures
        for d in sorted(measure.directions, key=lambda d: d.onset)
        if d.kind in ("swing", "program", "velocity", "dynamic")
    }
    return [replace(d, onset=Fraction(0)) for d in latest.values() if d.kind != "dynamic"]


def closing_tempo(measures: Sequence[Measure]) -> float:
    """The last tempo that a reader would see; of a performance, its pace near the end."""
    recent = [d for m in measures[-8:] for d in m.directions if d.kind == "tempo"]
    if len(recent) > 4:
        return median(float(direction.text) for direction in recent)
    return last_tempo(measures)


def last_tempo(measures: Sequence[Measure]) -> float:
    changes = (tempo_changes(measure) for measure in reversed(measures))
    return next((found[-1][1] for found in changes if found), DEFAULT_TEMPO)
