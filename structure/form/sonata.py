"""Sonata form: a first part that ends in another key, and whose themes both return at home."""

import numpy as np

from structure.form.cues import Cues, ahead, keys_by_measure, later, local_cues, weighed
from structure.form.returns import after_endings, first_full_measure, likeness
from structure.model.evidence import Evidence
from structure.model.vocabulary import CADENCES
from xunpu.inference import Array

_SHORTEST_EXPOSITION = 14  # measures
_EXPOSITION_SHARE = 0.2, 0.56  # of the movement
_SHORTEST_THEME, _THEME = 4, 6  # measures; the second is how many are compared
_RETURN = 0.4  # the likeness from which a theme has come again
_LITERAL_RETURN = 0.57  # for the opening: a Baroque dance only alludes to its own
_AT_HOME, _AFTER_A_CLOSE, _MISPLACED = 0.3, 0.1, 0.5  # beside that likeness
_SECOND_THEME_AT = 0.42  # of the exposition, most often
_MOST_CLOSES = 1.5  # in the new key; further ones say no more
# In log-odds, fitted to the sonatas of Mozart and Beethoven that are not kept for testing.
_SECOND_THEME = {"opening": 2.1, "after an end": 1.2, "after a half cadence": 3.1,
                 "after a perfect cadence": 1.0, "new rhythm": 3.3, "in the new key": 3.6,
                 "long in the new key": -3.1, "closed in the new key": -2.0, "off centre": -12.0,
                 "section": 0.5}  # fmt: skip


def sonata_plan(evidence: Evidence) -> dict[int, str] | None:
    """The index of the measure that opens each part, with the part's name."""
    end, keys = exposition_end(evidence), keys_by_measure(evidence)
    if not end:
        return None
    at_home = ahead(keys, 3).reshape(-1, 12, 2).sum(2)[:, keys[:4].sum(0).argmax() // 2]
    development = first_full_measure(evidence, after_endings(evidence, end))
    first, cues = first_full_measure(evidence), second_theme_cues(evidence, end)
    welcome = _AT_HOME * at_home + _AFTER_A_CLOSE * (cues["opening"] + cues["after a half cadence"])
    places = np.arange(len(keys))
    # A recapitulation is about as long as its exposition, and more often longer than shorter.
    too_late = np.maximum(places - (len(keys) - end), 0) / end
    recapitulation = _return(evidence, first, welcome - _MISPLACED * too_late, development + 3)
    if recapitulation is None or likeness(evidence, first)[recapitulation] < _LITERAL_RETURN:
        return None
    odds = weighed(cues, _SECOND_THEME)[_SHORTEST_THEME : end - _SHORTEST_THEME]
    second = _SHORTEST_THEME + int(odds.argmax())
    misplaced = np.abs(places - recapitulation - second + first) / end
    second_again = _return(evidence, second, welcome - _MISPLACED * misplaced, recapitulation + 3)
    if second_again is None:
        return None
    return {
        0: "exposition",
        second: "second theme",
        development: "development",
        recapitulation: "recapitulation",
        second_again: "second theme",
    }


def exposition_end(evidence: Evidence) -> int:
    """The count of measures up to a repeat sign that closes a large part in another key, or 0."""
    notes, keys = evidence.notes, keys_by_measure(evidence)
    repeats = np.flatnonzero(notes.signed("repeat_end")) + 1
    end, (least, most) = int(repeats[0]) if len(repeats) else 0, _EXPOSITION_SHARE
    if end < _SHORTEST_EXPOSITION or not least < end / len(keys) < most or len(repeats) > 2:
        return 0
    is_episode = notes.signed("repeat_start")[end // 3 : end].any()
    return 0 if is_episode or _goal(keys, end) // 2 == keys[:4].sum(0).argmax() // 2 else end


def _goal(keys: Array, end: int) -> int:
    return int(keys[end - end // 4 : end].sum(0).argmax())


def second_theme_cues(evidence: Evidence, end: int) -> Cues:
    """It follows a half cadence and a rest, soon after the new key is reached."""
    keys = keys_by_measure(evidence)
    in_goal = keys[:, _goal(keys, end)]
    closed = evidence.chance("cadence")[:, CADENCES.index("PAC")] * in_goal
    return local_cues(evidence) | {
        "in the new key": ahead(in_goal, 4),
        "long in the new key": later(np.cumsum(in_goal), 1) / end,
        "closed in the new key": np.minimum(later(np.cumsum(closed), 1), _MOST_CLOSES),
        "off centre": (np.arange(len(keys)) / end - _SECOND_THEME_AT) ** 2,
    }


def _return(evidence: Evidence, theme: int, welcome: Array, earliest: int) -> int | None:
    """Its best return at any pitch, where `welcome` is added to each measure's likeness."""
    alike = likeness(evidence, theme, _THEME, at_any_pitch=True)
    is_return = (alike >= _RETURN) & (np.arange(len(alike)) >= earliest)
    return int(np.where(is_return, alike + welcome, -np.inf).argmax()) if is_return.any() else None
