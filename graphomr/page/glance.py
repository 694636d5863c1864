"""Telling a page of music too poor to read from a cover, a preface or a blank."""

import cv2
import numpy as np

from xunpu.inference import Array

_WIDTH = 1000  # pixels, in which the sizes below are given
_PAPER_WITHIN = 101  # further than any staff is thick
_INK_SHARE = 0.15  # of the page's darkest, to which a blurred staff fades
_FAINTEST_INK = (0.015, 0.05)  # bounds on that, as shares of the paper's brightness
_GRAIN = 1.5  # times the darkness of the palest quarter, which is bare paper on any page
_BETWEEN_LINES = 13
_UNBROKEN = 120  # longer than any word
_STAFF_LENGTH = 400
_STAFF_THICKNESS = (10, 90)


def staves_at_a_glance(grey: Array) -> int:
    """However blurred or coarse, staves stay long unbroken bands. Text has gaps between words.

    They run one way, whichever way the page is turned; a frame runs both ways, and so cancels out.
    """
    return abs(_bands(grey) - _bands(cv2.transpose(grey)))


def _bands(grey: Array) -> int:
    height = int(np.clip(_WIDTH * grey.shape[0] / grey.shape[1], 1, 10 * _WIDTH))
    small = cv2.resize(grey, (_WIDTH, height), interpolation=cv2.INTER_AREA)
    small = cv2.blur(small, (3, 3))
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, _block(_PAPER_WITHIN, 1))
    darkness = 1 - small / np.maximum(paper, 1, dtype=np.float32)
    darkness -= _GRAIN * np.percentile(darkness[::3, ::3], 25)
    ink = (darkness > np.clip(_INK_SHARE * darkness.max(), *_FAINTEST_INK)).astype(np.uint8)
    filled = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, _block(_BETWEEN_LINES, 1))
    unbroken = cv2.morphologyEx(filled, cv2.MORPH_OPEN, _block(1, _UNBROKEN))
    stats = cv2.connectedComponentsWithStats(unbroken)[2][1:]
    lengths, areas = stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_AREA]
    thinnest, thickest = _STAFF_THICKNESS
    is_staff = (
        (lengths > _STAFF_LENGTH) & (thinnest * lengths < areas) & (areas < thickest * lengths)
    )
    return int(is_staff.sum())


def _block(height: int, width: int) -> Array:
    return np.ones((height, width), np.uint8)
