"""Just enough SVG for charts. Text is escaped, whatever it holds."""

import base64
import io
from collections.abc import Iterable, Sequence

import numpy as np
from lxml import etree

from xunpu.fonts import TEXT_FAMILY
from xunpu.inference import Array
from xunpu.score.analysis import Analysis
from xunpu.xml import Element, add

INK, ACCENT, FAINT = "#222", "#b23a2e", "#9aa7b5"
LEFT, WIDTH = 50, 900  # of a chart in a drawing that is 1000 wide
_TINTS = ("#cfe0f1", "#f6dcb8", "#d3e8cf", "#ecd0dc", "#dcd6ee", "#e9e6bf")


class Drawing:
    def __init__(self, width: int, height: int) -> None:
        self._root = etree.Element(
            "svg",
            {
                "xmlns": "http://www.w3.org/2000/svg",
                "viewBox": f"0 0 {width} {height}",
                "font-family": f"{TEXT_FAMILY}, serif",
            },
        )
        self.box(0, 0, width, height, "white")

    def box(self, x: float, y: float, width: float, height: float, fill: str) -> Element:
        return add(
            self._root,
            "rect",
            x=round(x, 2),
            y=round(y, 2),
            width=round(width, 2),
            height=round(height, 2),
            fill=fill,
        )

    def text(self, x: float, y: float, text: str, size: int = 14, anchor: str = "start") -> None:
        add(
            self._root,
            "text",
            text,
            x=round(x, 2),
            y=round(y, 2),
            font_size=size,
            text_anchor=anchor,
            fill=INK,
        )

    def line(self, xs: Iterable[float], ys: Iterable[float], colour: str) -> None:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
        add(self._root, "polyline", points=points, fill="none", stroke=colour)

    def heat_map(self, x: float, y: float, side: float, values: Array) -> None:
        """`values` run from 0, white, to 1, dark blue."""
        from PIL import Image

        pixels = 255 - np.clip(values, 0, 1)[..., None] * np.array([235, 200, 140], np.float32)
        encoded = io.BytesIO()
        Image.fromarray(pixels.astype(np.uint8)).save(encoded, "PNG")
        source = "data:image/png;base64," + base64.b64encode(encoded.getvalue()).decode()
        add(
            self._root,
            "image",
            x=x,
            y=y,
            width=side,
            height=side,
            href=source,
            image_rendering="optimizeSpeed",
        )
        self.box(x, y, side, side, "none").set("stroke", FAINT)

    def number_bars(self, numbers: Sequence[str], left: float, width: float, y: float) -> None:
        for index in range(0, len(numbers), 1 + int(len(numbers) * 40 / width)):
            self.text(left + (index + 0.5) * width / len(numbers), y, numbers[index], 12, "middle")

    def svg(self) -> str:
        return etree.tostring(self._root, encoding="unicode")


def draw_timeline(analysis: Analysis, numbers: Sequence[str]) -> str:
    """The sections, phrase ends and local keys along the bars, as SVG."""
    drawing, step = Drawing(1000, 110), WIDTH / len(numbers)
    letters = list(dict.fromkeys(section.label.rstrip("'") for section in analysis.sections))
    for section in analysis.sections:
        left, width = LEFT + (section.start - 1) * step, (section.end - section.start + 1) * step
        drawing.box(
            left, 22, width - 1, 34, _TINTS[letters.index(section.label.rstrip("'")) % len(_TINTS)]
        )
        drawing.text(left + width / 2, 45, section.label, 17, "middle")
        drawing.text(left, 16, section.role, 13)
    for boundary in analysis.boundaries:
        drawing.box(LEFT + boundary.after * step - 1.5, 50, 1.5, 10, ACCENT)
    key, free = None, 0.0
    for chord in analysis.harmony:
        if chord.key != key and (x := LEFT + (chord.measure - 1) * step) > free:
            drawing.text(x, 74, str(chord.key))
            key, free = chord.key, x + 20
    drawing.number_bars(numbers, LEFT, WIDTH, 98)
    return drawing.svg()


def as_picture(svg: str, description: str) -> str:
    """As an HTML image, so that nothing in a score's own text can act on the page."""
    encoded = base64.b64encode(svg.encode()).decode()
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{encoded}">'
