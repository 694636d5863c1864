"""How hard each note is struck."""

from bisect import bisect_right

import numpy as np

from xunpu.models import Array
from xunpu.performance.timeline import Timeline
from xunpu.score.marks import LEVELS

_VELOCITIES = dict(
    zip(("pppp", *LEVELS, "ffff"), (24, 30, 40, 52, 62, 72, 85, 98, 108, 114), strict=True)
)
_UNMARKED = 68.0
_HAIRPIN = 14.0  # what a crescendo gains where no level follows it
_ACCENTS = {"accent": 11, "strong-accent": 16, "tenuto": 4}


def marked_levels(timeline: Timeline) -> Array:
    """The velocity that the dynamic marks and hairpins give each tone."""
    onsets = np.array([float(tone.onset) for tone in timeline.tones])
    parts = np.array([tone.part for tone in timeline.tones])
    levels = np.full(len(onsets), _UNMARKED)
    marks = timeline.directions("dynamic", "wedge")
    for part in np.unique(parts):
        own = [(time, d) for time, d in marks if d.part == part]
        times, values, sign = [0.0], [_UNMARKED], 0
        for time, mark in own:
            level = _VELOCITIES.get(
                mark.text, _VELOCITIES["p"] if mark.text in ("fp", "sfp") else None
            )
            if level is None and mark.kind == "dynamic":
                levels[(parts == part) & (np.abs(onsets - time) < 0.01)] += 16  # a sforzando
                continue
            reached = min(max(values[-1] + sign * _HAIRPIN, 34), 100) if sign else values[-1]
            times += [max(time - 0.02, times[-1]), time]
            values += [reached, level or reached]
            sign = {"crescendo": 1, "diminuendo": -1}.get(mark.text, 0)
        levels[parts == part] += np.interp(onsets[parts == part], times, values) - _UNMARKED
    return levels


def shaped_levels(timeline: Timeline, is_melody: Array, random: np.random.Generator) -> Array:
    """The marked levels, with the melody on top, rising lines swelling, and beats felt."""
    tones = timeline.tones
    levels, pitches = marked_levels(timeline), np.array([tone.midi for tone in tones])
    melody = pitches[is_melody]
    if len(melody):
        around = np.convolve(np.pad(melody, 12, "edge"), np.ones(25) / 25, "valid")
        levels[is_melody] += 14 + np.clip(0.7 * (melody - around), -6, 7)
    for index, tone in enumerate(tones):
        bar = min(bisect_right(timeline.starts, float(tone.onset)), len(timeline.measures)) - 1
        place = round(float(tone.onset) - timeline.downbeats[bar], 4)
        stress = 4 if place == 0 else 1 if place in timeline.measures[bar].metre.beats else -2
        levels[index] += stress - 7 + sum(_ACCENTS.get(mark, 0) for mark in set(tone.marks))
        levels[index] -= 5 * ("slur-stop" in tone.marks) + 6 * bool(tone.grace)
    return levels + random.normal(0, 2, len(tones))
