"""An analysis written into its score."""

from collections import defaultdict
from dataclasses import replace

from xunpu.score.analysis import Analysis
from xunpu.score.model import Direction, Score

PHRASE_END = "//"


def annotate(score: Score, analysis: Analysis) -> Score:
    """Keys and numerals under the lowest staff; cadences and phrase ends over the top.

    The labels of an earlier analysis are replaced. The user's own chord symbols stay.
    """
    lowest = max(index for index, part in enumerate(score.parts) if not part.is_drums)
    labels: dict[int, list[Direction]] = defaultdict(list)
    key = None
    for chord in analysis.harmony:
        text = chord.numeral if chord.key == key else f"{chord.key}: {chord.numeral}"
        labels[chord.measure].append(
            Direction(chord.onset, "numeral", text, lowest, score.parts[lowest].staves)
        )
        key = chord.key
    ends = {boundary.after for boundary in analysis.boundaries}
    for cadence in analysis.cadences:
        text = f"{cadence.type} {PHRASE_END}" if cadence.measure in ends else cadence.type
        labels[cadence.measure].append(Direction(cadence.onset, "label", text))
    for end in ends - {cadence.measure for cadence in analysis.cadences}:
        onsets = [note.onset for note in score.measures[end - 1].notes if not note.part]
        labels[end] += [Direction(max(onsets), "label", PHRASE_END)] if onsets else []
    measures = tuple(
        replace(
            measure,
            directions=(*(d for d in measure.directions if not d.is_analysis), *labels[position]),
        )
        for position, measure in enumerate(score.measures, 1)
    )
    return replace(score, measures=measures)
