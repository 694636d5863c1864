"""Which symbols are there, and which staff each belongs to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import dist

import numpy as np

from graphomr.detect.network import Detection
from graphomr.detect.text import Word
from graphomr.graph.steps import on_its_staff, steps_of
from graphomr.page.staves import Staff
from graphomr.symbols import STAFF_SPACE
from xunpu.inference import Array

# Family -> how many steps from the middle line it may stand.
_REACH = {"head": 19, "clef": 5, "metre": 4.5, "rest": 14}
# Family -> two centres nearer than this, across and down in staff spaces, are one symbol.
_SIZES = {"head": (0.55, 0.72), "clef": (2, 3), "metre": (0.8, 1), "rest": (0.9, 1.6),
          "accidental": (0.55, 1.2), "tip": (0.4, 1.2), "dynamic": (1.5, 1.5)}  # fmt: skip
_WORD = re.compile(r"[^\W\d_]{2}|=|^[A-G]")
_NO_DYNAMIC = re.compile(r"^(?![pfmsz]{2})[^\W\d_]*[aeiouy][^\W\d_]|^[A-E]|^[FG].|[\u3040-\u9fff]")
_SURELY_READ = 0.75
_TALLEST_WORD = 3.6 * STAFF_SPACE
_USUAL_REACH, _USUAL_SIZE = 24, (0.5, 0.5)
_CLOSE = 20 * STAFF_SPACE  # to a staff's mean height, for the staff to be considered at all
# A dynamic or an octave sign so near a stronger trill is its letters.
_SAME_SIGN = 1.3 * STAFF_SPACE


@dataclass(frozen=True, eq=False)
class OnStaff:
    detection: Detection
    staff: Staff
    steps: Array | None = None  # of a head, the chance of each of STEPS


def place(
    detections: list[Detection], ink: Array, staves: list[Staff], words: Sequence[Word]
) -> list[OnStaff]:
    heights = np.array([staff.middles.mean() for staff in staves])
    placed, heads = [], []
    for detection in _distinct(_no_letters(detections, words)):
        close = [staves[index] for index in np.flatnonzero(np.abs(heights - detection.y) < _CLOSE)]
        nearest = _nearest_two(detection, close)
        if nearest and detection.family == "head":
            heads.append(on_its_staff(ink, detection, nearest))
        elif nearest:
            placed.append(OnStaff(detection, nearest[0]))
    placed += [OnStaff(*head, steps) for head, steps in zip(heads, steps_of(heads), strict=True)]
    return sorted(placed, key=lambda item: item.detection.x)


def _nearest_two(detection: Detection, staves: list[Staff]) -> list[Staff]:
    """Less those from which such a symbol never stands so far."""
    x, y, reach = detection.x, detection.y, _REACH.get(detection.family, _USUAL_REACH)
    beside = [staff for staff in staves if staff.left - 4 < x < staff.right + STAFF_SPACE]
    nearest = sorted(beside, key=lambda staff: abs(staff.middle(x) - y))[:2]
    return [staff for staff in nearest if abs(staff.step(x, y) - 4) < reach]


def without_trills_letters(detections: list[Detection]) -> list[Detection]:
    trills = [d for d in detections if d.family == "mark" and d.kind == "trill-mark"]
    return [
        found
        for found in detections
        if found.family not in ("dynamic", "sign")
        or not any(
            trill.strength > found.strength
            and dist((trill.x, trill.y), (found.x, found.y)) < _SAME_SIGN
            for trill in trills
        )
    ]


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


def _distinct(detections: list[Detection]) -> list[Detection]:
    kept: dict[tuple[str, int], list[Detection]] = {}
    for new in sorted(detections, key=lambda detection: -detection.strength):
        width, height = (STAFF_SPACE * side for side in _SIZES.get(new.family, _USUAL_SIZE))
        cell = int(new.x / width)
        around = [old for near in (-1, 0, 1) for old in kept.get((new.family, cell + near), [])]
        if not any(abs(old.x - new.x) < width and abs(old.y - new.y) < height for old in around):
            kept.setdefault((new.family, cell), []).append(new)
    return [detection for cell in kept.values() for detection in cell]
