"""Rehearsal marks that fit their boxes and their page.

Verovio measures a mark in light type and sets it in bold, and a browser may lack the font too.
"""

import re
import unicodedata
from functools import cache
from importlib.resources import files

from lxml import etree

from xunpu.xml import Element, parse_xml

_MARK = re.compile(r'<g [^>]*class="reh"[^>]*>.*?</g>', re.DOTALL)
# In ems:
_PADDING = 0.25  # on each side
_WIDE, _UNKNOWN = 1.0, 0.65  # Chinese and the like, and other letters that are not in the table


def with_marks_fitted(page: str, left: float, right: float) -> str:
    """`left` and `right` are as far as a box may reach, in the music's coordinates."""
    return _MARK.sub(lambda found: _fitted(found[0], left, right), page)


def _fitted(markup: str, left: float, right: float) -> str:
    mark = etree.fromstring(markup)
    text, runs = mark.find("text"), mark.findall("text//tspan[@font-size]")
    runs = [run for run in runs if (run.text or "").strip()]
    box = next(mark.iterchildren("rect", "ellipse"), None)
    if text is None or box is None or not runs or mark.find("text//tspan[@y]") is not None:
        return markup
    ems = [float(run.get("font-size", "0").removesuffix("px")) for run in runs]
    lengths = [em * bold_ems(run.text or "") for em, run in zip(ems, runs, strict=True)]
    length = sum(lengths)
    old_width, middle = _extent(box)
    # A round frame must clear the text's corners.
    width = (length + 2 * _PADDING * max(ems)) * (1 if box.tag == "rect" else 1.15)
    width = max(width, old_width)
    middle = max(min(middle, right - width / 2), left + width / 2)
    place = (
        {"x": middle - width / 2, "width": width}
        if box.tag == "rect"
        else {"cx": middle, "rx": width / 2}
    )
    for name, value in place.items():
        box.set(name, f"{value:.0f}")
    text.set("x", f"{middle:.0f}")
    text.set("text-anchor", "middle")
    # Whatever font stands in for ours, the text keeps this length. Typst reads it from each run.
    for element, own in zip((text, *runs), (length, *lengths), strict=True):
        element.set("textLength", f"{own:.0f}")
        element.set("lengthAdjust", "spacingAndGlyphs")
    for element in text.iter():
        element.text, element.tail = element.text if element in runs else None, None
    return etree.tostring(mark, encoding="unicode")


def _extent(box: Element) -> tuple[float, float]:
    """Its width and its middle."""
    if box.tag == "ellipse":
        return 2 * float(box.get("rx", 0)), float(box.get("cx", 0))
    width = float(box.get("width", 0))
    return width, float(box.get("x", 0)) + width / 2


def bold_ems(text: str) -> float:
    """How long it is in bold type, which is the widest."""
    return sum(
        _bold_advances().get(
            letter, _WIDE if unicodedata.east_asian_width(letter) in "WF" else _UNKNOWN
        )
        for letter in text
    )


@cache
def _bold_advances() -> dict[str, float]:
    table = parse_xml((files("verovio") / "data" / "text" / "Times-bold.xml").read_bytes())
    em = float(table.get("units-per-em", 1))
    return {bytes.fromhex(g.get("c", "")).decode(): _advance(g) / em for g in table.iter("g")}


def _advance(glyph: Element) -> float:
    """The table states none for some letters, such as A, C and D; they get even side bearings."""
    return float(glyph.get("h-a-x") or float(glyph.get("w", 0)) + 2 * float(glyph.get("x", 0)))
