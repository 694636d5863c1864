"""Just enough SVG for charts. Text is escaped, whatever it holds."""

import base64
import io

import numpy as np
from lxml import etree

from xunpu.engraving.fonts import TEXT_FAMILY
from xunpu.formats.xml import Element, add
from xunpu.models import Array

INK, ACCENT, FAINT = "#222", "#b23a2e", "#9aa7b5"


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

    def svg(self) -> str:
        return etree.tostring(self._root, encoding="unicode")
