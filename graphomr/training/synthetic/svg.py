"""Finding one's way in Verovio's SVG, in pixels of the finished page."""

import re
from collections.abc import Iterator

import numpy as np

from graphomr.symbols import STAFF_SPACE
from xunpu.inference import Array
from xunpu.xml import Element

PIXELS_PER_UNIT = STAFF_SPACE / 180  # Verovio's staff space is 180 units
FULL_SIZE = 0.72  # its scale for a glyph that is neither a grace note's nor a small staff's


def role(element: Element | None) -> str:
    return "" if element is None else (element.get("class") or " ").split(" ")[0]


def groups(element: Element, name: str) -> Iterator[Element]:
    return (group for group in element.iter("{*}g") if role(group) == name)


def children(element: Element, name: str) -> list[Element]:
    return [child for child in element if role(child) == name]


def ancestor(element: Element, name: str) -> Element | None:
    return next((group for group in element.iterancestors() if role(group) == name), None)


def numbers(text: str | None) -> list[float]:
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text or "")]


def pixels(element: Element, *attributes: str) -> Array:
    return np.array([float(element.get(name) or 0) for name in attributes]) * PIXELS_PER_UNIT


def points_of(element: Element) -> Array:
    """The corners of a straight path or of a polygon."""
    return np.reshape(numbers(element.get("d") or element.get("points")), (-1, 2)) * PIXELS_PER_UNIT


def glyph_of(use: Element) -> tuple[int, Array, Array]:
    """Its SMuFL code, its origin, and its size across and down, which is 1 if full."""
    x, y, *scales = numbers(use.get("transform"))
    code = int(use.get("{http://www.w3.org/1999/xlink}href", "")[1:5], 16)
    return code, np.array([x, y]) * PIXELS_PER_UNIT, np.array(scales[:2]) / FULL_SIZE


def staff_lines(staff: Element | None) -> list[Array]:
    return [] if staff is None else [points_of(line) for line in staff.findall("{*}path")]


def stem_of(owner: Element) -> Array | None:
    """The two ends of a note's or chord's stem: at the head, then the tip."""
    paths = [path for stem in children(owner, "stem") for path in stem.findall("{*}path")]
    return points_of(paths[0]) if paths else None
