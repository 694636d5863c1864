"""An analysis for people to read, and for programs."""

import textwrap
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

from structure.phrases.spans import phrase_spans
from xunpu.score import Score
from xunpu.score.analysis import CADENCE_NAMES, Analysis, Cadence, Harmony
from xunpu.score.pitch import fifths_of

FORMAT, VERSION = "xunpu-analysis", 1
_COLUMNS = "{:<10}{:<10}{:<42}{}"


def as_data(score: Score, analysis: Analysis) -> dict[str, Any]:
    """Plain values for JSON. Measures are positions from 1, and onsets are in quarters."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "key": str(analysis.key),
        "pentatonic": analysis.pentatonic,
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
    scale = f", pentatonic ({analysis.pentatonic})" if analysis.pentatonic else ""
    length = "1 measure" if count == 1 else f"{count} measures"
    return f"{analysis.key.in_words}{scale}, {metre}, {length}. Form: {analysis.form}"


def phrases(score: Score, analysis: Analysis) -> Iterator[Phrase]:
    numbers = ["", *(measure.number for measure in score.measures)]
    ends = {boundary.after: boundary for boundary in analysis.boundaries}
    cadences = {cadence.measure: cadence for cadence in analysis.cadences}
    chords = _chords_by_measure(analysis)
    sections = {s.start: f"{s.label} (bar {numbers[s.start]}) {s.role}" for s in analysis.sections}
    for span in phrase_spans(score, ends):
        # A section that starts in a phrase's last bar belongs with the next phrase.
        opening = [m for m in sections if m < max(span[-1], span[0] + 1)]
        *others, last = [measure for measure in span if measure in ends] or [span[-1]]
        near = (cadences[m] for m in (last, last - 1) if m in cadences and m in span)
        cadence, end = next(near, None), ends.get(last)
        closes = [cadences[m] for m in others if m in cadences and cadences[m] != cadence]
        words = [_in_words(score, analysis, own) for own in (*closes, cadence) if own]
        yield Phrase(
            section=", ".join(sections.pop(m).strip() for m in opening),
            bars="-".join(numbers[m] for m in sorted({span[0], span[-1]})),
            key=_chord_at(analysis, last, cadence).key.in_words,
            cadence="; then ".join(words) or "none",
            ending=f"{end.probability:.0%}: {'; '.join(end.reasons)}".rstrip(": ")
            if end
            else "open",
            chords=" | ".join(chords.get(measure, "-") for measure in span),
        )


def _chord_at(analysis: Analysis, measure: int, cadence: Cadence | None) -> Harmony:
    """The cadence's, or without one the measure's first."""
    place = (cadence.measure, cadence.onset) if cadence else (measure, 0)
    count = bisect_right(analysis.harmony, place, key=lambda chord: (chord.measure, chord.onset))
    return analysis.harmony[max(count - 1, 0)]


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


def _in_words(score: Score, analysis: Analysis, cadence: Cadence) -> str:
    goal = _chord_at(analysis, cadence.measure, cadence)
    measure = score.measures[cadence.measure - 1]
    place = cadence.onset + score.lead_in(cadence.measure - 1)
    beat = sum(start <= place for start in measure.metre.beats)
    is_elsewhere = cadence.type in ("PAC", "IAC") and fifths_of(goal.root) != goal.key.tonic
    name = CADENCE_NAMES[cadence.type] + f" on {goal.root}" * is_elsewhere
    return f"{name}, bar {measure.number} beat {beat}"
