"""The key at each frame."""

import numpy as np

from structure.harmony.paths import best_path, runs
from structure.model.evidence import Evidence
from xunpu.inference import Array
from xunpu.score import Key
from xunpu.score.pitch import nearest_spelling

# Slope and offset, over the network's log-odds against a modulation. Chosen on validation pieces.
_MODULATION_COST = 1.0, 3.0
_LEAST_MODULATION_COST = 0.1
# Where a tonic lies on the line of fifths, from the mean of its key's notes.
_MAJOR_TONIC, _MINOR_TONIC = -2, 0.7


def spellings_in(evidence: Evidence, first: int, last: int) -> Array:
    """Of the notes struck in these frames."""
    span = evidence.frames.start[first], evidence.frames.end[last - 1]
    return evidence.notes.fifths[slice(*np.searchsorted(evidence.notes.onset, span))]


def local_keys(evidence: Evidence) -> list[Key]:
    """The key at each frame, spelled as the notes around it are."""
    odds = evidence.log_odds
    costs = np.polyval(_MODULATION_COST, -np.diff(odds["modulation"])[:, 0])
    path = best_path(odds["key"], np.maximum(costs, _LEAST_MODULATION_COST))
    keys = []
    for first, last in runs(path):
        tonic, is_minor = divmod(int(path[first]), 2)
        spellings = spellings_in(evidence, first, last)
        centre = (spellings if len(spellings) else evidence.notes.fifths).mean()
        spelled = nearest_spelling(tonic, centre + (_MINOR_TONIC if is_minor else _MAJOR_TONIC))
        keys += [Key(spelled, "minor" if is_minor else "major")] * (last - first)
    return keys
