"""A page made level, evenly lit and of the one size that the network knows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from graphomr.page.glance import staves_at_a_glance
from graphomr.page.uncurl import uncurled
from graphomr.symbols import COARSEST_CELL, INKED, STAFF_SPACE
from xunpu.errors import InputError
from xunpu.inference import Array
from xunpu.parallel import in_parallel

SMALLEST_STAFF_SPACE = 5.0  # pixels
_MOST_PIXELS = 30_000_000  # after scaling: ten pages of A4
_BORDER = 32
_CLEARLY_SIDEWAYS = 1.5  # times the support for level staves
_SCANT_SUPPORT = 0.002  # of a page; one staff gives more, and rows of dots or letters less
# Finding the staves' size, in the image's pixels:
_SAMPLED_COLUMNS = 400
_PAPER_WITHIN, _LINE_WITHIN = 31, 15
_DARK = 0.75  # of the paper's brightness
_SPACES = (3.4, 150)  # the narrowest and the widest
_UNEVENNESS, _UNEVEN_SHARE = 0.6, 0.1  # by which a staff's four spaces may differ
_FEWEST_SAMPLES = 20
_BINS_A_LOG, _SAME_SIZE = 30, 0.08  # in the logarithm of the size
_SAY_OF_TABLATURE, _WIDER_TABLATURE, _MUCH_TABLATURE = 0.1, 1.2, 0.5
# Telling ink from paper, as shares of the paper's brightness:
_GRAIN, _MARKED = 0.04, 0.15
_BLACK_PERCENTILE, _PALEST_BLACK = 88, 0.55  # of what is marked; of that black, under glare
_DARKEST_PAPER = 40  # of 255; anything darker lies around the page
# Levelling, in degrees:
_MOST_SKEW, _COARSE_STEP, _FINE_STEP = 12, 0.3, 0.05
_SKEW_STRIDE = 6  # pixels between the columns that are looked at
# What is looked over, at a quarter of the sheet's size: for bare paper, and for the darkest ink.
_FOR_PAPER, _FOR_INK = np.ones((13, 13), np.uint8), np.ones((41, 41), np.uint8)
_GLARE_CELL = 32  # pixels


class NoStavesError(InputError):
    """A page holds no staves, as a cover or a preface doesn't."""


@dataclass(frozen=True)
class Sheet:
    ink: Array  # 0 for paper and 255 for ink; its sides are multiples of COARSEST_CELL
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
    level_lines, upright_lines = in_parallel(_ruling, (grey, cv2.transpose(grey)))
    is_sideways = upright_lines.support > _CLEARLY_SIDEWAYS * level_lines.support
    space, support, has_tablature = upright_lines if is_sideways else level_lines
    if not space or grey.size * (STAFF_SPACE / space) ** 2 > _MOST_PIXELS:
        raise NoStavesError("no staves found")
    if support < _SCANT_SUPPORT * grey.size and not staves_at_a_glance(grey):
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
    size = (np.ptp(corners, axis=0).astype(int) + 2 * _BORDER) // COARSEST_CELL * COARSEST_CELL
    level = cv2.warpAffine(ink, matrix, (int(size[0]), int(size[1])), flags=cv2.INTER_CUBIC)
    return Sheet(uncurled(level), matrix * (scale, scale, 1), has_tablature)


def _ruling(grey: Array) -> _Ruling:
    stride = max(1, grey.shape[1] // _SAMPLED_COLUMNS)
    across = cv2.blur(grey, (3, 1))[:, ::stride]
    columns = np.ascontiguousarray(across.T, np.float32)
    paper = cv2.blur(cv2.dilate(columns, np.ones((1, _PAPER_WITHIN), np.uint8)), (_PAPER_WITHIN, 1))
    dark = (columns < _DARK * paper) & (columns < cv2.blur(columns, (_LINE_WITHIN, 1)) + 1)
    edges = np.flatnonzero(np.diff(np.pad(dark, ((0, 0), (1, 1))).ravel()))
    gaps = np.diff(edges[::2] + edges[1::2]) / 2
    if len(gaps) < 4:
        return _Ruling(0.0, 0.0)
    fours = np.lib.stride_tricks.sliding_window_view(gaps, len(gaps) - 3)  # (4, places)
    spaces = fours.mean(0)
    is_even = np.ptp(fours, axis=0) <= _UNEVENNESS + _UNEVEN_SHARE * spaces
    is_even &= (spaces > _SPACES[0]) & (spaces < _SPACES[1])
    # Six even lines are tablature, whose wider spaces must not set the scale of the notes; or
    # they are the stems of a run, which must not make the page seem to lie on its side.
    has_sixth = (np.roll(is_even, 1) | np.roll(is_even, -1))[is_even]
    spaces = spaces[is_even]
    if len(spaces) < _FEWEST_SAMPLES:
        return _Ruling(0.0, 0.0)
    weights = spaces * np.where(has_sixth, _SAY_OF_TABLATURE, 1)
    bins = np.rint(np.log(spaces) * _BINS_A_LOG).astype(int)
    votes = np.convolve(np.bincount(bins, weights), [1, 2, 1], "same")
    is_near = np.abs(np.log(spaces) - votes.argmax() / _BINS_A_LOG) < _SAME_SIZE
    space = float(spaces[is_near].mean())
    is_tablature = has_sixth & (spaces > _WIDER_TABLATURE * space)
    has_tablature = is_tablature.sum() > _MUCH_TABLATURE * is_near.sum()
    return _Ruling(space, float(weights[is_near].sum() * stride), bool(has_tablature))


def _ink(grey: Array) -> Array:
    """Darkness against the paper nearby, so that shadows and yellowing vanish."""
    small = cv2.resize(grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    paper = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, _FOR_PAPER), (5, 5))
    paper = cv2.resize(paper, grey.shape[::-1], interpolation=cv2.INTER_LINEAR)
    darkness: Array = cv2.divide(cv2.subtract(paper, grey), np.maximum(paper, 1), dtype=cv2.CV_32F)
    darkness[paper <= _DARKEST_PAPER] = 0
    marked = darkness[::2, ::2][darkness[::2, ::2] > _MARKED]
    black = float(np.percentile(marked, _BLACK_PERCENTILE)) if len(marked) else 1.0
    # Glare pales part of a photo, so black is the darkest ink within a few staves' height.
    height, width = darkness.shape
    darkest = cv2.resize(
        cv2.dilate(darkness[::4, ::4], _FOR_INK),
        (width // _GLARE_CELL + 1, height // _GLARE_CELL + 1),
    )
    local: Array = cv2.resize(cv2.blur(darkest, (3, 3)), (width, height))
    local.clip(_PALEST_BLACK * black, black, out=local)
    # In place, since fresh memory for each step would take longer than the steps.
    darkness -= _GRAIN
    local -= _GRAIN
    darkness /= local
    darkness *= 255
    return darkness.clip(0, 255, out=darkness).astype(np.uint8)


def _skew(ink: Array) -> float:
    """The turn, in degrees anticlockwise, that makes the rows of ink sharpest."""
    ys, xs = np.nonzero(ink[:, ::_SKEW_STRIDE] > INKED)
    if not len(ys):
        return 0.0

    def sharpness(degrees: float) -> float:
        rows = ys - xs * (_SKEW_STRIDE * np.tan(np.radians(degrees)))
        return float(np.sum(np.diff(np.bincount((rows - rows.min()).astype(int))) ** 2))

    coarse = max(_around(0, _MOST_SKEW, _COARSE_STEP), key=sharpness)
    return round(float(max(_around(coarse, _COARSE_STEP, _FINE_STEP), key=sharpness)), 2)


def _around(middle: float, reach: float, step: float) -> Array:
    return middle + np.arange(-reach, reach + step / 2, step)
