"""What spoke for each boundary, from the network's cadence head and the inputs of its priors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from structure.model.evidence import Evidence
from structure.model.frames import MARKS, SIGNS
from xunpu.score import Score
from xunpu.score.analysis import Boundary, Cadence

_RETURN = 0.8  # the likeness from which a measure counts as another's return
_LOOK_BACK = 400


def with_reasons(
    score: Score,
    evidence: Evidence,
    boundaries: tuple[Boundary, ...],
    cadences: tuple[Cadence, ...],
) -> tuple[Boundary, ...]:
    closing = {cadence.measure: cadence.type for cadence in cadences}
    ends = [0, *(boundary.after for boundary in boundaries)]
    explained = []
    for count, boundary in enumerate(boundaries, 1):
        index = boundary.after - 1
        reasons = []
        if kind := closing.get(boundary.after):
            reasons.append(f"{kind} ({1 - evidence.chance('cadence')[index, 0]:.0%})")
        reasons += _pauses(evidence, index)
        reasons += _returns(score, evidence, index, ends[:count])
        bars = int(np.sum(evidence.notes.lead_in[ends[count - 1] : boundary.after] == 0))
        reasons += [f"{bars} bars long"] * (bars in (4, 8, 16))
        explained.append(replace(boundary, reasons=tuple(reasons)))
    return tuple(explained)


def _pauses(evidence: Evidence, index: int) -> Iterator[str]:
    notes = evidence.notes
    start, end = notes.starts[index : index + 2]
    inside = slice(*np.searchsorted(notes.onset, [start, end]))
    onsets, ends = (times[inside][notes.is_upper[inside]] for times in (notes.onset, notes.end))
    if len(onsets):
        gaps = np.append(onsets[1:], end) - np.maximum.accumulate(ends)
        if gaps.max() >= notes.beat_length[index] / 2:
            yield "a rest"
        elif (ends - onsets).max() >= max(
            notes.bar_length[index] / 2, notes.beat_length[index] * 1.5
        ):
            yield "a long note"
    if notes.marks[inside, MARKS.index("fermata")].any():
        yield "a fermata"
    if notes.signs[index, [SIGNS.index("repeat_end"), SIGNS.index("double_bar")]].any():
        yield "a double bar"


def _returns(
    score: Score, evidence: Evidence, index: int, earlier_ends: list[int]
) -> Iterator[str]:
    motifs, numbers = evidence.prints[0], [measure.number for measure in score.measures]
    first_full = [end + (evidence.notes.lead_in[end] > 0) for end in earlier_ends[-_LOOK_BACK:]]
    following = index + 1 + bool(evidence.notes.lead_in[index + 1 : index + 2].any())
    if following < len(motifs):
        for opening in first_full:
            if opening < index and motifs[opening] @ motifs[following] > _RETURN:
                yield f"the motif of bar {numbers[opening]} follows"
                return
    for end in earlier_ends[1:][-_LOOK_BACK:]:
        if motifs[end - 1] @ motifs[index] > _RETURN:
            yield f"it closes as bar {numbers[end - 1]} did"
            return
