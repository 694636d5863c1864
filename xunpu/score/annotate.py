"""An analysis written into its score."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from xunpu.score.analysis import CADENCE_NAMES, Analysis
from xunpu.score.model import Direction, Score

PHRASE_END = "//"
_LEGEND_WIDTH = 120  # letters
_Placed = Iterator[tuple[int, Direction]]  # each with its measure, counted from 1


def annotate(score: Score, analysis: Analysis, *, legend: bool = False) -> Score:
    """Keys and numerals under the lowest staff; sections, cadences and phrase ends over the top.

    A `legend` explains the signs that were used. The labels of an earlier analysis are replaced,
    and the user's own chord symbols stay.
    """
    labels: dict[int, list[Direction]] = defaultdict(list)
    for position, label in (*_numerals(score, analysis), *_closes(score, analysis)):
        labels[position].append(label)
    for section in analysis.sections if len(analysis.sections) > 1 else ():
        name = f"{section.label}: {section.role}" if section.role else section.label
        labels[section.start].append(Direction(Fraction(0), "section", name))
    if legend:
        labels[1].append(Direction(Fraction(0), "legend", _legend(analysis)))
    measures = tuple(
        replace(
            measure,
            directions=(*(d for d in measure.directions if not d.is_analysis), *labels[position]),
        )
        for position, measure in enumerate(score.measures, 1)
    )
    return replace(score, measures=measures)


def _numerals(score: Score, analysis: Analysis) -> _Placed:
    part = max(index for index, own in enumerate(score.parts) if not own.is_drums)
    key = None
    for chord in analysis.harmony:
        text = chord.numeral if chord.key == key else f"{chord.key}: {chord.numeral}"
        yield chord.measure, Direction(chord.onset, "numeral", text, part, score.parts[part].staves)
        key = chord.key


def _closes(score: Score, analysis: Analysis) -> _Placed:
    ends = {boundary.after for boundary in analysis.boundaries}
    for cadence in analysis.cadences:
        text = f"{cadence.type} {PHRASE_END}" if cadence.measure in ends else cadence.type
        yield cadence.measure, Direction(cadence.onset, "label", text)
    for end in ends - {cadence.measure for cadence in analysis.cadences}:
        if onsets := [note.onset for note in score.measures[end - 1].notes if not note.part]:
            yield end, Direction(max(onsets), "label", PHRASE_END)


def _legend(analysis: Analysis) -> str:
    used = {cadence.type for cadence in analysis.cadences}
    cadences = ", ".join(f"{kind} {name}" for kind, name in CADENCE_NAMES.items() if kind in used)
    numerals = " ".join(chord.numeral for chord in analysis.harmony)
    signs = {"o": "o diminished", "%": "% half-diminished", "/": "V/x the dominant of x",
             "(": "( ) suspended notes"}  # fmt: skip
    chords = ["capitals major", "small letters minor"]
    chords += [meaning for sign, meaning in signs.items() if sign in numerals]
    sentences = [
        f"Automatic analysis. Form: {analysis.form}. {PHRASE_END} ends a phrase.",
        f"Cadences: {cadences}." * bool(cadences),
        f"Keys and chords: {', '.join(chords)}.",
    ]
    return "\n".join(line for own in sentences for line in textwrap.wrap(own, _LEGEND_WIDTH))
