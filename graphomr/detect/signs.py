"""Signs that the network has no class for, found by their shape in the ink."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from graphomr.detect.drawn_lines import ink_along
from graphomr.detect.reader import read_box
from graphomr.page.staves import Staff
from graphomr.symbols import STAFF_SPACE
from xunpu.inference import Array

_HIGHEST_ENDING, _SHORTEST_ENDING = 12 * STAFF_SPACE, 3 * STAFF_SPACE
_THICKEST_LINE = 0.45 * STAFF_SPACE  # a beam is thicker
_HOOK = STAFF_SPACE
_PASSES = re.compile(r"[1-6](?:[.,]{1,2}[1-6]|\.?[-–][1-6])*(?!\d)")
_LOWEST_ENDING = 2.3 * STAFF_SPACE  # over the middle line
_THIN_INK = 70  # of 255, which a hairline reaches
_NUMBER_WIDTH, _NUMBER_DEPTH = 5 * STAFF_SPACE, 2.7 * STAFF_SPACE  # the room after an ending's hook
_UNBROKEN = 0.9  # the share of a staff's length that a sixth line has


@dataclass(frozen=True)
class EndingBracket:
    passes: tuple[int, ...]
    left: float
    right: float


def find_endings(
    ink: Array, staff: Staff, ceiling: float, starts: Sequence[tuple[float, float]]
) -> Iterator[EndingBracket]:
    """Level lines between `ceiling` and a staff, with a hook and a number where a bar `starts`."""
    bottom = int(staff.middles.max() - _LOWEST_ENDING)
    top = int(max(bottom - _HIGHEST_ENDING, ceiling, 0))
    if bottom - top < 2 * _HOOK:
        return
    dark = (ink[top:bottom] > _THIN_INK).astype(np.uint8)
    thickened = cv2.dilate(dark, np.ones((2, 2), np.uint8))
    level = cv2.morphologyEx(thickened, cv2.MORPH_OPEN, np.ones((1, _SHORTEST_ENDING), np.uint8))
    _, lines, stats, _ = cv2.connectedComponentsWithStats(level)
    for index, (left, _, width, _, area) in enumerate(stats.tolist()):
        if not index or area > _THICKEST_LINE * width:
            continue
        xs = np.arange(left, left + width)
        ys = (lines[:, xs] == index).argmax(0)
        under = (ys + np.arange(3, 3 + _HOOK)[:, None]).clip(0, len(dark) - 1)
        is_hook = thickened[under, xs].all(0) & ~thickened[(ys - 4).clip(0), xs].astype(bool)
        hooks = np.flatnonzero(is_hook & (np.diff(is_hook, append=False) != 0))
        for hook, end in zip(hooks, [*hooks[1:], width], strict=False):
            x, y = left + hook, top + ys[hook]
            if end - hook >= _SHORTEST_ENDING and any(a < x < b for a, b in starts):
                box = x + 2, y + 4, x + min(end - hook - 4, _NUMBER_WIDTH), y + _NUMBER_DEPTH
                if passes := _passes(read_box(ink, *box)):
                    yield EndingBracket(passes, x, left + end)


def _passes(text: str) -> tuple[int, ...]:
    """Of "1.", "1, 2" or "1-3"."""
    printed = _PASSES.match(re.sub("^[Il]", "1", re.sub("^II", "2", text)))
    numbers = sorted(set(map(int, re.findall(r"\d", printed[0])))) if printed else []
    is_range = printed and re.search("[-–]", printed[0])
    return tuple(range(numbers[0], numbers[-1] + 1) if is_range else numbers)


def has_sixth_line(ink: Array, staff: Staff) -> bool:
    """As a guitar's tablature has."""
    third = 3 * float(np.median(staff.spaces))
    beside = (
        ink_along(ink, staff, staff.left, staff.right, y + np.arange(-1, 2))
        for y in (-third, third)
    )
    return any(band.any(0).mean() > _UNBROKEN for band in beside)
