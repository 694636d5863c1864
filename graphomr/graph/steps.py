"""A head's line or space, by its height and by what the network counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphomr.detect.network import Detection
from graphomr.page.staves import Staff
from graphomr.symbols import HIGHEST_STEP, LOWEST_STEP
from xunpu.inference import Array, softmax

STEPS = np.arange(LOWEST_STEP, HIGHEST_STEP + 1)
_MIDDLE, _BEYOND_THE_LINES = 4, 5  # steps: the middle line's, and from it to where ledgers begin
# The network knows the staff of far ledger lines, but counts them short. So the trust in its count
# of a head's lines and spaces falls between these numbers of steps from the middle line.
_TRUST, _TRUST_FAR_OUT, _FAR_OUT = 0.6, 0.15, (9, 12)
_LEAST_LINE_CHANCE, _LEAST_STEP_CHANCE = 0.01, 0.002
# How much wider than the staff's own an engraver spaces ledger lines: usually, and at all.
_USUAL_STRETCH, _STRETCHES = 0.03, np.linspace(-0.06, 0.27, 12)
_STRETCH_DOUBT = 0.03
_HEIGHT_DOUBT, _LEDGER_DOUBT = 0.3, 0.07  # in steps; the second for each beyond the staff
_LEDGER_COST = 0.1  # nats, likewise
# A head without its ledger line: from how many steps it needs one, in nats, and in its strength.
_NEEDS_A_LEDGER, _FLOATING_COST, _FLOATING_WEAKNESS = 7.5, 4, 0.6
_FIRST_LEDGER = 3.05  # staff spaces from the middle line
_LEDGER_INK, _LEDGER_DRAWN = 60, 0.6  # of 255; a share of the head's width


def on_its_staff(ink: Array, head: Detection, staves: Sequence[Staff]) -> tuple[Detection, Staff]:
    """The head comes back weaker if it lacks its ledger line there."""
    floating = [staff for staff in staves if _lacks_ledger(ink, head, staff)]

    def fit(staff: Staff) -> float:
        scores = _scores(head, staff, _TRUST, _USUAL_STRETCH)
        return scores.max() - _FLOATING_COST * (staff in floating)

    best = max(staves, key=fit) if len(staves) > 1 else staves[0]
    if best in floating:
        head = replace(head, strength=head.strength * (1 - _FLOATING_WEAKNESS))
    return head, best


def steps_of(heads: Sequence[tuple[Detection, Staff]]) -> list[Array]:
    """For each head of a sheet, the chance of each of STEPS.

    One hand drew all its ledger lines, so they are spaced in the way that fits most heads.
    """
    scores = [
        _scores(head, staff, _trust(head, staff), _STRETCHES[:, None]) for head, staff in heads
    ]
    fits = -0.5 * ((_STRETCHES - _USUAL_STRETCH) / _STRETCH_DOUBT) ** 2
    for (head, _), own in zip(heads, scores, strict=True):
        fits += head.strength * own.max(1)
    return [softmax(own[fits.argmax()]) for own in scores]


def _trust(head: Detection, staff: Staff) -> float:
    distance = abs(staff.step(head.x, head.y) - _MIDDLE)
    return float(np.interp(distance, _FAR_OUT, (_TRUST, _TRUST_FAR_OUT)))


def _scores(head: Detection, staff: Staff, trust: float, stretch: Array | float) -> Array:
    """Height is exact within the staff, and less so with each ledger line."""
    height = staff.step(head.x, head.y)
    beyond = max(0.0, abs(height - _MIDDLE) - _BEYOND_THE_LINES)
    beyond_the_staff = max(0.0, abs(height - _MIDDLE) - _MIDDLE)
    meant = height - np.sign(height - _MIDDLE) * beyond_the_staff * stretch / (1 + stretch)
    by_height = -0.5 * ((STEPS - meant) / (_HEIGHT_DOUBT + _LEDGER_DOUBT * beyond)) ** 2
    on_line = np.log(head.chances["on_line"][1 - STEPS % 2] + _LEAST_LINE_CHANCE)
    counted = np.log(head.chances["step"] + _LEAST_STEP_CHANCE)
    return by_height + on_line + trust * counted - _LEDGER_COST * beyond


def _lacks_ledger(ink: Array, head: Detection, staff: Staff) -> bool:
    """Whether the head lies beyond this staff's first ledger line, and that line is not there."""
    beyond = staff.step(head.x, head.y) - _MIDDLE
    if abs(beyond) < _NEEDS_A_LEDGER:
        return False
    x, y = (
        head.x,
        round(staff.middle(head.x) - np.sign(beyond) * _FIRST_LEDGER * staff.space(head.x)),
    )
    area = ink[max(y - 4, 0) : y + 6, max(round(x) - 6, 0) : round(x) + 7] > _LEDGER_INK
    return not area.size or (area[1:] | area[:-1]).mean(1).max() < _LEDGER_DRAWN
