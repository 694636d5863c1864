"""Flattening a photographed page, whose staves curl into the binding or fan out."""

import cv2
import numpy as np

from graphomr.symbols import STAFF_SPACE
from xunpu.inference import Array

_STRIP, _ROWS = 8, 16  # pixels to a cell of the field of slopes
_SHIFTS = np.arange(-4, 5)  # from one strip to the next: less than half a staff space
_NEGLIGIBLE = STAFF_SPACE  # the staves are traced as curves, and follow this much
_BLUR_ACROSS, _BLUR_DOWN = 1.5, 2.5  # cells
_CLEAR_PERCENTILE, _CLARITY_POWER = 75, 1.5
_SPREADS = (1.5, 6)  # cells over which slopes are averaged; the wider fills in blank paper
_WIDE_SAY = 0.005
_CLEAR = 0.3


def _slopes(ink: Array) -> tuple[Array, Array]:
    """By cell: how far thin lines fall from its strip to the next, and how clearly they do."""
    thin = cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, np.ones((5, 1), np.uint8))
    profiles = thin.reshape(len(ink), -1, _STRIP).mean(2, np.float32)
    profiles -= cv2.blur(profiles, (1, STAFF_SPACE))
    fits = np.array(
        [
            (profiles[:, :-1] * np.roll(profiles[:, 1:], -shift, 0))
            .reshape(len(ink) // _ROWS, _ROWS, -1)
            .sum(1)
            for shift in _SHIFTS
        ]
    )
    fits = np.array(
        [cv2.GaussianBlur(fit, (0, 0), _BLUR_ACROSS, sigmaY=_BLUR_DOWN) for fit in fits]
    )
    best = fits[1:-1].argmax(0)[None] + 1
    before, peak, after = (np.take_along_axis(fits, best + step, 0)[0] for step in (-1, 0, 1))
    between = np.clip((after - before) / (2 * np.maximum(2 * peak - before - after, 1e-3)), -1, 1)
    clarity = np.clip(peak / (np.percentile(peak, _CLEAR_PERCENTILE) + 1e-3), 0, 1)
    return _SHIFTS[best[0]] + between, clarity**_CLARITY_POWER


def uncurled(ink: Array) -> Array:
    """Columns are moved up and down, and never sideways. A flat page is returned as it is."""
    slopes, clarity = _slopes(ink)

    def spread(values: Array) -> Array:
        near, far = (
            cv2.GaussianBlur(values.astype(np.float32), (0, 0), s, sigmaY=3 * s) for s in _SPREADS
        )
        return near + _WIDE_SAY * far

    field = spread(slopes * clarity) / (spread(clarity) + 1e-4)
    rows, middle = np.arange(len(field)), field.shape[1] // 2
    drops = np.zeros((len(field), field.shape[1] + 1), np.float32)
    for strip in range(middle, field.shape[1]):
        drops[:, strip + 1] = drops[:, strip] + np.interp(
            rows + drops[:, strip] / _ROWS, rows, field[:, strip]
        )
    for strip in range(middle, 0, -1):
        drops[:, strip - 1] = drops[:, strip] - np.interp(
            rows + drops[:, strip] / _ROWS, rows, field[:, strip - 1]
        )
    if np.abs(drops[:, 1:] * (clarity > _CLEAR)).max() < _NEGLIGIBLE:
        return ink
    xs, ys = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in ink.shape[::-1]))
    return cv2.remap(ink, xs, ys + cv2.resize(drops, ink.shape[::-1]), cv2.INTER_CUBIC)
