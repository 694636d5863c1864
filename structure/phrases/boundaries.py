"""The measures in which phrases end."""

import numpy as np

from structure.model.evidence import Evidence
from structure.phrases.songs import idle_measures, is_song, sung_chances
from xunpu.inference import Array, sigmoid
from xunpu.score import Score
from xunpu.score.analysis import Analysis, Boundary

# These were chosen on the validation pieces.
_CALIBRATION = 0.54, -0.28  # slope and offset, in log-odds
BOUNDARY_THRESHOLD = 0.38
_SURE = 0.55  # from which an end stands even beside another
_HOPELESS = 0.15  # the chance of a later phrase end


def peaks(chances: Array, threshold: float, apart: int) -> list[int]:
    """Indices above the threshold, the likeliest first served, none within `apart` of another."""
    free, found = chances >= threshold, []
    for index in np.argsort(-chances, kind="stable").tolist():
        if free[index]:
            found.append(index)
            free[max(0, index - apart) : index + apart + 1] = False
    return sorted(found)


def phrase_end_chances(evidence: Evidence) -> Array:
    """For each measure. A phrase ends where its last note starts, however long that is held."""
    chances = sigmoid(np.polyval(_CALIBRATION, np.diff(evidence.log_odds["boundary"])[:, 0]))
    for index in np.flatnonzero(idle_measures(evidence))[::-1].tolist():
        chances[index - 1] = max(chances[index - 1], chances[index] * (index > 0))
        chances[index] = 0
    return sung_chances(evidence, chances) if is_song(evidence) else chances


def find_boundaries(chances: Array) -> tuple[Boundary, ...]:
    chosen = {*peaks(chances, BOUNDARY_THRESHOLD, 1), *np.flatnonzero(chances > _SURE).tolist()}
    return tuple(Boundary(index + 1, round(float(chances[index]), 3)) for index in sorted(chosen))


def last_boundary(score: Score, analysis: Analysis) -> Boundary:
    """The measure likeliest to hold the last phrase end: the final one, if it closes a phrase."""
    with_notes = (i for i, measure in enumerate(score.measures, 1) if not measure.is_silent)
    sounding = max(with_notes, default=len(score.measures))  # a chart has chord symbols alone
    chances = np.clip(analysis.phrase_end_probabilities[:sounding], 1e-4, 1 - 1e-4)
    none_later = np.append(np.cumprod((1 - chances)[:0:-1])[::-1], 1)
    index = int(np.argmax(chances * none_later))
    # A last chord that is held, repeated or broken over further bars still belongs to its phrase.
    closing = [chord for chord in analysis.harmony if chord.measure > index + 1]
    goal = [chord for chord in analysis.harmony if chord.measure <= index + 1][-1]
    is_finished = score.measures[-1].barline == "light-heavy" or score.measures[-1].repeat_times
    ends_at_home = analysis.harmony[-1].numeral in ("I", "i") or all(
        c.root == goal.root for c in closing
    )
    if (is_finished and ends_at_home) or (chances[index:].max() < _HOPELESS):
        index = sounding - 1
    return Boundary(index + 1, round(float(chances[index]), 3))
