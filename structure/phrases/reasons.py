"""What spoke for each boundary, from the network's cadence head and the inputs of its priors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from structure.model.evidence import Evidence
from structure.model.measure_features import LOOK_BACK, MOTIF
from structure.phrases.cadences import CADENCE_THRESHOLD
from structure.phrases.spans import phrase_spans
from xunpu.score import Score
from xunpu.score.analysis import Boundary, Cadence

_RETURN = 0.8  # the likeness from which a measure counts as another's return


def with_reasons(
    score: Score,
    evidence: Evidence,
    boundaries: tuple[Boundary, ...],
    cadences: tuple[Cadence, ...],
) -> tuple[Boundary, ...]:
    closing = {cadence.measure: cadence.type for cadence in cadences}
    ends = [0, *(boundary.after for boundary in boundaries)]
    heard, explained = (1 - evidence.chance("cadence")[:, 0]).tolist(), []
    spans = {end: span for span in phrase_spans(score, ends[1:]) for end in span}
    is_counted = (evidence.notes.lead_in == 0) & ~evidence.notes.signed("later_ending")
    for count, boundary in enumerate(boundaries, 1):
        index = boundary.after - 1
        reasons = []
        if kind := closing.get(boundary.after):
            # A song's cadence may rest on its chords alone.
            reasons.append(kind + f" ({heard[index]:.0%})" * (heard[index] > CADENCE_THRESHOLD))
        reasons += _pauses(evidence, index)
        reasons += _returns(score, evidence, index, ends[:count])
        bars = sum(is_counted[position - 1] for position in spans[boundary.after])
        reasons += [f"{bars} bars long"] * (int(bars) in (4, 8, 16))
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
    if notes.marked("fermata")[inside].any():
        yield "a fermata"
    if notes.signed("repeat_end")[index] or notes.signed("double_bar")[index]:
        yield "a double bar"


def _returns(
    score: Score, evidence: Evidence, index: int, earlier_ends: list[int]
) -> Iterator[str]:
    motifs = evidence.prints[MOTIF]
    first_full = [end + (evidence.notes.lead_in[end] > 0) for end in earlier_ends[-LOOK_BACK:]]
    following = index + 1 + bool(evidence.notes.lead_in[index + 1 : index + 2].any())
    if following < len(motifs):
        for opening in first_full:
            if opening < index and motifs[opening] @ motifs[following] > _RETURN:
                yield f"the motif of bar {score.measures[opening].number} follows"
                return
    for end in earlier_ends[1:][-LOOK_BACK:]:
        if motifs[end - 1] @ motifs[index] > _RETURN:
            yield f"it closes as bar {score.measures[end - 1].number} did"
            return
