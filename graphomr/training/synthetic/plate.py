"""A surface to engrave on, which keeps the masks in step with the ink."""

from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from graphomr.symbols import MASK_CELL, MASKS
from graphomr.training.synthetic.fonts import Outline
from xunpu.inference import Array

OVERSAMPLING = 3
MARGIN = 48  # pixels of paper above and to the left of the origin
_TURN = np.linspace(0, 2 * np.pi, 12)
CIRCLE = np.stack([np.cos(_TURN), np.sin(_TURN)], 1)  # of radius 1, fine enough for a dot
_BITS = 4  # OpenCV takes fractions of a pixel as fixed point


def _fixed(points: Array, scale: float) -> Array:
    return np.rint(((points + MARGIN) * scale - 0.5) * 2**_BITS).astype(np.int32)


@lru_cache(64)
def _face(font: Path | None, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.truetype(font, size) if font else ImageFont.load_default(size)


class Plate:
    """Coordinates are pixels of the finished page, from the corner of its margin."""

    def __init__(self, width: int, height: int) -> None:
        self._ink = np.zeros((height * OVERSAMPLING, width * OVERSAMPLING), np.uint8)
        self._masks = np.zeros((len(MASKS), height // MASK_CELL, width // MASK_CELL), np.uint8)
        self.width, self.height = width, height

    def fill(self, outline: Outline, mask: str | None = None, weight: int = 0) -> None:
        """`weight` thickens the shape by so many fine pixels; -1 thins it."""
        contours = [_fixed(contour, OVERSAMPLING) for contour in outline]
        cv2.fillPoly(self._ink, contours, 255, shift=_BITS)
        if weight:
            cv2.polylines(self._ink, contours, True, 255 * (weight > 0), abs(weight), shift=_BITS)
        if mask:
            self.mark(outline, mask)

    def stroke(self, points: Array, width: float, mask: str | None = None) -> None:
        for start, end in pairwise(points):
            along = (end - start) / (np.hypot(*(end - start)) + 1e-9)
            # Filling covers one fine pixel more than the shape does.
            across = along[::-1] * (1, -1) * max(width - 1 / OVERSAMPLING, 0.05) / 2
            self.fill(
                [np.array([start - across, start + across, end + across, end - across])], mask
            )

    def mark(self, outline: Outline, mask: str) -> None:
        contours = [_fixed(contour, 1 / MASK_CELL) for contour in outline]
        cv2.fillPoly(self._masks[MASKS.index(mask)], contours, 1, shift=_BITS)

    def write(
        self,
        text: str,
        place: Array,
        size: float,
        font: Path | None,
        anchor: str = "ls",
        mask: str | None = "text",
    ) -> float:
        """Returns where the text ends. `anchor` is Pillow's."""
        face = _face(font, max(6, round(size * OVERSAMPLING)))
        left, top, right, bottom = map(int, face.getbbox(text, anchor=anchor))
        x0, y0 = ((place + MARGIN) * OVERSAMPLING).astype(int) + (left, top)
        x1, y1 = x0 + right - left, y0 + bottom - top
        if min(x0, y0) >= 0 and x1 > x0 and y1 > y0:
            letters = Image.new("L", (right - left, bottom - top))
            ImageDraw.Draw(letters).text((-left, -top), text, 255, face, anchor=anchor)
            area = self._ink[y0:y1, x0:x1]
            np.maximum(area, np.asarray(letters)[: area.shape[0], : area.shape[1]], out=area)
            corners = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
            if mask:
                self.mark([corners / OVERSAMPLING - MARGIN], mask)
        return float(x1 / OVERSAMPLING - MARGIN)

    def share_inked(self, low: Array, high: Array) -> float:
        """Of a box; 1 if it leaves the plate."""
        (x0, y0), (x1, y1) = ((np.array([low, high]) + MARGIN) * OVERSAMPLING).astype(int)
        if min(x0, y0) < 0 or x1 > self._ink.shape[1] or y1 > len(self._ink):
            return 1.0
        return float(self._ink[y0:y1:2, x0:x1:2].mean() / 255)

    def ink(self, spread: float = 0.0, gain: float = 0.0) -> Array:
        """Wet ink creeps by `spread` pixels, which rounds corners and fills narrow gaps."""
        fine: Array = self._ink
        if spread:
            blurred = cv2.GaussianBlur(fine, (0, 0), spread * OVERSAMPLING)
            fine = cv2.threshold(blurred, 255 * (0.5 - gain), 255, cv2.THRESH_BINARY)[1]
        return cv2.resize(fine, (self.width, self.height), interpolation=cv2.INTER_AREA)

    def mask_bits(self) -> Array:
        bits = np.arange(len(MASKS), dtype=np.uint16)[:, None, None]
        return (self._masks << bits).sum(0, dtype=np.uint16)
