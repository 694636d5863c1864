"""The tempo curve of a followed performance."""

from collections.abc import Sequence

from continuation.live.following.follower import Position
from xunpu import Score
from xunpu.reporting.drawing import ACCENT, FAINT, LEFT, WIDTH, Drawing

_TOP, _HEIGHT = 40, 240


def draw_tempo(score: Score, positions: Sequence[Position]) -> str:
    """As SVG: quarters a minute against the performance's time, with the bars that were reached."""
    drawing = Drawing(1000, 330)
    drawing.text(LEFT, 22, "Quarters a minute, by bar")
    seconds, highest = positions[-1].time + 1, 20 * (max(p.tempo for p in positions) // 20 + 1)
    for tempo in range(0, int(highest) + 1, 20 * (1 + int(highest) // 200)):
        y = _TOP + _HEIGHT * (1 - tempo / highest)
        drawing.box(LEFT, y, WIDTH, 0.5, FAINT)
        drawing.text(LEFT - 6, y + 4, str(tempo), 12, "end")
    xs = [LEFT + WIDTH * position.time / seconds for position in positions]
    drawing.line(xs, [_TOP + _HEIGHT * (1 - p.tempo / highest) for p in positions], ACCENT)
    free, measure = 0.0, 0
    for x, position in zip(xs, positions, strict=True):
        if position.measure != measure and x > free:
            drawing.text(
                x, _TOP + _HEIGHT + 20, score.measures[position.measure - 1].number, 12, "middle"
            )
            free = x + 28
        measure = position.measure
    return drawing.svg()
