"""A page made level, evenly lit and of the one size that the network knows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from graphomr.page.uncurl import uncurled
from graphomr.symbols import STAFF_SPACE
from xunpu.errors import InputError
from xunpu.inference import Array

SMALLEST_STAFF_SPACE = 5.0  # pixels
_MOST_PIXELS = 30_000_000  # after scaling: ten pages of A4
_BORDER = 32
_SAY_OF_TABLATURE = 0.1


class NoStavesError(InputError):
    """A page holds no staves, as a cover or a preface doesn't."""


@dataclass(frozen=True)
class Sheet:
    ink: Array  # 0 for paper and 255 for ink; its sides are multiples of 16
    from_image: Array  # the 2 x 3 matrix that took the image's pixels here, but for any curl
    has_tablature: bool = False

    @property
    def is_upright(self) -> bool:
        """Whether it lies as the image did, give or take a slight turn."""
        return bool(self.from_image[0, 0] > 10 * abs(self.from_image[0, 1]))

    def upside_down(self) -> "Sheet":
        height, width = self.ink.shape
        matrix = [[0, 0, width], [0, 0, height]] - self.from_image
        return replace(self, ink=self.ink[::-1, ::-1].copy(), from_image=matrix)


class _Ruling(NamedTuple):
    space: float  # the commonest distance among five evenly spaced thin lines
    support: float  # how much speaks for it
    has_tablature: bool = False


def straighten(grey: Array) -> Sheet:
    if min(grey.shape) < 4 * SMALLEST_STAFF_SPACE:
        raise NoStavesError("no staves found")
    level_lines, upright_lines = _ruling(grey), _ruling(grey.T)
    is_sideways = upright_lines.support > 1.5 * level_lines.support
    space, _, has_tablature = upright_lines if is_sideways else level_lines
    if not space or grey.size * (STAFF_SPACE / space) ** 2 > _MOST_PIXELS:
        raise NoStavesError("no staves found")
    if space < SMALLEST_STAFF_SPACE:
        raise NoStavesError(
            "no staves found that are large enough to read: scan at 150 dpi or more"
        )
    scale = STAFF_SPACE / space
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    ink = _ink(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=method))
    turn = 90 + _skew(np.rot90(ink)) if is_sideways else _skew(ink)
    matrix = cv2.getRotationMatrix2D((0, 0), turn, 1)
    height, width = ink.shape
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)]) @ matrix[:, :2].T
    matrix[:, 2] = _BORDER - np.rint(corners.min(0))
    size = (np.ptp(corners, axis=0).astype(int) + 2 * _BORDER) // 16 * 16
    level = cv2.warpAffine(ink, matrix, (int(size[0]), int(size[1])), flags=cv2.INTER_CUBIC)
    return Sheet(uncurled(level), matrix * (scale, scale, 1), has_tablature)


def _ruling(grey: Array) -> _Ruling:
    stride = max(1, grey.shape[1] // 400)
    across = cv2.blur(np.ascontiguousarray(grey), (3, 1))[:, ::stride]
    columns = np.ascontiguousarray(across.T, np.float32)
    paper = cv2.blur(cv2.dilate(columns, np.ones((1, 31), np.uint8)), (31, 1))
    dark = (columns < 0.75 * paper) & (columns < cv2.blur(columns, (15, 1)) + 1)
    edges = np.flatnonzero(np.diff(np.pad(dark, ((0, 0), (1, 1))).ravel()))
    gaps = np.diff(edges[::2] + edges[1::2]) / 2
    if len(gaps) < 4:
        return _Ruling(0.0, 0.0)
    fours = np.lib.stride_tricks.sliding_window_view(gaps, 4)
    spaces = fours.mean(1)
    is_even = (np.ptp(fours, axis=1) <= 0.6 + 0.1 * spaces) & (spaces > 3.4) & (spaces < 150)
    # Six even lines are tablature, whose wider spaces must not set the scale of the notes.
    has_sixth = (np.roll(is_even, 1) | np.roll(is_even, -1))[is_even]
    spaces = spaces[is_even]
    if len(spaces) < 20:
        return _Ruling(0.0, 0.0)
    weights = spaces * np.where(has_sixth, _SAY_OF_TABLATURE, 1)
    votes = np.convolve(
        np.bincount(np.rint(np.log(spaces) * 30).astype(int), weights), [1, 2, 1], "same"
    )
    near = spaces[np.abs(np.log(spaces) - votes.argmax() / 30) < 0.08]
    has_tablature = np.sum(has_sixth & (spaces > 1.2 * near.mean())) > 0.5 * len(near)
    return _Ruling(float(near.mean()), float(near.sum() * stride), bool(has_tablature))


def _ink(grey: Array) -> Array:
    """Darkness against the paper nearby, so that shadows and yellowing vanish."""
    small = cv2.resize(grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    paper = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((13, 13), np.uint8)), (5, 5))
    paper = cv2.resize(paper, grey.shape[::-1], interpolation=cv2.INTER_LINEAR)
    darkness = np.clip(1 - grey / np.maximum(paper, 40).astype(np.float32), 0, 1) * (paper > 40)
    marked = darkness[::2, ::2][darkness[::2, ::2] > 0.15]
    black = np.percentile(marked, 88) if len(marked) else 1.0
    # Glare pales part of a photo, so black is the darkest ink within a few staves' height.
    height, width = darkness.shape
    darkest = cv2.resize(
        cv2.dilate(darkness[::4, ::4], np.ones((41, 41), np.uint8)),
        (width // 32 + 1, height // 32 + 1),
    )
    local = cv2.resize(cv2.blur(darkest, (3, 3)), (width, height)).clip(0.55 * black, black)
    return (np.clip((darkness - 0.04) / (local - 0.04), 0, 1) * 255).astype(np.uint8)


def _skew(ink: Array) -> float:
    """The turn, in degrees anticlockwise, that makes the rows of ink sharpest."""
    ys, xs = np.nonzero(ink[:, ::6] > 90)
    if not len(ys):
        return 0.0

    def sharpness(degrees: float) -> float:
        rows = ys - 6 * xs * np.tan(np.radians(degrees))
        return float(np.sum(np.diff(np.bincount((rows - rows.min()).astype(int))) ** 2))

    coarse = max(np.arange(-12, 12.1, 0.3), key=sharpness)
    return round(float(max(coarse + np.arange(-0.3, 0.31, 0.05), key=sharpness)), 2)
