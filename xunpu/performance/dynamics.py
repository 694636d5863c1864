"""The loudness that a score's marks ask for."""

from dataclasses import replace

import numpy as np

from xunpu.inference import Array
from xunpu.performance.timeline import Timeline
from xunpu.score.marks import LEVELS

_VELOCITIES = dict(
    zip(("pppp", *LEVELS, "ffff"), (24, 30, 40, 52, 62, 72, 85, 98, 108, 114), strict=True)
)
_UNMARKED = 68.0
_HAIRPIN = 14.0  # what a crescendo gains where no level follows it
_SOFTEST_SWELL, _LOUDEST_SWELL = 34, 100
_SWELLS = {"cre": "crescendo", "dim": "diminuendo", "dec": "diminuendo"}


def marked_levels(timeline: Timeline) -> Array:
    """The velocity that the dynamic marks and hairpins give each tone."""
    onsets = np.array([float(tone.onset) for tone in timeline.tones])
    parts = np.array([tone.part for tone in timeline.tones])
    levels = np.full(len(onsets), _UNMARKED)
    marks = [
        (
            time,
            d if d.kind != "words" else replace(d, kind="wedge", text=_SWELLS[d.text[:3].lower()]),
        )
        for time, d in timeline.directions("dynamic", "velocity", "wedge", "words")
        if d.kind != "words" or d.text.lower().startswith(("cresc", "dim", "decresc"))
    ]
    for part in np.unique(parts):
        own = [(time, d) for time, d in marks if d.part == part]
        times, values, sign = [0.0], [_UNMARKED], 0
        for time, mark in own:
            level = _VELOCITIES.get(
                mark.text, _VELOCITIES["p"] if mark.text in ("fp", "sfp") else None
            )
            if mark.text in _VELOCITIES or mark.kind == "velocity":
                level = mark.velocity or level
            if level is None and mark.kind == "dynamic":
                levels[(parts == part) & (np.abs(onsets - time) < 0.01)] += 16  # a sforzando
                continue
            softest, loudest = min(values[-1], _SOFTEST_SWELL), max(values[-1], _LOUDEST_SWELL)
            reached = min(max(values[-1] + sign * _HAIRPIN, softest), loudest)
            times += [max(time - 0.02, times[-1]), time]
            values += [reached, level or reached]
            sign = {"crescendo": 1, "diminuendo": -1}.get(mark.text, 0)
        levels[parts == part] += np.interp(onsets[parts == part], times, values) - _UNMARKED
    return levels
