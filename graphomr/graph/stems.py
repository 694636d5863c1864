"""Stems, and the heads that hang on them."""

from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter

import numpy as np

from graphomr.detect.network import Detected, Detection
from graphomr.symbols import ATTRIBUTES, STAFF_SPACE, STEMS

_HALF_HEAD = 0.58 * STAFF_SPACE
_WORST_FIT = 5.5
_UP, _DOWN, _BOTH = (STEMS.index(name) for name in ("up", "down", "both"))
_FURTHEST_ACROSS, _LONGEST = 1.2 * STAFF_SPACE, 16 * STAFF_SPACE
_LIKE_A_BARLINE = 8 * STAFF_SPACE  # a longer stem runs from staff to staff, and passes for one
_SMALLER_GRACE = 0.3
_SLACK_ACROSS, _LENGTH_A_SLANT = 2.2, 60  # in pixels: a long stem may lean
_CLEAR_OF_THE_HEAD = 8  # pixels
_REACH_SLACK, _REACH_SLACK_SHARE = 10, 0.25  # of the length that the head foretells
_BEYOND_A_TIP = 4, 14  # pixels
_UNDRAWN, _GAP_CELLS_A_NAT = 0.15, 4  # the mask's level in a gap
# What a head's misfit with a stem is made of, in nats:
_FAINT_TIP, _CUT_SHORT = 1.5, 2.0
_WRONG_SIDE, _WORST_REACH, _DIRECTION_SAY = 0.8, 2.5, 0.8
_LEAST_CHANCE = 0.03
_SECOND_TIP = 0.25  # the strength that a head's second stem needs
_SAME_ACROSS, _SAME_ALONG = 5, 2.5 * STAFF_SPACE  # of two stems' tips
# Counting beams: the heads' say and the tip's, and the least chance that each can give.
_HEADS_SAY = 0.45
_TIP_SAY, _TIP_FLOOR = 0.75, 0.002
_HEADS_FLOOR = 0.01


@dataclass(eq=False)
class Stem:
    x: float
    y: float  # of its tip
    direction: int  # -1 for up, as y runs
    tip: Detection | None  # None where only the heads speak for the stem
    heads: list[Detection] = field(default_factory=list)


def find_stems(heads: list[Detection], tips: list[Detection], detected: Detected) -> list[Stem]:
    stems = [
        Stem(t.x, t.y, -1 if t.chances["stem"][_UP] > t.chances["stem"][_DOWN] else 1, t)
        for t in tips
    ]
    stemmed = [head for head in heads if head.chance_of("whole", "breve") < 0.5]
    near = {head: [stem for stem in stems if _is_within_reach(head, stem)] for head in stemmed}
    doubts = {stem: _tip_doubt(stem, detected) for stem in set(chain(*near.values()))}
    fits = {
        head: sorted(((_misfit(head, s, detected) + doubts[s], s) for s in own), key=itemgetter(0))
        for head, own in near.items()
    }
    for head in stemmed:
        if fits[head] and fits[head][0][0] < _WORST_FIT:
            fits[head][0][1].heads.append(head)
    for head in stemmed:
        _add_second_stem(head, fits[head])
    for head in sorted(stemmed, key=lambda head: -head.strength):
        if not fits[head] or fits[head][0][0] >= _WORST_FIT:
            _give_unseen_stem(head, stems)
    return sorted((stem for stem in stems if stem.heads), key=lambda stem: stem.x)


def _is_within_reach(head: Detection, stem: Stem) -> bool:
    is_beside = abs(stem.x - head.x) < _FURTHEST_ACROSS
    return is_beside and STAFF_SPACE < (stem.y - head.y) * stem.direction < _LONGEST


def _misfit(head: Detection, stem: Stem, detected: Detected) -> float:
    length, chances = (stem.y - head.y) * stem.direction, head.chances["stem"]
    side = (head.x - stem.x) * stem.direction  # positive on the usual side; a second crosses over
    across = abs(abs(side) - _HALF_HEAD * (1 - _SMALLER_GRACE * head.chances["grace"][1])) / (
        _SLACK_ACROSS + length / _LENGTH_A_SLANT
    )
    start = head.y + stem.direction * _CLEAR_OF_THE_HEAD
    lines = [(stem.x + dx, start, stem.x + dx, stem.y) for dx in (-2, 0, 2)]
    drawn = detected.along("stem", lines)
    if length > _LIKE_A_BARLINE:
        drawn = np.maximum(drawn, detected.along("barline", lines))
    slack = _REACH_SLACK + _REACH_SLACK_SHARE * length
    reach = abs(length - head.reach) / slack * (1 - chances[_BOTH])
    direction = -np.log(
        chances[_UP if stem.direction < 0 else _DOWN] + chances[_BOTH] + _LEAST_CHANCE
    )
    gaps = np.count_nonzero(drawn < _UNDRAWN) / _GAP_CELLS_A_NAT
    return float(
        0.5 * across**2
        + _WRONG_SIDE * (side < 0)
        + min(reach, _WORST_REACH)
        + _DIRECTION_SAY * direction
        + gaps
    )


def _tip_doubt(stem: Stem, detected: Detected) -> float:
    """For a tip that is faint, or that the stem runs on past, as where a slur crosses it."""
    if not stem.tip:
        return 0.0
    start, end = (stem.y + stem.direction * distance for distance in _BEYOND_A_TIP)
    drawn = detected.along("stem", [(stem.x + dx, start, stem.x + dx, end) for dx in (-2, 0, 2)])
    is_beamed = stem.tip.chance_of("beam-begin", "beam-continue", "beam-end")
    beyond = np.count_nonzero(drawn > 2 * _UNDRAWN) / len(drawn) * (1 - is_beamed)
    return _FAINT_TIP * (1 - min(1.0, 2 * stem.tip.strength)) + _CUT_SHORT * beyond


def _add_second_stem(head: Detection, fits: list[tuple[float, Stem]]) -> None:
    """Two voices may share a head: the other stem then has no head of its own."""
    for misfit, stem in fits[1:]:
        if stem.direction != fits[0][1].direction and stem.tip and stem.tip.strength > _SECOND_TIP:
            is_wanted = head.chances["stem"][_BOTH] > 0.5 or not stem.heads
            if is_wanted and misfit < _WORST_FIT:
                stem.heads.append(head)
            return


def _give_unseen_stem(head: Detection, stems: list[Stem]) -> None:
    direction = -1 if head.chances["stem"][_UP] > head.chances["stem"][_DOWN] else 1
    x, y = head.x - direction * _HALF_HEAD, head.y + direction * max(head.reach, 2 * STAFF_SPACE)
    for stem in stems:
        is_same = abs(stem.x - x) < _SAME_ACROSS and abs(stem.y - y) < _SAME_ALONG
        if is_same and stem.direction == direction and stem.heads:
            stem.heads.append(head)
            return
    stems.append(Stem(x, y, direction, None, [head]))


def beam_chances(stem: Stem) -> np.ndarray:
    """How many beams or flags it has: counted at the tip, with the heads' opinion added."""
    opinion = np.mean([np.log(head.chances["beams"] + _HEADS_FLOOR) for head in stem.heads], 0)
    is_shared = max(head.chances["stem"][_BOTH] for head in stem.heads) > 0.5
    scores = np.zeros(ATTRIBUTES["beams"]) if is_shared and stem.tip else _HEADS_SAY * opinion
    if stem.tip:
        scores += _TIP_SAY * np.log(stem.tip.chances["beams"] + _TIP_FLOOR)
    return np.exp(scores) / np.exp(scores).sum()
