"""An analysis for people to read, and for programs."""

import textwrap
from dataclasses import asdict
from itertools import groupby, pairwise
from typing import Any

from xunpu.score import Score
from xunpu.score.analysis import Analysis, Cadence

FORMAT, VERSION = "xunpu-analysis", 1
_CADENCE_NAMES = {"PAC": "perfect authentic", "IAC": "imperfect authentic", "HC": "half",
                  "DC": "deceptive", "EC": "evaded", "PC": "plagal"}  # fmt: skip
_COLUMNS = "{:<8}{:<10}{:<10}{:<32}{}"


def as_data(score: Score, analysis: Analysis) -> dict[str, Any]:
    """Plain values for JSON. Measures are positions from 1, and onsets are in quarters."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "key": str(analysis.key),
        "bar_numbers": [measure.number for measure in score.measures],
        "boundaries": [asdict(boundary) for boundary in analysis.boundaries],
        "cadences": [vars(c) | {"onset": float(c.onset)} for c in analysis.cadences],
        "harmony": [
            vars(h) | {"onset": float(h.onset), "key": str(h.key)} for h in analysis.harmony
        ],
        "sections": [asdict(section) for section in analysis.sections],
        "form": analysis.form,
    }


def as_table(score: Score, analysis: Analysis) -> str:
    """One entry a phrase: its bars, key and cadences, and under them its chords, bar by bar."""
    numbers, count = [measure.number for measure in score.measures], len(score.measures)
    chances = {boundary.after: f"{boundary.probability:.0%}" for boundary in analysis.boundaries}
    metre = score.measures[0].metre
    heading = f"{analysis.key.in_words}, {metre}, {count} measures. Form: {analysis.form}"
    lines = [
        *filter(None, [score.title]),
        heading,
        "",
        _COLUMNS.format("Section", "Bars", "Key", "Cadence", "Phrase end"),
    ]
    chords = _chords_by_measure(analysis)
    for before, last in pairwise(sorted({0, *chances, count})):
        inside = range(before + 1, last + 1)
        keys = [chord.key for chord in analysis.harmony if chord.measure <= last]
        labels = " ".join(section.label for section in analysis.sections if section.start in inside)
        cadences = [_in_words(score, c) for c in analysis.cadences if c.measure in inside]
        bars = f"{numbers[before]}-{numbers[last - 1]}" if len(inside) > 1 else numbers[before]
        lines.append(
            _COLUMNS.format(
                labels,
                bars,
                keys[-1].in_words,
                (cadences or ["none"])[-1] + " ",
                chances.get(last, "open"),
            )
        )
        progression = " | ".join(chords.get(measure, "-") for measure in inside)
        lines += textwrap.wrap(progression, 88, initial_indent=" " * 8, subsequent_indent=" " * 8)
    return "\n".join(lines)


def _chords_by_measure(analysis: Analysis) -> dict[int, str]:
    result, key = {}, None
    for measure, chords in groupby(analysis.harmony, lambda chord: chord.measure):
        words = []
        for chord in chords:
            words.append(chord.numeral if chord.key == key else f"{chord.key}: {chord.numeral}")
            key = chord.key
        result[measure] = " ".join(words)
    return result


def _in_words(score: Score, cadence: Cadence) -> str:
    measure = score.measures[cadence.measure - 1]
    place = cadence.onset + score.lead_in(cadence.measure - 1)
    beat = sum(start <= place for start in measure.metre.beats)
    return f"{_CADENCE_NAMES[cadence.type]}, {measure.number} beat {beat}"
