"""The network's evidence as pictures."""

import numpy as np

from structure.model.evidence import Evidence
from xunpu.reporting.drawing import ACCENT, FAINT, INK, LEFT, WIDTH, Drawing
from xunpu.score import Score
from xunpu.score.analysis import Analysis

_MAP = 420


def draw_plots(score: Score, analysis: Analysis, evidence: Evidence) -> str:
    """Boundary probabilities, attention and self-similarity, as SVG."""
    count = len(score.measures)
    drawing, step = Drawing(1000, 700), WIDTH / count
    drawing.text(LEFT, 24, "Chance that a phrase ends in each bar (red: taken as a boundary)", 17)
    numbers = [measure.number for measure in score.measures]
    chosen = {boundary.after for boundary in analysis.boundaries}
    for index, chance in enumerate(analysis.phrase_end_probabilities):
        colour = ACCENT if index + 1 in chosen else FAINT
        drawing.box(LEFT + index * step, 170 - 130 * chance, 0.85 * step, 130 * chance, colour)
    drawing.box(LEFT, 170, WIDTH, 1, INK)
    for level in (0, 0.5, 1):
        drawing.text(LEFT - 8, 174 - 130 * level, f"{level:g}", 12, "end")
    drawing.number_bars(numbers, LEFT, WIDTH, 188)
    attention = np.zeros((count, count), np.float32)
    for row, column, block in evidence.attention:
        attention[row : row + len(block), column : column + block.shape[1]] = block
    states = evidence.embeddings - evidence.embeddings.mean(0)
    states /= np.linalg.norm(states, axis=1, keepdims=True) + 1e-9
    maps = {
        "Attention of each bar (row) to the others": np.sqrt(attention / attention.max()),
        "Self-similarity of the bars' learned states": states @ states.T,
    }
    for left, (title, values) in zip((LEFT, LEFT + WIDTH - _MAP), maps.items(), strict=True):
        drawing.text(left, 232, title, 17)
        drawing.heat_map(left, 245, _MAP, values)
        drawing.number_bars(numbers, left, _MAP, 685)
    return drawing.svg()
