"""Words that change the tempo from the one in force: "meno mosso", "rit.", "Tempo I"."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from xunpu.score import Direction, Score
from xunpu.score.marks import tempo_changes
from xunpu.score.model import DEFAULT_TEMPO
from xunpu.score.tempo import tempo_after_pickup

_FIRST_TEMPO = r"\btempo (i|1|1o|io|imo|primo)\b|\b(1er|premier) mouv"
_IN_TEMPO = r"\b(a|in) tempo\b|\bau mouv"
# What the tempo is multiplied by, at once or by the end of the passage.
_AT_ONCE = {r"\bpi[uù] (mosso|moto|animato|vivo)\b": 1.15, r"\bmeno mosso\b": 0.85}
_BY_DEGREES = {
    r"\b(rit|ritard\w*|riten\w*|rall\w*|allarg\w*|slent\w*|c[eé]dez|retenu)\b": 0.7,
    r"\b(accel\w*|stringendo|affrett\w*|pressez)\b": 1.25,
}
_STRENGTHS = {r"\bpoco\b(?! a poco)(?<!a poco)": 0.5, r"\b(molto|assai)\b": 1.5}
_DENIAL = re.compile(r"\b(non|no|senza|sans|without)\b")
_LONGEST, _USUAL = 8, 2  # bars of a gradual change: up to a mark that ends it, and without one
_STEP = Fraction(1, 2)  # quarters


class _Mark(NamedTuple):
    time: Fraction  # in quarters, with repeats not taken
    stated: float | None = None  # quarters a minute
    words: str = ""


def with_tempo_words_played(score: Score, *, gradual: bool = True) -> Score:
    """With unprinted tempos where words ask for a change. The file's own tempos win."""
    starts, added = score.starts(), defaultdict(list)
    for time, tempo in dict(_tempos(score, starts, gradual)).items():
        if time < starts[-1]:
            index = bisect_right(starts, time) - 1
            added[index].append((time - starts[index], tempo))
    measures = list(score.measures)
    for index, tempos in added.items():
        measure = measures[index]
        # A number would hide the measure's "Adagio", so that becomes a number too.
        changes = dict(tempos) | dict(tempo_changes(measure))
        marks = (Direction(at, "tempo", f"{t:.5g}", printed=False) for at, t in changes.items())
        others = (d for d in measure.directions if d.kind != "tempo")
        measures[index] = replace(measure, directions=(*marks, *others))
    return replace(score, measures=tuple(measures))


def _marks(score: Score, starts: list[Fraction]) -> Iterator[_Mark]:
    """In order, and once for all parts."""
    for start, measure in zip(starts, score.measures, strict=False):
        words = {d.onset: d.text.lower() for d in measure.directions if _is_of_tempo(d)}
        stated = dict(tempo_changes(measure))
        for onset in sorted(words.keys() | stated.keys()):
            yield _Mark(start + onset, stated.get(onset), words.get(onset, ""))


def _is_of_tempo(direction: Direction) -> bool:
    text, forms = direction.text.lower(), (_FIRST_TEMPO, _IN_TEMPO, *_AT_ONCE, *_BY_DEGREES)
    return direction.kind == "words" and any(re.search(form, text) for form in forms)


def _tempos(
    score: Score, starts: list[Fraction], gradual: bool
) -> Iterator[tuple[Fraction, float]]:
    """Times, each with its tempo. Of two at one time, the later holds."""
    marks = list(_marks(score, starts))
    at_the_start = next((mark.stated for mark in marks[:1] if not mark.time), None)
    tempo = opening = at_the_start or tempo_after_pickup(score) or DEFAULT_TEMPO
    for index, mark in enumerate(marks):
        if mark.stated:
            tempo = mark.stated
        elif re.search(_FIRST_TEMPO, mark.words):
            yield mark.time, (tempo := opening)
        elif ratio := _ratio(_AT_ONCE, mark.words):
            yield mark.time, (tempo := tempo * ratio)
        elif gradual and (ratio := _ratio(_BY_DEGREES, mark.words)):
            end = _end_of_change(score, starts, mark.time, marks[index + 1 : index + 2])
            steps = max((end - mark.time) // _STEP, 1)
            for step in range(steps):
                yield mark.time + step * _STEP, tempo * ratio ** ((step + 1) / steps)
            yield end, tempo


def _ratio(ratios: dict[str, float], words: str) -> float | None:
    ratio = next((ratio for form, ratio in ratios.items() if re.search(form, words)), None)
    if not ratio or _DENIAL.search(words):
        return None
    strength = next((power for form, power in _STRENGTHS.items() if re.search(form, words)), 1.0)
    return float(ratio**strength)


def _end_of_change(
    score: Score, starts: list[Fraction], time: Fraction, following: list[_Mark]
) -> Fraction:
    """At the next mark, fermata or end of a section, if near: "a tempo" often goes unsaid."""
    first = bisect_right(starts, time) - 1
    last = min(first + _LONGEST, len(score.measures))
    goals = [mark.time for mark in following if mark.time <= starts[last]]
    for index, measure in enumerate(score.measures[first:last], first):
        goals += [starts[index] + note.end for note in measure.notes if "fermata" in note.marks]
        if (
            measure.barline not in ("", "regular")
            or measure.repeat_times
            or index == len(score.measures) - 1
        ):
            goals.append(starts[index + 1])
    usual = starts[min(bisect_left(starts, time) + _USUAL, last)]
    return min((goal for goal in goals if goal > time), default=usual)
