"""The best run of states through a table of scores."""

from itertools import pairwise

import numpy as np

from xunpu.inference import Array


def best_path(scores: Array, change_costs: Array) -> Array:
    """The best state for each row of `scores`, when changing state there has a cost."""
    total = scores[0].copy()
    stays, leaders = np.zeros(scores.shape, bool), np.zeros(len(scores), int)
    for index in range(1, len(scores)):
        leaders[index] = total.argmax()
        changed = total[leaders[index]] - change_costs[index]
        stays[index] = total >= changed
        total = np.maximum(total, changed) + scores[index]
    path = np.full(len(scores), total.argmax())
    for index in range(len(scores) - 1, 0, -1):
        path[index - 1] = path[index] if stays[index, path[index]] else leaders[index]
    return path


def runs(*lines: Array) -> list[tuple[int, int]]:
    changes = np.flatnonzero(np.any([np.diff(line) != 0 for line in lines], 0)) + 1
    return list(pairwise([0, *changes.tolist(), len(lines[0])]))
