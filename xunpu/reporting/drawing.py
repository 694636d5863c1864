"""Just enough SVG for charts. Text is escaped, whatever it holds."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np
from lxml import etree

from xunpu.fonts import TEXT_FAMILY
from xunpu.inference import Array
from xunpu.score.analysis import Analysis
from xunpu.xml import Element, add

INK, ACCENT, FAINT = "#222", "#b23a2e", "#9aa7b5"
FULL_WIDTH = 1000  # of a drawing
LEFT, WIDTH = 50, 900  # of a chart in it
LARGE, USUAL, SMALL = 17, 14, 12  # sizes of type: for titles, labels, and the numbers on an axis
_TINTS = ("#cfe0f1", "#f6dcb8", "#d3e8cf", "#ecd0dc", "#dcd6ee", "#e9e6bf")
_DARKEST = np.array([20, 55, 115], np.float32)  # a heat map's red, green and blue at 1
_ROOM_FOR_A_NUMBER = 40  # of a bar, with four digits and a gap

# The timeline, from the top down. Text is placed by its baseline.
_ROLES_Y, _ROLE_SIZE = 16, 13
_SECTIONS_TOP, _SECTIONS_HEIGHT, _LETTERS_Y = 22, 34, 45
_TICKS_TOP, _TICK_HEIGHT, _TICK_WIDTH = 50, 10, 1.5  # phrase ends, across the sections' lower edge
_KEYS_Y, _ROOM_FOR_A_KEY = 74, 20
_NUMBERS_Y, _TIMELINE_HEIGHT = 98, 110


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

    def text(self, x: float, y: float, text: str, size: int = USUAL, anchor: str = "start") -> None:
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

        pixels = 255 - np.clip(values, 0, 1)[..., None] * (255 - _DARKEST)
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
        """As many of them as there is room for, each under the middle of its bar."""
        every = 1 + int(len(numbers) * _ROOM_FOR_A_NUMBER / width)
        for index in range(0, len(numbers), every):
            middle = left + (index + 0.5) * width / len(numbers)
            self.text(middle, y, numbers[index], SMALL, "middle")

    def svg(self) -> str:
        return etree.tostring(self._root, encoding="unicode")


def draw_timeline(analysis: Analysis, numbers: Sequence[str]) -> str:
    """The sections, phrase ends and local keys along the bars, as SVG."""
    drawing, step = Drawing(FULL_WIDTH, _TIMELINE_HEIGHT), WIDTH / len(numbers)
    tints: dict[str, str] = {}
    for section in analysis.sections:
        left, width = LEFT + (section.start - 1) * step, (section.end - section.start + 1) * step
        tint = tints.setdefault(section.label.rstrip("'"), _TINTS[len(tints) % len(_TINTS)])
        drawing.box(left, _SECTIONS_TOP, max(width - 1, 0), _SECTIONS_HEIGHT, tint)
        drawing.text(left + width / 2, _LETTERS_Y, section.label, LARGE, "middle")
        drawing.text(left, _ROLES_Y, section.role, _ROLE_SIZE)
    for boundary in analysis.boundaries:
        barline = LEFT + boundary.after * step
        drawing.box(barline - _TICK_WIDTH, _TICKS_TOP, _TICK_WIDTH, _TICK_HEIGHT, ACCENT)
    key, free = None, 0.0
    for chord in analysis.harmony:
        if chord.key != key and (x := LEFT + (chord.measure - 1) * step) > free:
            name = str(chord.key)
            drawing.text(x, _KEYS_Y, name)
            key, free = chord.key, x + max(_ROOM_FOR_A_KEY, len(name) * USUAL / 2)
    drawing.number_bars(numbers, LEFT, WIDTH, _NUMBERS_Y)
    return drawing.svg()


def as_picture(svg: str, description: str) -> str:
    """As an HTML image, so that nothing in a score's own text can act on the page."""
    encoded = base64.b64encode(svg.encode()).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{encoded}">'
