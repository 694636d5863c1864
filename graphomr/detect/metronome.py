"""Metronome marks, which are found by their equals sign: the text reader knows no notes."""

import re
from collections.abc import Iterator

import cv2
import numpy as np

from graphomr.detect.lettering import Blots
from graphomr.detect.reader import read_box
from graphomr.symbols import INKED, STAFF_SPACE, Box
from xunpu.inference import Array

_SOLID = 190  # of 255
_BEFORE, _AFTER = 4.5 * STAFF_SPACE, 7 * STAFF_SPACE  # the note's and the number's room
_NOTE_ABOVE = 1.5 * STAFF_SPACE  # the equals sign
_NUMBER_REACH = 0.6 * STAFF_SPACE  # over and under it
# A stroke of an equals sign:
_THICKEST, _FLATNESS = 0.5 * STAFF_SPACE, 1.6
_SHORTEST, _LONGEST = 0.35 * STAFF_SPACE, 2 * STAFF_SPACE
_FURTHEST_APART = 0.8 * STAFF_SPACE
# A small note, as shares of its width:
_LEAST_HEIGHT = 1.3
_HEAD_BEFORE_STEM = 0.25
_FLAG_WIDTH = 0.42


def find_metronome_marks(ink: Array, blots: Blots) -> Iterator[tuple[str, Box]]:
    """Each as its beat's value and its rate: "4.=60" is sixty dotted quarters a minute."""
    for left, y, right in _equals_signs(blots):
        before = blots.within(left - _BEFORE, y - _NOTE_ABOVE, left, y + STAFF_SPACE)
        tall = before[blots.height[before] > STAFF_SPACE]
        after = blots.within(right, y - _NUMBER_REACH, right + _AFTER, y + _NUMBER_REACH)
        if not len(tall) or not len(after):
            continue
        stem = tall[blots.x[tall].argmax()]
        is_past = blots.left[before] > blots.right[stem] - 2
        is_dotted = np.any(is_past & (blots.y[before] > y - 3))
        # A thin stem may have come off its head.
        is_head = (blots.right[before] > blots.left[stem]) & (blots.y[before] > blots.y[stem])
        is_head &= blots.height[before] < STAFF_SPACE
        note = [stem, *before[is_head & ~is_past]]
        start, highest, lowest = blots.left[note].min(), blots.top[stem], blots.bottom[note].max()
        value = _value(
            blots.picture(ink, note, np.s_[highest:lowest, start : blots.right[note].max()])
        )
        top, end, bottom = blots.top[after].min(), blots.right[after].max(), blots.bottom[after]
        rate = re.match(
            r"[=:-]?(?:c|ca|env)?\.?(\d{2,3})", read_box(ink, right, top, end, bottom.max())
        )
        if value and rate:
            box = start, min(top, highest), end, lowest
            yield f"{value}{'.' * bool(is_dotted)}={rate[1]}", box


def _equals_signs(blots: Blots) -> Iterator[tuple[float, float, float]]:
    """Left end, height and right end of two like dashes, closer together than ledger lines."""
    is_stroke = (blots.height < _THICKEST) & (blots.width > _FLATNESS * blots.height)
    is_stroke &= (blots.width > _SHORTEST) & (blots.width < _LONGEST)
    for upper in np.flatnonzero(blots.is_free & is_stroke):
        x, y = blots.x[upper], blots.y[upper]
        below = blots.within(x - 2, y + 1.5, x + 2, y + _FURTHEST_APART)
        for lower in below[is_stroke[below]][:1]:
            yield blots.left[upper], (y + blots.y[lower]) / 2, blots.right[upper]


def _value(ink: Array) -> int | None:
    """2, 4 or 8, of a small note with its stem up; None for any other shape."""
    shape = ink > INKED
    height, width = shape.shape
    upper, head = shape[: height * 3 // 5], shape[height * 3 // 5 :]
    if (
        height < _LEAST_HEIGHT * width
        or shape[0].sum() > 0.5 * width
        or not (upper.any() and head.any())
    ):
        return None
    columns, under = np.flatnonzero(upper.any(0)), np.flatnonzero(head.any(0))
    if columns[0] - under[0] < _HEAD_BEFORE_STEM * width:  # the head lies left of the stem
        return None
    if np.ptp(columns) + 1 > _FLAG_WIDTH * width:
        return 8
    # A small hole may be no more than greyer than the outline, and a thin outline may be broken.
    is_hollow = _has_hole(head) or _has_hole(ink[height * 3 // 5 :] > _SOLID)
    inside = cv2.erode(head.astype(np.uint8), np.ones((4, 4), np.uint8), borderValue=0)
    return 2 if is_hollow or not inside.any() else 4


def _has_hole(shape: Array) -> bool:
    regions, _ = cv2.connectedComponents((~np.pad(shape, 1)).astype(np.uint8), connectivity=4)
    return regions > 2  # the shape itself, and the paper around it
