"""The network's evidence as pictures."""

import numpy as np

from structure.evidence import gather_evidence
from xunpu.drawing import ACCENT, FAINT, INK, Drawing
from xunpu.score import Score
from xunpu.score.analysis import Analysis

_LEFT, _WIDTH, _MAP = 50, 900, 420
_TINTS = ("#cfe0f1", "#f6dcb8", "#d3e8cf", "#ecd0dc", "#dcd6ee", "#e9e6bf")


def draw_timeline(score: Score, analysis: Analysis) -> str:
    """The sections and local keys along the bars, as SVG."""
    drawing, step = Drawing(1000, 110), _WIDTH / len(score.measures)
    letters = list(dict.fromkeys(section.label.rstrip("'") for section in analysis.sections))
    for section in analysis.sections:
        left, width = _LEFT + (section.start - 1) * step, (section.end - section.start + 1) * step
        drawing.box(
            left, 22, width - 1, 34, _TINTS[letters.index(section.label.rstrip("'")) % len(_TINTS)]
        )
        drawing.text(left + width / 2, 45, section.label, 17, "middle")
        drawing.text(left, 16, section.role, 13)
    key, free = None, 0.0
    for chord in analysis.harmony:
        if chord.key != key and (x := _LEFT + (chord.measure - 1) * step) > free:
            drawing.text(x, 74, str(chord.key))
            key, free = chord.key, x + 20
    _number_bars(drawing, score, _LEFT, _WIDTH, 98)
    return drawing.svg()


def draw_plots(score: Score, analysis: Analysis) -> str:
    """Boundary probabilities, attention and self-similarity, as SVG."""
    evidence, count = gather_evidence(score), len(score.measures)
    drawing, step = Drawing(1000, 700), _WIDTH / count
    drawing.text(_LEFT, 24, "Chance that a phrase ends in each bar (red: taken as a boundary)", 17)
    chosen = {boundary.after for boundary in analysis.boundaries}
    for index, chance in enumerate(analysis.phrase_end_probabilities):
        colour = ACCENT if index + 1 in chosen else FAINT
        drawing.box(_LEFT + index * step, 170 - 130 * chance, 0.85 * step, 130 * chance, colour)
    drawing.box(_LEFT, 170, _WIDTH, 1, INK)
    for level in (0, 0.5, 1):
        drawing.text(_LEFT - 8, 174 - 130 * level, f"{level:g}", 12, "end")
    _number_bars(drawing, score, _LEFT, _WIDTH, 188)
    attention = np.zeros((count, count), np.float32)
    for row, column, block in evidence.attention:
        attention[row : row + len(block), column : column + block.shape[1]] = block
    states = evidence.embeddings - evidence.embeddings.mean(0)
    states /= np.linalg.norm(states, axis=1, keepdims=True) + 1e-9
    maps = {
        "Attention of each bar (row) to the others": np.sqrt(attention / attention.max()),
        "Self-similarity of the bars' learned states": states @ states.T,
    }
    for left, (title, values) in zip((_LEFT, _LEFT + _WIDTH - _MAP), maps.items(), strict=True):
        drawing.text(left, 232, title, 17)
        drawing.heat_map(left, 245, _MAP, values)
        _number_bars(drawing, score, left, _MAP, 685)
    return drawing.svg()


def _number_bars(drawing: Drawing, score: Score, left: float, width: float, y: float) -> None:
    count = len(score.measures)
    for index in range(0, count, 1 + int(count * 40 / width)):
        drawing.text(
            left + (index + 0.5) * width / count, y, score.measures[index].number, 12, "middle"
        )
