"""Pairing two sequences, such as the bars of a page and of its transcription."""

import numpy as np
import numpy.typing as npt


def pair_in_order(fits: npt.ArrayLike) -> list[tuple[int, int]]:
    """The (row, column) pairs, rising in both, whose fits have the largest sum."""
    gains = np.asarray(fits, float)
    rows, columns = gains.shape
    totals = np.zeros((rows + 1, columns + 1))
    for row in range(rows):
        best = np.maximum(totals[row, :-1] + gains[row], totals[row, 1:])
        totals[row + 1, 1:] = np.maximum.accumulate(best)
    pairs = []
    while rows and columns:
        if totals[rows, columns] == totals[rows - 1, columns]:
            rows -= 1
        elif totals[rows, columns] == totals[rows, columns - 1]:
            columns -= 1
        else:
            rows, columns = rows - 1, columns - 1
            pairs.append((rows, columns))
    return pairs[::-1]
