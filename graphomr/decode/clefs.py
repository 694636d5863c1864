"""Clefs. Each system restates them, which confirms or refutes a faint change in the one before."""

from collections import defaultdict
from dataclasses import replace
from math import exp, log

import numpy as np

from graphomr.decode.layout import PageBar
from graphomr.graph import Node
from xunpu.inference import Array
from xunpu.notation.clefs import BASS, TREBLE
from xunpu.score import Clef, StaffId

_TENOR = replace(TREBLE, octave=-1)
_CLEFS = (TREBLE, BASS, _TENOR, *(Clef("C", line) for line in (1, 2, 3, 4)))
_RARITY = np.array([0, 0, 2.5, 3, 4, 1, 1.5])
_UNANNOUNCED = 2.5  # a system opens with a new clef, of which the one before gave no warning
_UNSEEN = 5.0
_LEAST_BY_SHAPE = 0.01
_C_SLACK, _SLACK, _LEAST_BY_PLACE = 0.9, 1.5, 0.02  # steps; a C clef's line names it
_OPENING = 6  # staff spaces
_NEARLY_AS_STRONG = 0.8
_OPENING_DOUBT, _CLEAR_OPENING = 10, 0.4  # costs for each unit of strength under this
_CHANGE_DOUBT, _CLEAR_CHANGE = 14, 0.3

ClefChanges = dict[
    tuple[Node, StaffId], list[tuple[float, Clef]]
]  # by measure and staff, with columns


def _misfits(sign: Node) -> Array:
    """Of each clef, by the sign's shape and the line that it stands on."""
    step = int(sign.best("step"))
    return np.array(
        [
            -log(sign.chance("kind", clef.sign + "8" * bool(clef.octave)) + _LEAST_BY_SHAPE)
            - log(
                exp(
                    -0.5
                    * ((step - 2 * clef.line + 2) / (_C_SLACK if clef.sign == "C" else _SLACK)) ** 2
                )
                + _LEAST_BY_PLACE
            )
            for clef in _CLEFS
        ]
    )


def read_clefs(bars: list[PageBar], tenors: set[int]) -> ClefChanges:
    """`tenors` are the parts that sing the treble clef an octave lower, with an 8 or without."""
    changes: ClefChanges = defaultdict(list)
    for place in {place for bar in bars for place in bar.symbols}:
        chances = _chances_to_change(bars, place)
        clefs = [_TENOR if c == TREBLE and place[0] in tenors else c for c in _CLEFS]
        # Without any evidence, a lower staff is in the bass clef and any other in the treble.
        totals = _RARITY + 0.5 * np.array([(clef == BASS) != (place[1] > 1) for clef in _CLEFS])
        trail = []
        for _, _, keeping, changing in chances:
            stay, move = totals + keeping, totals.min() + changing + _RARITY
            trail.append(np.where(stay <= move, np.arange(len(_CLEFS)), totals.argmin()))
            totals = np.minimum(stay, move)
        state = int(totals.argmin())
        for (bar, column, _, _), came_from in zip(chances[:0:-1], trail[:0:-1], strict=True):
            if clefs[came_from[state]] != clefs[state]:
                changes[bar.node, place].insert(0, (column, clefs[state]))
            state = int(came_from[state])
        changes[bars[0].node, place].insert(0, (-1.0, clefs[state]))
    return changes


def _chances_to_change(
    bars: list[PageBar], place: StaffId
) -> list[tuple[PageBar, float, Array, Array]]:
    """Each place where a clef may stand, with each clef's cost if it goes on or starts there."""
    chances = []
    for bar in (bar for bar in bars if place in bar.symbols):
        signs, first = bar.of_type(place, "clef"), bar.first_event()
        if bar.opens_system:
            opening = [
                sign for sign in signs if sign.column < min(first, bar.node.column + _OPENING)
            ]
            signs = [sign for sign in signs if sign not in opening]
            # A brace or the system's first line may pass for a second, fainter clef.
            strongest = max((sign.strength for sign in opening), default=0)
            opening = [sign for sign in opening if sign.strength > _NEARLY_AS_STRONG * strongest]
            seen = [
                _misfits(sign) + max(0, _OPENING_DOUBT * (_CLEAR_OPENING - sign.strength))
                for sign in opening
            ]
            misfits = np.min([np.full(len(_CLEFS), _UNSEEN), *seen], 0)
            chances.append((bar, -1.0, misfits, misfits + _UNANNOUNCED))
        for sign in signs:
            misfits, doubt = _misfits(sign), _CHANGE_DOUBT * (_CLEAR_CHANGE - sign.strength)
            keeping = np.minimum(misfits + max(doubt, 0) + 1, max(-doubt, 0))
            chances.append((bar, sign.column, keeping, misfits + max(doubt, 0)))
    return chances
