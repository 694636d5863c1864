"""Which stems stand under one beam."""

import cv2
import numpy as np

from graphomr.detect.network import Detected
from graphomr.graph.stems import Stem
from graphomr.symbols import MASK_CELL, STAFF_SPACE
from xunpu.inference import Array

_LONGEST = 16 * STAFF_SPACE  # from one stem to the next
_SHORTEST, _STEEPEST = 5, 0.7
_DRAWN = 0.4  # the mask's level
_BETWEEN_BEAMS = np.ones((4, 1), np.uint8)  # cells of the mask
_NEAR_A_TIP = np.array([0, -1, 1, -2, 2, -3, 3, -4, 4, 5, 6, 7])  # cells beyond it, nearest first
_STACK = 2 * STAFF_SPACE  # inner stems may end at the innermost beam
_WITHOUT_A_TIP = 0.4  # the chance that a beam goes on, where no tip was seen
_HOPELESS = 0.3  # both tips' chances together
_INSETS = (0, 3, 6)  # pixels from the tips
# A beam that both tips expect need only be mostly drawn.
_MOSTLY, _EXPECTED, _WHOLLY = 0.75, 0.4, 0.97


class Beams:
    """A sheet's stacks of beams."""

    def __init__(self, detected: Detected) -> None:
        self._detected = detected
        is_drawn = (detected.masks["beam"] > 255 * _DRAWN).astype(np.uint8)
        stacks = cv2.morphologyEx(is_drawn, cv2.MORPH_CLOSE, _BETWEEN_BEAMS)
        self._numbers: Array = cv2.connectedComponents(stacks, ltype=cv2.CV_16U)[1]

    def pairs(self, stems: list[Stem]) -> list[tuple[Stem, Stem]]:
        """Of neighbours under one beam. `stems` run from left to right."""
        stacks = {stem: self._stack_at(stem) for stem in stems}
        before: dict[Stem, Stem] = {}
        for index, left in enumerate(stems):
            for right in stems[index + 1 :]:
                if right.x - left.x > _LONGEST:
                    break
                if right not in before and self._are_joined(left, right, stacks):
                    before[right] = left
                    break
                if _opens_the_next_group(left, right, stacks):
                    break
        return [(left, right) for right, left in before.items()]

    def _stack_at(self, stem: Stem) -> int:
        """The number of the one at its tip, or 0."""
        height, width = self._numbers.shape
        rows = (int(stem.y / MASK_CELL) + stem.direction * _NEAR_A_TIP).clip(0, height - 1)
        columns = (int(stem.x / MASK_CELL) + np.array([0, -1, 1])).clip(0, width - 1)
        near = self._numbers[np.ix_(rows, columns)]
        return int(next(iter(near[near > 0]), 0))

    def _are_joined(self, left: Stem, right: Stem, stacks: dict[Stem, int]) -> bool:
        width, rise = right.x - left.x, abs(right.y - left.y)
        goes_on = left.tip.chance_of("beam-begin", "beam-continue") if left.tip else _WITHOUT_A_TIP
        comes_in = right.tip.chance_of("beam-continue", "beam-end") if right.tip else _WITHOUT_A_TIP
        if width <= _SHORTEST or goes_on + comes_in < _HOPELESS:
            return False
        is_one_stack = stacks[left] == stacks[right] > 0
        if is_one_stack and left.direction == right.direction:
            return rise < _STEEPEST * width + _STACK
        # Two voices' beams may touch, and the mask of one may be broken.
        if rise >= _STEEPEST * width + STAFF_SPACE:
            return False
        is_expected = goes_on * comes_in > _EXPECTED
        return self._share_drawn(left, right) > (_MOSTLY if is_expected else _WHOLLY)

    def _share_drawn(self, left: Stem, right: Stem) -> float:
        lines = [
            (left.x + 1, left.y - n * left.direction, right.x - 1, right.y - n * right.direction)
            for n in _INSETS
        ]
        return float(np.mean(self._detected.along("beam", lines) > _DRAWN))


def _opens_the_next_group(left: Stem, right: Stem, stacks: dict[Stem, int]) -> bool:
    """Along a heavy staff line, the stacks of two groups may run together."""
    is_beside = stacks[left] == stacks[right] > 0 and left.direction == right.direction
    is_first = right.tip is not None and right.tip.chance_of("beam-begin") > 0.5
    return is_beside and is_first and right.x - left.x > _SHORTEST
