"""Time that is not played as it is counted: swing, and fermatas."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from xunpu.inference import Array
from xunpu.performance.timeline import Timeline
from xunpu.score import Measure, Score
from xunpu.score.model import SLOWEST_TEMPO

_STRAIGHT, _USUAL_SWING = "straight", "2:1 1/2"
_SWING_OF_WORDS = {
    r"\b(straight|no swing|(even|equal) (8ths|eighths|quavers))\b": _STRAIGHT,
    r"\b(sw[iu]ng|shuffle) (16|sixteenth)|\b(16th|sixteenth)s? (note )?(swing|shuffle)": "2:1 1/4",
    r"\b(swing|swung|shuffle)\b(?! (low|your|me)\b)": _USUAL_SWING,
}
_HOLD = 0.75  # what a fermata adds, as a share of its note
_SHORTEST_HOLD, _LONGEST_HOLD = 0.6, 2.5  # seconds added
_HAIR = 1e-6  # quarters


def _swing_changes(measure: Measure) -> dict[Fraction, str]:
    stated = {d.onset: d.text for d in measure.directions if d.kind == "swing"}
    return stated or {
        d.onset: swing
        for d in measure.directions
        if d.kind == "words"
        for form, swing in reversed(_SWING_OF_WORDS.items())
        if re.search(form, d.text.lower())
    }


def swung(score: Score, timeline: Timeline, times: Array) -> Array:
    """Where the tones' onsets or ends fall when they are swung. Tuplets stay as written."""
    swings = timeline.in_force([_swing_changes(m) for m in score.measures], _STRAIGHT)
    result = times.copy()
    ends = [time for time, _ in swings[1:]] + [np.inf]
    for (start, swing), end in zip(swings, ends, strict=True):
        if swing == _STRAIGHT:
            continue
        first, second, value = map(Fraction, re.split("[: ]", swing))
        pair, share = float(2 * value), float(first / (first + second))
        for index in np.flatnonzero((start <= times) & (times < end)):
            bar = min(bisect_right(timeline.starts, times[index]), len(timeline.measures)) - 1
            beats = timeline.measures[bar].metre.beats
            place = (times[index] - timeline.downbeats[bar]) / pair % 1
            is_plain = abs(place * 16 - round(place * 16)) < _HAIR
            if is_plain and timeline.measures[bar].metre.quarters / len(beats) % (2 * value) == 0:
                result[index] += pair * (np.interp(place, (0, 0.5, 1), (0, share, 1)) - place)
    return result


def with_fermatas(timeline: Timeline) -> Timeline:
    """The tempo slows under each fermata, so that all parts wait and MIDI's bars stay true."""
    tempos = dict(timeline.tempos)
    times, rates = zip(*timeline.tempos, strict=True)
    for start, end, written in _holds(timeline):
        seconds, own = (np.diff(timeline.seconds([at, end]))[0] for at in (start, written))
        added = min(max(_HOLD * own, _SHORTEST_HOLD), _LONGEST_HOLD)
        tempos = {time: rate for time, rate in tempos.items() if not start < time < end}
        tempos[start] = max(60 * (end - start) / float(seconds + added), SLOWEST_TEMPO)
        tempos.setdefault(end, rates[bisect_right(times, end + _HAIR) - 1])
    return replace(timeline, tempos=sorted(tempos.items()))


def _holds(timeline: Timeline) -> Iterator[tuple[float, float, float]]:
    """From the last attack under a fermata to its note's end; and where that note began."""
    spans = {
        (start + float(note.onset), start + float(note.end))
        for start, measure in zip(timeline.starts, timeline.measures, strict=False)
        for note in measure.notes
        if "fermata" in note.marks and note.duration and not note.is_cue
    }
    attacks = [float(tone.onset) for tone in timeline.tones if tone.duration] if spans else []
    taken = np.inf
    # Of the voices that share a fermata, the one that reaches it last says where it is.
    for onset, end in sorted(spans, key=lambda span: (-span[0], span[1])):
        if end <= taken + _HAIR:
            before = bisect_left(attacks, end - _HAIR)
            yield max([onset, *attacks[max(before - 1, 0) : before]]), end, onset
            taken = onset
