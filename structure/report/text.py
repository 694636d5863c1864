"""An analysis for people to read, and for programs."""

import textwrap
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby, pairwise
from typing import Any

from structure.model.vocabulary import CADENCE_NAMES
from xunpu.score import Score
from xunpu.score.analysis import Analysis, Cadence, Harmony
from xunpu.score.pitch import fifths_of

FORMAT, VERSION = "xunpu-analysis", 1
_COLUMNS = "{:<10}{:<10}{:<42}{}"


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


@dataclass(frozen=True)
class Phrase:
    """One line of the table, in words."""

    section: str  # if one starts here
    bars: str
    key: str
    cadence: str
    ending: str  # how sure its end is, and why
    chords: str


def summary(score: Score, analysis: Analysis) -> str:
    metre, count = score.measures[0].metre, len(score.measures)
    return f"{analysis.key.in_words}, {metre}, {count} measures. Form: {analysis.form}"


def phrases(score: Score, analysis: Analysis) -> Iterator[Phrase]:
    numbers, ends = (
        [measure.number for measure in score.measures],
        {b.after: b for b in analysis.boundaries},
    )
    chords, starts = (
        _chords_by_measure(analysis),
        [(chord.measure, chord.onset) for chord in analysis.harmony],
    )
    cadences = {cadence.measure: cadence for cadence in analysis.cadences}
    sections = {
        s.start: f"{s.label} (bar {numbers[s.start - 1]}) {s.role}".strip()
        for s in analysis.sections
    }
    for before, last in pairwise(sorted({0, *ends, len(numbers)})):
        inside = range(before + 1, last + 1)
        cadence = next(
            (
                cadences[measure]
                for measure in (last, last - 1)
                if measure in cadences and measure in inside
            ),
            None,
        )
        goal = analysis.harmony[
            bisect_right(starts, (cadence.measure, cadence.onset) if cadence else (last, 0)) - 1
        ]
        end = ends.get(last)
        yield Phrase(
            section=", ".join(sections[measure] for measure in inside if measure in sections),
            bars=f"{numbers[before]}-{numbers[last - 1]}" if len(inside) > 1 else numbers[before],
            key=goal.key.in_words,
            cadence=_in_words(score, cadence, goal) if cadence else "none",
            ending=f"{end.probability:.0%}: {'; '.join(end.reasons)}".rstrip(": ")
            if end
            else "open",
            chords=" | ".join(chords.get(measure, "-") for measure in inside),
        )


def as_table(score: Score, analysis: Analysis) -> str:
    """One entry a phrase: its bars, key and cadence, and under them its chords, bar by bar."""
    lines = [*filter(None, [score.title]), summary(score, analysis), ""]
    lines.append(_COLUMNS.format("Bars", "Key", "Cadence", "Phrase end"))
    for phrase in phrases(score, analysis):
        lines += ["", f"Section {phrase.section}"] * bool(phrase.section)
        lines.append(
            _COLUMNS.format(phrase.bars, phrase.key + " ", phrase.cadence + " ", phrase.ending)
        )
        lines += textwrap.wrap(
            phrase.chords, 96, initial_indent=" " * 10, subsequent_indent=" " * 10
        )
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


def _in_words(score: Score, cadence: Cadence, goal: Harmony) -> str:
    measure = score.measures[cadence.measure - 1]
    place = cadence.onset + score.lead_in(cadence.measure - 1)
    beat = sum(start <= place for start in measure.metre.beats)
    is_elsewhere = cadence.type in ("PAC", "IAC") and fifths_of(goal.root) != goal.key.tonic
    name = CADENCE_NAMES[cadence.type] + f" on {goal.root}" * is_elsewhere
    return f"{name}, bar {measure.number} beat {beat}"
