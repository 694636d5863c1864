"""Which staff each symbol belongs to, and on which line or space."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphomr.detect.network import Detected, Detection
from graphomr.detect.text import Word
from graphomr.page.staves import Staff
from graphomr.symbols import HIGHEST_STEP, LOWEST_STEP, STAFF_SPACE
from xunpu.inference import Array, softmax

STEPS = np.arange(LOWEST_STEP, HIGHEST_STEP + 1)
# Family -> how many steps from the middle line it may stand.
_REACH = {"head": 19, "clef": 5, "metre": 4.5, "rest": 14}
# Family -> two centres nearer than this, across and down in staff spaces, are one symbol.
_SIZES = {"head": (0.55, 0.72), "clef": (2, 3), "metre": (0.8, 1), "rest": (0.9, 1.6),
          "accidental": (0.55, 1.2), "tip": (0.4, 1.2), "dynamic": (1.5, 1.5)}  # fmt: skip
_WORD = re.compile(r"[^\W\d_]{2}|=|^[A-G]")
_NO_DYNAMIC = re.compile(r"^(?![pfmsz]{2})[^\W\d_]*[aeiouy][^\W\d_]|^[A-E]|^[FG].")
_SURELY_READ = 0.75
_TALLEST_WORD = 3.6 * STAFF_SPACE
_USUAL_REACH, _USUAL_SIZE = 24, (0.5, 0.5)
_CLOSE = 20 * STAFF_SPACE  # to a staff's mean height, for the staff to be considered at all
# The network knows the staff of far ledger lines, but counts them short. So the trust in its count
# of a head's lines and spaces falls between these numbers of steps from the middle line.
_TRUST, _TRUST_FAR_OUT, _FAR_OUT = 0.6, 0.15, (9, 12)
_FLOATING_COST, _FLOATING_WEAKNESS = 4, 0.6  # for a head without its ledger line: nats; a share
# In steps, for each beyond the staff: how much wider ledger lines lie, and how much less surely.
_LEDGER_STRETCH, _HEIGHT_DOUBT, _LEDGER_DOUBT = 0.03, 0.3, 0.07
_LEDGER_COST = 0.1  # nats, likewise


@dataclass(frozen=True, eq=False)
class OnStaff:
    detection: Detection
    staff: Staff
    steps: Array | None = None  # of a head, the chance of each of STEPS


def place(detected: Detected, staves: list[Staff], words: Sequence[Word]) -> list[OnStaff]:
    placed = []
    heights = np.array([staff.middles.mean() for staff in staves])
    for detection in _distinct(_no_letters(detected.detections, words)):
        x, y = detection.x, detection.y
        close = [staves[index] for index in np.flatnonzero(np.abs(heights - y) < _CLOSE)]
        beside = [staff for staff in close if staff.left - 4 < x < staff.right + STAFF_SPACE]
        nearest = sorted(beside, key=lambda staff: abs(staff.middle(x) - y))[:2]
        nearest = [
            s for s in nearest if abs(s.step(x, y) - 4) < _REACH.get(detection.family, _USUAL_REACH)
        ]
        if nearest and detection.family == "head":
            scores = [_step_scores(detection, staff, _TRUST) for staff in nearest]
            floats = [_lacks_ledger(detected.ink, detection, staff) for staff in nearest]
            best = int(
                np.argmax(
                    [s.max() - _FLOATING_COST * f for s, f in zip(scores, floats, strict=True)]
                )
            )
            head = replace(
                detection, strength=detection.strength * (1 - _FLOATING_WEAKNESS * floats[best])
            )
            trust = float(
                np.interp(abs(nearest[best].step(x, y) - 4), _FAR_OUT, (_TRUST, _TRUST_FAR_OUT))
            )
            steps = softmax(_step_scores(detection, nearest[best], trust))
            placed.append(OnStaff(head, nearest[best], steps))
        elif nearest:
            placed.append(OnStaff(detection, nearest[0]))
    return sorted(placed, key=lambda item: item.detection.x)


def _no_letters(detections: list[Detection], words: Sequence[Word]) -> list[Detection]:
    """Without barlines, and parts of words or chord symbols, such as a 7 that looks like a rest."""
    xs, ys = np.array([(found.x, found.y) for found in detections]).reshape(-1, 2).T
    letters = set()
    for word in words:
        left, top, right, bottom = word.box
        if word.chance <= _SURELY_READ or bottom - top >= _TALLEST_WORD:
            continue
        for index in np.flatnonzero(
            (left - 2 < xs) & (xs < right + 2) & (top < ys) & (ys < bottom)
        ):
            family = detections[index].family
            if family != "sign" and (_NO_DYNAMIC if family == "dynamic" else _WORD).search(
                word.text
            ):
                letters.add(detections[index])
    return [found for found in detections if found.family != "barline" and found not in letters]


def _lacks_ledger(ink: Array, head: Detection, staff: Staff) -> bool:
    """Whether the head lies beyond this staff's first ledger line, and that line is not there."""
    beyond = staff.step(head.x, head.y) - 4
    if abs(beyond) < 7.5:
        return False
    y = round(staff.middle(head.x) - np.sign(beyond) * 3.05 * staff.space(head.x))
    area = ink[max(y - 4, 0) : y + 6, max(round(head.x) - 6, 0) : round(head.x) + 7] > 60
    return not area.size or (area[1:] | area[:-1]).mean(1).max() < 0.6


def _distinct(detections: list[Detection]) -> list[Detection]:
    kept: dict[tuple[str, int], list[Detection]] = {}
    for new in sorted(detections, key=lambda detection: -detection.strength):
        width, height = (STAFF_SPACE * side for side in _SIZES.get(new.family, _USUAL_SIZE))
        cell = int(new.x / width)
        around = [old for near in (-1, 0, 1) for old in kept.get((new.family, cell + near), [])]
        if not any(abs(old.x - new.x) < width and abs(old.y - new.y) < height for old in around):
            kept.setdefault((new.family, cell), []).append(new)
    return [detection for cell in kept.values() for detection in cell]


def _step_scores(head: Detection, staff: Staff, trust: float) -> Array:
    """Height is exact within the staff, but engravers space ledger lines freely, mostly wider."""
    height = staff.step(head.x, head.y)
    beyond = max(0.0, abs(height - 4) - 5)
    height -= np.sign(height - 4) * _LEDGER_STRETCH * beyond
    by_height = -0.5 * ((STEPS - height) / (_HEIGHT_DOUBT + _LEDGER_DOUBT * beyond)) ** 2
    on_line = head.chances["on_line"][1 - STEPS % 2]
    return (
        by_height
        + np.log(on_line + 0.01)
        + trust * np.log(head.chances["step"] + 0.002)
        - _LEDGER_COST * beyond
    )
