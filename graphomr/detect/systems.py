"""Systems: which staves sound together, and where their measures begin and end."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from graphomr.detect.network import Detected, Detection
from graphomr.page.staves import Staff
from graphomr.symbols import MASK_CELL, STAFF_SPACE
from xunpu.inference import Array

_SAME_BARLINE = 1.6 * STAFF_SPACE
_THIN_INK = 70  # of 255
_BEYOND_DOUBT = 0.5  # a stronger barline is never a stem
_SURE = 0.35  # the strength of a barline that counts towards joining staves
_MOST_SLANT, _SLANTS = 0.08, 9  # of a line between staves, and how many are tried
_BARLINE_WITHIN, _UNBROKEN = 5, 0.9  # in pixels; as a share of the way between the staves
_BRACE_WITHIN = 3 * STAFF_SPACE
_BRACE_LEVEL = 60  # of 255
_BRACKET_WITHIN = 22  # pixels
# Two staves are joined by a line at their left and barlines that agree, or by barlines, or a brace:
_WHOLE_LINE, _BROKEN_LINE, _CLOSE_AGREEMENT = 0.88, 0.6, 0.85
_SOME_AGREEMENT, _MOSTLY_BARRED, _WHOLE_BRACE = 0.45, 0.5, 0.7
# Strengths that make a barline: on a lone staff; for each of several, and beyond; the most of one.
_ALONE, _EACH, _BEYOND = 0.4, 0.25, 0.05
_MOST_OF_ONE = 0.5
# In the chance that two staves are one player's.
_BRACE_GAIN, _BRACE_SAY, _BARLINES_SAY = 1.5, 0.7, 0.3


@dataclass(frozen=True)
class Barline:
    x: float  # on the system's top staff
    chances: Array  # of each kind


@dataclass(frozen=True)
class System:
    staves: list[Staff]
    braced: list[float]  # for each staff, the chance that it shares a player with the next
    barred: list[float]  # likewise, the share of its barlines that run on to the next
    barlines: list[Barline]
    shifts: list[Array]  # for each staff, its barlines' places and how far right of the top's

    def column(self, row: int, x: float) -> float:
        """Where a place on one staff lies on the top staff, on a sheared or curled page too."""
        return x - float(np.interp(x, *self.shifts[row]))


def find_systems(staves: list[Staff], detected: Detected) -> list[System]:
    """The systems of a sheet in reading order."""
    barlines = {
        staff: [
            d
            for d in detected.detections
            if d.family == "barline"
            and abs(staff.step(d.x, d.y) - 4) < 2
            and staff.left - STAFF_SPACE < d.x < staff.right + 2 * STAFF_SPACE
            and not _is_stem(d, detected)
        ]
        for staff in staves
    }
    thick = cv2.dilate(detected.ink, np.ones((3, 3), np.uint8)) > _THIN_INK
    groups: list[list[Staff]] = []
    for page in _facing_pages(staves):
        for upper, lower in zip([None, *page], page, strict=False):
            if upper and _are_joined(thick, detected, upper, lower, barlines):
                groups[-1].append(lower)
            else:
                groups.append([lower])
    return [_system(thick, detected, group, barlines) for group in groups]


def _is_stem(barline: Detection, detected: Detected) -> bool:
    """A stem from one outer line to the other looks like a barline, but for its head."""
    line = [
        (barline.x + dx, barline.y - STAFF_SPACE, barline.x + dx, barline.y + STAFF_SPACE)
        for dx in (-2, 0, 2)
    ]
    return (
        barline.strength < _BEYOND_DOUBT
        and detected.along("stem", line).mean() > detected.along("barline", line).mean()
    )


def _facing_pages(staves: list[Staff]) -> list[list[Staff]]:
    for gutter in sorted(staff.right for staff in staves):
        left, right = (
            [s for s in staves if s.right <= gutter],
            [s for s in staves if s.left > gutter],
        )
        if min(len(left), len(right)) > 1 and len(left) + len(right) == len(staves):
            return [left, right]
    return [staves]


def _bridge(thick: Array, upper: Staff, lower: Staff, x: float, reach: int) -> float:
    """How much of the best nearly upright line between two staves, near `x`, is ink."""
    top, bottom = upper.middle(x) + 2 * upper.space(x), lower.middle(x) - 2 * lower.space(x)
    if bottom - top < 4:
        return 0.0
    ys, starts = np.arange(int(top), int(bottom)), x + np.arange(-reach, reach + 1)
    slants = np.linspace(-_MOST_SLANT, _MOST_SLANT, _SLANTS)[:, None, None]
    xs = (starts[:, None] + slants * (ys - top)).astype(int).clip(0, thick.shape[1] - 1)
    return float(thick[ys, xs].mean(2).max())


def _share_bridged(thick: Array, upper: Staff, lower: Staff, barlines: list[Detection]) -> float:
    sure = [barline for barline in barlines if barline.strength > _SURE]
    return float(
        np.mean(
            [_bridge(thick, upper, lower, b.x, _BARLINE_WITHIN) > _UNBROKEN for b in sure]
            or [False]
        )
    )


def _brace(detected: Detected, upper: Staff, lower: Staff) -> float:
    left = min(upper.left, lower.left)
    rows = slice(int(upper.middle(left)) // MASK_CELL, int(lower.middle(left)) // MASK_CELL)
    columns = slice(
        max(0, int(left) - _BRACE_WITHIN) // MASK_CELL, int(left + STAFF_SPACE) // MASK_CELL
    )
    area = detected.masks["brace"][rows, columns]
    return float((area.max(1) > _BRACE_LEVEL).mean()) if area.size else 0.0


def _are_joined(
    thick: Array,
    detected: Detected,
    upper: Staff,
    lower: Staff,
    barlines: dict[Staff, list[Detection]],
) -> bool:
    ours, theirs = (
        [b.x for b in barlines[staff] if b.strength > _SURE] for staff in (upper, lower)
    )
    shared = sum(any(abs(x - other) < _SAME_BARLINE for other in theirs) for x in ours)
    agreement = 2 * shared / max(len(ours) + len(theirs), 1)
    at_left = _bridge(thick, upper, lower, max(upper.left, lower.left), _BRACKET_WITHIN)
    bridged = _share_bridged(thick, upper, lower, barlines[upper])
    is_bracketed = at_left > _WHOLE_LINE or (
        at_left > _BROKEN_LINE and agreement > _CLOSE_AGREEMENT
    )
    return (
        (is_bracketed and agreement > _SOME_AGREEMENT)
        or bridged > _MOSTLY_BARRED
        or _brace(detected, upper, lower) > _WHOLE_BRACE
    )


def _is_barline(cluster: dict[int, Detection], staves: list[Staff]) -> bool:
    """By the votes of the staves that reach it, as an ossia may not."""
    x = cluster[min(cluster)].x
    voters = sum(s.left - STAFF_SPACE < x < s.right + 2 * STAFF_SPACE for s in staves)
    is_on_few = 2 * voters < len(staves)
    needed = _ALONE if voters == 1 else _EACH * voters + _BEYOND
    return not is_on_few and sum(min(d.strength, _MOST_OF_ONE) for d in cluster.values()) >= needed


def _system(
    thick: Array, detected: Detected, staves: list[Staff], found: dict[Staff, list[Detection]]
) -> System:
    pairs = list(pairwise(staves))
    barred = [_share_bridged(thick, upper, lower, found[upper]) for upper, lower in pairs]
    braced = [
        min(1.0, _BRACE_GAIN * _brace(detected, upper, lower)) * _BRACE_SAY + _BARLINES_SAY * share
        for (upper, lower), share in zip(pairs, barred, strict=True)
    ]
    clusters: list[dict[int, Detection]] = []
    for row, staff in enumerate(staves):
        for barline in sorted(found[staff], key=lambda d: -d.strength):
            near = [c for c in clusters if abs(c[max(c)].x - barline.x) < _SAME_BARLINE]
            if near:
                near[0].setdefault(row, barline)
            else:
                clusters.append({row: barline})
    clusters = [cluster for cluster in clusters if _is_barline(cluster, staves)]
    clusters.sort(key=lambda cluster: cluster[min(cluster)].x)
    shifts = [
        np.array(
            [
                (c[row].x, c[row].x - c[0].x)
                for c in clusters
                if 0 in c and row in c and c[row].kind == "single"
            ]
            or [(0, 0)]
        ).T
        for row in range(len(staves))
    ]
    barlines = [
        Barline(c[min(c)].x, np.mean([d.chances["kind"] for d in c.values()], 0)) for c in clusters
    ]
    return System(staves, [*braced, 0.0], [*barred, 0.0], barlines, shifts)
