"""The network's evidence as pictures."""

from collections.abc import Sequence

import numpy as np

from structure.model.evidence import Evidence
from xunpu.inference import Array
from xunpu.reporting.drawing import (
    ACCENT,
    FAINT,
    FULL_WIDTH,
    INK,
    LARGE,
    LEFT,
    SMALL,
    WIDTH,
    Drawing,
)
from xunpu.score import Score
from xunpu.score.analysis import Analysis

# From the top down: a chart of columns, and two square maps. Text is placed by its baseline.
_TITLE_Y, _AXIS_Y, _NUMBERS_Y = 24, 170, 188
_TALLEST, _COLUMN_SHARE = 130, 0.85  # the column of a certain end; its width, of its bar's
_LEVEL_LEFT, _LEVEL_DOWN = 8, 4  # which put a level's number beside its height
_MAP_TITLE_Y, _MAP_TOP, _MAP_SIDE, _MAP_NUMBERS_Y = 232, 245, 420, 685
_HEIGHT = 700
_MOST_CELLS = 2 * _MAP_SIDE  # along a map; no screen shows more, so further bars share cells


def draw_plots(score: Score, analysis: Analysis, evidence: Evidence) -> str:
    """Boundary probabilities, attention and self-similarity, as SVG."""
    drawing, numbers = Drawing(FULL_WIDTH, _HEIGHT), [m.number for m in score.measures]
    _draw_chances(drawing, analysis, numbers)
    cells = np.arange(len(numbers)) * min(len(numbers), _MOST_CELLS) // len(numbers)
    maps = {
        "Attention of each bar (row) to the others": _attention(evidence, cells),
        "Self-similarity of the bars' learned states": _similarity(evidence, cells),
    }
    for left, (title, values) in zip((LEFT, LEFT + WIDTH - _MAP_SIDE), maps.items(), strict=True):
        drawing.text(left, _MAP_TITLE_Y, title, LARGE)
        drawing.heat_map(left, _MAP_TOP, _MAP_SIDE, values)
        drawing.number_bars(numbers, left, _MAP_SIDE, _MAP_NUMBERS_Y)
    return drawing.svg()


def _draw_chances(drawing: Drawing, analysis: Analysis, numbers: Sequence[str]) -> None:
    title = "Chance that a phrase ends in each bar (red: taken as a boundary)"
    drawing.text(LEFT, _TITLE_Y, title, LARGE)
    step, chosen = WIDTH / len(numbers), {boundary.after for boundary in analysis.boundaries}
    for index, chance in enumerate(analysis.phrase_end_probabilities):
        height, colour = _TALLEST * chance, ACCENT if index + 1 in chosen else FAINT
        drawing.box(LEFT + index * step, _AXIS_Y - height, _COLUMN_SHARE * step, height, colour)
    drawing.box(LEFT, _AXIS_Y, WIDTH, 1, INK)
    for level in (0, 0.5, 1):
        y = _AXIS_Y - _TALLEST * level + _LEVEL_DOWN
        drawing.text(LEFT - _LEVEL_LEFT, y, f"{level:g}", SMALL, "end")
    drawing.number_bars(numbers, LEFT, WIDTH, _NUMBERS_Y)


def _attention(evidence: Evidence, cells: Array) -> Array:
    """`cells` has each measure's row and column. The root lets weak attention show."""
    strongest = np.zeros((cells[-1] + 1,) * 2, np.float32)
    for row, column, block in evidence.attention:
        rows, columns = cells[row : row + block.shape[0]], cells[column : column + block.shape[1]]
        np.maximum.at(strongest, np.ix_(rows, columns), block)
    return np.sqrt(strongest / strongest.max())


def _similarity(evidence: Evidence, cells: Array) -> Array:
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    states = np.add.reduceat(evidence.embeddings - evidence.embeddings.mean(0), firsts)
    states /= np.linalg.norm(states, axis=1, keepdims=True) + 1e-9
    return states @ states.T
