"""Slurs, ties, hairpins, brackets and long rests: the marks that are lines, not glyphs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from graphomr.detect.network import Detected
from graphomr.page.staves import Staff
from graphomr.symbols import MASK_CELL, STAFF_SPACE
from xunpu.inference import Array

_SHORTEST_CURVE = 0.9 * STAFF_SPACE
_CURVE_LEVEL, _CURVE_GAPS = 70, (2, 3)  # of 255; the cells down and across that are bridged
_HAIRPIN_LEVEL, _HAIRPIN_GAPS = 60, (7, 3)  # likewise, so that its two lines are one patch
_LEAST_BOW = 0.5  # pixels
_CUSP_REACH = 7  # cells on each side
_CUSP_DEPTH = 4  # pixels
_SHORTEST_HAIRPIN, _LEAST_OPENING = 2.5 * STAFF_SPACE, 1.5  # in pixels
_LINE_INK = 80  # of 255
# An octave line, in pixels:
_THICKEST_DASH = 5
_TALLEST_HOOK, _SHORTEST_HOOKED = 1.6 * STAFF_SPACE, 2 * STAFF_SPACE
_LINE_WITHIN = 3 * STAFF_SPACE
_SIGN_WIDTH = 2.5 * STAFF_SPACE
_WIDEST_GAP, _DASH_DRIFT = 2 * STAFF_SPACE, 3.5
_FEWEST_DASHES, _SHORTEST_SOLID = 4, 3 * STAFF_SPACE
_LEAST_INKED = 0.15  # a share of its length
_HIGHEST_BRACKET, _LOWEST_BRACKET = 9 * STAFF_SPACE, 2.4 * STAFF_SPACE  # over the middle line
_MOST_LEVEL_ROWS = 7  # beyond which they are another staff's lines
_SHORTEST_LONG_REST = 3 * STAFF_SPACE

Point = tuple[float, float]


@dataclass(frozen=True)
class DrawnLine:
    kind: str  # a curve lies "above" or "below"; a hairpin is a "crescendo" or "diminuendo"
    start: Point
    middle: Point
    end: Point


def _outlines(mask: Array, level: int, bridge: tuple[int, int]) -> Iterator[tuple[Array, ...]]:
    """For each patch of a mask, its columns and its top and bottom in each, in pixels."""
    drawn = (mask > level).astype(np.uint8)
    count, patches, stats, _ = cv2.connectedComponentsWithStats(
        cv2.dilate(drawn, np.ones(bridge, np.uint8))
    )
    for index in range(1, count):
        x, y, width, height, _ = stats[index]
        area = np.s_[y : y + height, x : x + width]
        own = (patches[area] == index) & (drawn[area] > 0)
        columns = np.flatnonzero(own.any(0))
        if len(columns) * MASK_CELL > _SHORTEST_CURVE:
            top, bottom = own.argmax(0)[columns], height - own[::-1].argmax(0)[columns]
            yield (x + columns + 0.5) * MASK_CELL, (y + top) * MASK_CELL, (y + bottom) * MASK_CELL


def find_curves(detected: Detected) -> list[DrawnLine]:
    curves = []
    for xs, top, bottom in _outlines(detected.masks["curve"], _CURVE_LEVEL, _CURVE_GAPS):
        bow = np.polyfit(xs - xs.mean(), (top + bottom) / 2, 2)[0]
        kind, ys = ("above", top + 1) if bow > 0 else ("below", bottom - 1)
        for first, last in pairwise([0, *_cusps(ys * np.sign(bow)), len(xs) - 1]):
            start, middle, end = (
                (float(xs[i]), float(ys[i])) for i in (first, (first + last) // 2, last)
            )
            chord = np.interp(xs[first:last], xs[[first, last]], ys[[first, last]])
            if (
                np.mean((chord - ys[first:last]) * np.sign(bow)) > _LEAST_BOW
            ):  # straight lines lead voices
                curves.append(DrawnLine(kind, start, middle, end))
    return curves


def _cusps(heights: Array) -> list[int]:
    """Where one arch ends and the next begins. `heights` grow towards the notes."""
    reach = _CUSP_REACH
    if len(heights) <= 2 * reach:
        return []
    sharpness = heights[reach:-reach] - (heights[: -2 * reach] + heights[2 * reach :]) / 2
    found: list[int] = []
    for index in np.argsort(-sharpness)[: np.sum(sharpness > _CUSP_DEPTH)] + reach:
        found += [int(index)] * all(abs(index - other) > 2 * reach for other in found)
    return sorted(found)


def find_hairpins(detected: Detected) -> list[DrawnLine]:
    hairpins = []
    for xs, top, bottom in _outlines(detected.masks["hairpin"], _HAIRPIN_LEVEL, _HAIRPIN_GAPS):
        left, _, right = (third.mean() for third in np.array_split(bottom - top, 3))
        if xs[-1] - xs[0] > _SHORTEST_HAIRPIN and abs(right - left) > _LEAST_OPENING:
            y = float(np.mean(top + bottom) / 2)
            places = ((float(x), y) for x in (xs[0], xs.mean(), xs[-1]))
            hairpins.append(DrawnLine("crescendo" if right > left else "diminuendo", *places))
    return hairpins


def ink_along(ink: Array, staff: Staff, left: float, right: float, offsets: Array) -> Array:
    """(offsets, columns): whether there is ink so many pixels below the staff's middle line."""
    xs = np.arange(max(int(left), 0), min(int(right), ink.shape[1]))
    ys = np.rint(np.interp(xs, staff.xs, staff.middles) + offsets[:, None]).astype(int)
    return ink[ys.clip(0, len(ink) - 1), xs] > _LINE_INK


def line_end(detected: Detected, x: float, y: float) -> float | None:
    """Where the dashed or solid line ends that follows an octave sign; None without one."""
    left, top, width, height, area = detected.blots[1].T
    is_flat = (height <= _THICKEST_DASH) | (
        (height < _TALLEST_HOOK) & (area < 3 * (width + height)) & (width > _SHORTEST_HOOKED)
    )
    dashes = np.flatnonzero(is_flat & (left > x) & (np.abs(top - y) < _LINE_WITHIN))
    end = x + _SIGN_WIDTH
    chain: list[int] = []
    for index in dashes[np.argsort(left[dashes])]:
        if left[index] - end < _WIDEST_GAP and abs(top[index] - y) < (
            _DASH_DRIFT if chain else STAFF_SPACE
        ):
            end, y = left[index] + width[index], top[index]
            chain.append(index)
    is_line = len(chain) >= _FEWEST_DASHES or (
        len(chain) == 1 and width[chain[0]] > _SHORTEST_SOLID
    )
    return float(end) if is_line and width[chain].sum() > _LEAST_INKED * (end - x) else None


def bracket_share(detected: Detected, staff: Staff, left: float, right: float) -> float:
    """How much of a measure lies under a level line, as a first or second ending does."""
    band = ink_along(
        detected.ink, staff, left, right, np.arange(-_HIGHEST_BRACKET, -_LOWEST_BRACKET)
    )
    rows = (band[4:-6] | band[5:-5] | band[6:-4]) & ~band[:-10] & ~band[10:]
    shares = rows.mean(1) if rows.size else np.zeros(1)
    is_staff_above = np.sum(shares > 0.5) > _MOST_LEVEL_ROWS
    return 0.0 if is_staff_above else float(shares.max())


def long_rest(ink: Array, staff: Staff, left: float, right: float) -> float | None:
    """The middle of the thick bar that stands for several bars' rest, if one lies here."""
    filled = ink_along(ink, staff, left, right, np.array([-3, 0, 3])).all(0)
    clear = ~ink_along(ink, staff, left, right, np.array([-18, 18])).any(0)
    edges = np.flatnonzero(np.diff(np.pad(filled & clear, 1))).reshape(-1, 2)
    longest = max(edges, key=np.ptp, default=np.zeros(2))
    return left + float(longest.mean()) if np.ptp(longest) > _SHORTEST_LONG_REST else None
