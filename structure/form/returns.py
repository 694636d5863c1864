"""Where music comes again. Measures are counted from 0."""

import numpy as np

from structure.model.evidence import Evidence
from structure.model.measure_features import EXACT, MOTIF, RHYTHM
from structure.model.notes import Notes
from xunpu.inference import Array

_BLEND = {MOTIF: 0.5, EXACT: 0.25, RHYTHM: 0.25}
_BLEND_AT_ANY_PITCH = {MOTIF: 0.65, RHYTHM: 0.35}


def likeness(evidence: Evidence, theme: int, span: int = 4, *, at_any_pitch: bool = False) -> Array:
    """For each measure: how like the `span` measures from `theme` those from there are."""
    blend, count = _BLEND_AT_ANY_PITCH if at_any_pitch else _BLEND, evidence.prints.shape[1]
    rows = sum(
        w * evidence.prints[k, theme : theme + span] @ evidence.prints[k].T
        for k, w in blend.items()
    )
    padded = np.pad(rows, ((0, 0), (0, span)))
    return np.mean([row[lag : lag + count] for lag, row in enumerate(padded)], 0)


def first_full_measure(evidence: Evidence, start: int = 0) -> int:
    """`start`, or the measure after it if that is an upbeat."""
    return start + bool(evidence.notes.lead_in[start:-1][:1].any())


def after_endings(evidence: Evidence, start: int) -> int:
    """`start`, or the first measure from there that is not under a second ending."""
    return start + int(np.argmin(np.append(evidence.notes.signed("later_ending")[start:], False)))


def marked_starts(notes: Notes) -> list[int]:
    """The measures after a double bar or a repeat sign, with its endings."""
    is_later = notes.signed("later_ending")
    closes = notes.signed("repeat_end") | notes.signed("double_bar") | is_later
    opens = notes.signed("repeat_start") | np.append(False, closes[:-1])
    return np.flatnonzero(opens & ~is_later & ~notes.signed("first_ending")).tolist()
