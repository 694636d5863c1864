"""Drawing back the staff lines that fell between a fax's coarse rows.

Only a level line can vanish whole, so the lines that are left are rows of the image.
"""

import cv2
import numpy as np

from xunpu.inference import Array

_LINE_SHARE = 0.2  # of the page's width, which even a short last staff has
_THINNEST_HEAD = 3.5  # pixels from its middle to its edge; strokes have fewer
_HEAD_RADIUS = 0.5  # staff spaces
_NEAR = 0.25  # staff spaces
_MIDDLE_GREY = 128
_HEAD_PERCENTILE = 75
_MOST_LOST = 3.5  # spaces between two lines that were seen


def with_lost_lines(grey: Array) -> Array:
    ink = (grey < _MIDDLE_GREY).astype(np.uint8)
    lines = _at_least(ink, 1, int(_LINE_SHARE * ink.shape[1]))
    edges = np.flatnonzero(np.diff(lines.any(1), prepend=False, append=False))
    rows = (edges[::2] + edges[1::2] - 1) / 2
    if not len(rows) or not (space := _staff_space(ink, rows)):
        return grey
    strokes = cv2.connectedComponentsWithStats(_at_least(ink, int((4 - _NEAR) * space), 1))[2][1:]
    tops, mended = strokes[:, cv2.CC_STAT_TOP], 255 * (1 - ink)
    bottoms = tops + strokes[:, cv2.CC_STAT_HEIGHT] - 1
    for seen in np.split(rows, 1 + np.flatnonzero(np.diff(rows) > (4 + _NEAR) * space)):
        columns = np.flatnonzero(lines[int(seen[0]) : int(seen[-1]) + 1].any(0))
        for row in _five_lines(seen, space, tops, bottoms):
            mended[max(0, int(row)) : max(0, int(row) + 2), columns[0] : columns[-1]] = 0
    return mended


def _at_least(ink: Array, height: int, width: int) -> Array:
    """The ink that lies in blocks of this size."""
    block = np.ones((height | 1, width | 1), np.uint8)  # an even one would shift it
    return cv2.morphologyEx(ink, cv2.MORPH_OPEN, block)


def _staff_space(ink: Array, rows: Array) -> float:
    """Roughly a black notehead's height, and exactly a whole share of the gaps between lines."""
    depth = cv2.distanceTransform(ink, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    count, blots = cv2.connectedComponents((depth > _THINNEST_HEAD).astype(np.uint8))
    if count < 2:
        return 0.0
    radii = np.zeros(count, np.float32)
    np.maximum.at(radii, blots[blots > 0].astype(int), depth[blots > 0])
    # Beams and clefs are thinner than heads.
    rough = float(np.percentile(radii[1:], _HEAD_PERCENTILE)) / _HEAD_RADIUS
    gaps = np.diff(rows)
    gaps = gaps[(gaps > rough / 2) & (gaps < _MOST_LOST * rough)]
    return float(gaps.sum() / np.rint(gaps / rough).sum()) if len(gaps) else rough


def _five_lines(seen: Array, space: float, tops: Array, bottoms: Array) -> list[float]:
    """Of the ways to lay a staff over the lines seen, the one at whose edges most strokes end."""
    if len(seen) == 5:
        return np.linspace(seen[0], seen[-1], 5).tolist()  # coarse rows space them unevenly
    near = _NEAR * space

    def barlines(rows: Array) -> int:
        crosses = (tops < rows[0] + near) & (bottoms > rows[-1] - near)
        return int((crosses * (1 * (tops > rows[0] - near) + (bottoms < rows[-1] + near))).sum())

    ways = [seen[0] + space * (np.arange(5) - above) for above in range(5)]
    best = max(
        (rows for rows in ways if rows[-1] > seen[-1] - space / 2), key=barlines, default=None
    )
    return best.tolist() if best is not None and barlines(best) else []
