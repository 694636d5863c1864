"""What may speak for a section's start, at each measure."""

import numpy as np

from structure.form.returns import first_full_measure, likeness
from structure.model.evidence import Evidence
from structure.model.measure_features import MOTIF, RHYTHM
from structure.model.vocabulary import CADENCES
from structure.phrases.boundaries import peaks
from xunpu.inference import Array

Cues = dict[str, Array]
_RETURN = 0.3  # the likeness, above what is usual, from which the opening has come again
_STANDS_OUT = 0.1  # from the likeness of the measures before
_CONSEQUENT = 12  # measures, within which a return only answers the phrase before
_STILL_ALIKE, _EXACT = 0.45, 0.75


def later(values: Array, measures: int) -> Array:
    """Each value, moved to so many measures after its own."""
    return np.append(np.zeros(measures), values)[: len(values)]


def ahead(values: Array, measures: int) -> Array:
    """The mean over each measure and those that follow it."""
    padded = np.pad(values, [(0, measures)] + [(0, 0)] * (values.ndim - 1), "edge")
    return np.mean([padded[lag : lag + len(values)] for lag in range(measures)], 0)


def keys_by_measure(evidence: Evidence) -> Array:
    """(measures, 24): the chance of each key at the measure's start."""
    return evidence.chance("key")[evidence.frames.at(evidence.notes.starts[:-1])]


def local_cues(evidence: Evidence) -> Cues:
    notes, cadences = evidence.notes, evidence.chance("cadence")
    half, perfect = (cadences[:, CADENCES.index(kind)] for kind in ("HC", "PAC"))
    ends, keys = evidence.chance("boundary")[:, 1], ahead(keys_by_measure(evidence), 4)
    rhythms = ahead(evidence.prints[RHYTHM], 2)
    earlier = np.maximum(np.arange(len(ends)) - 2, 0)
    is_barred = (
        notes.signed("repeat_end") | notes.signed("double_bar") | notes.signed("later_ending")
    )
    return {
        "section": np.maximum(np.diff(evidence.log_odds["section"])[:, 0], -6),
        "opening": evidence.chance("opening")[:, 1],
        "after an end": later(ends, 1),
        "after a half cadence": np.max([later(half, lag) for lag in (1, 2, 3)], 0),
        "after a perfect cadence": later(perfect, 1),
        "after a rest": later(_rests(evidence), 1),
        "after a double bar": later(is_barred, 1) * ~notes.signed("later_ending"),
        "new signature": notes.signed("key_change") | notes.signed("metre_change"),
        "new key": 1 - np.minimum(keys, keys[np.maximum(earlier - 2, 0)]).sum(1),
        "new rhythm": np.linalg.norm(rhythms - rhythms[earlier], axis=1),
    }


def _rests(evidence: Evidence) -> Array:
    """The longest silence of the upper staff that starts in each measure, up to half a bar."""
    notes = evidence.notes.only(evidence.notes.is_upper)
    reached = np.maximum.accumulate(notes.end)[:-1]
    measures, longest = notes.measure_at(reached - 1), np.zeros(len(notes.lead_in))
    np.maximum.at(longest, measures, (notes.onset[1:] - reached) / notes.bar_length[measures])
    return 2 * np.minimum(longest, 0.5)


def refrain_cues(evidence: Evidence) -> Cues:
    """Where the opening returns, and how far it and each return go on alike."""
    first, count = first_full_measure(evidence), len(evidence.notes.lead_in)
    alike = likeness(evidence, first)
    usual = min(float(np.median(alike)), _STILL_ALIKE)
    alike = (alike - usual) / (1 - usual)
    returns = [
        index
        for index in peaks(alike, _RETURN, 3)
        if index > first
        and alike[index] > alike[max(index - _CONSEQUENT, 0) : index].max() + _STANDS_OUT
    ]
    starts, inside, motifs = np.zeros(count), np.zeros(count), evidence.prints[MOTIF]
    for index in returns:
        same = (motifs[index:] * motifs[first : first + count - index]).sum(1)
        length = int(np.argmax(np.cumsum(same - _STILL_ALIKE)))
        starts[index] = alike[index]
        inside[index + 1 : index + length] = inside[first : first + length] = 1
    return {
        "return": starts,
        "exact return": starts > _EXACT,
        "within a refrain": inside * (starts == 0),
    }


def weighed(cues: Cues, weights: dict[str, float]) -> Array:
    return np.sum([weight * cues[name] for name, weight in weights.items()], 0)
