"""Ledger lines were cut by eye, and often lie further apart than a staff's lines."""

from collections.abc import Sequence

import cv2
import numpy as np

from graphomr.symbols import MASK_CELL, REACH_UNIT, STEMS
from graphomr.training.labels import COLUMN
from xunpu.training.corpus import Arrays


def with_wide_ledgers(
    page: Arrays, staves: Sequence[tuple[float, float]], stretch: float
) -> Arrays:
    """The labelled page, with all that lies between the staves' tops and bottoms drawn apart."""
    height, width = page["ink"].shape
    rows, row_heights = np.arange(height + 1), np.full(height, 1 + stretch)
    for top, bottom in staves:
        row_heights[round(top) : round(bottom)] = 1
    moved = np.concatenate([[0], np.cumsum(row_heights)])  # where each row's upper edge goes

    sources = np.interp(rows[:-1] + 0.5, moved, rows) - 0.5
    across, down = np.meshgrid(np.arange(width, dtype=np.float32), sources.astype(np.float32))
    ink = cv2.remap(page["ink"], across, down, cv2.INTER_LINEAR)
    masks = page["masks"][(sources[1::MASK_CELL] // MASK_CELL).astype(int)]

    symbols = page["symbols"].copy()
    y, reach = symbols[:, COLUMN["y"]], symbols[:, COLUMN["reach"]]
    tips = y + REACH_UNIT * np.where(symbols[:, COLUMN["stem"]] == STEMS.index("up"), -reach, reach)
    y[:] = np.interp(y, rows, moved, right=np.inf)
    reach[reach > 0] = np.abs(np.interp(tips, rows, moved) - y)[reach > 0] / REACH_UNIT
    return {"ink": ink, "masks": masks, "symbols": symbols}
