"""Redraw a page of Verovio's SVG in a random house style, noting where every glyph went."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from lxml import etree

from graphomr.symbols import STAFF_SPACE
from graphomr.training.synthetic.glyphs import MEANINGS, Punches, bounds, flatten
from graphomr.training.synthetic.plate import Plate
from xunpu.inference import Array

Element = etree._Element

PIXELS_PER_UNIT = STAFF_SPACE / 180  # Verovio's staff space is 180 units
FULL_SIZE = 0.72  # its scale for a glyph that is not a grace note's
_MASK_OF_CLASS = {
    **dict.fromkeys(("slur", "tie", "phrase", "lv"), "curve"),
    **dict.fromkeys(("beam", "beamSpan", "fTrem"), "beam"),
    **dict.fromkeys(("barLine", "system"), "barline"),
    **dict.fromkeys(("octave", "voltaBracket", "tupletBracket", "pedal"), "bracket"),
    **{"staff": "staff_line", "stem": "stem", "grpSym": "brace", "hairpin": "hairpin"},
}
_CLEF_DROPS = {0xE050: 1, 0xE062: -1, 0xE05C: 0, 0xE052: 1, 0xE069: 0, 0xE06D: 0}  # in spaces
# Rare glyphs stand in for common ones now and then: the label follows the glyph, not the music.
_STAND_INS: dict[str, tuple[float, Sequence[int]]] = {
    "metre": (0.4, [0xE080 + digit for digit in (0, 1, 2, 2, 3, 3, 4, 5, 6, 6, 7, 8, 8, 9)]),
    "accidental": (0.04, [0xE263, 0xE263, 0xE264]),
    "rest": (0.1, [0xE4E7, 0xE4E8, 0xE4E9]),
    "numeral": (0.15, range(0xE882, 0xE88A)),
    "dynamic": (0.3, [code for code, meaning in MEANINGS.items() if meaning[0] == "dynamic"]),
}


@dataclass(frozen=True)
class Stamp:
    code: int
    origin: Array
    centre: Array
    is_small: bool


def role(element: Element | None) -> str:
    return "" if element is None else (element.get("class") or " ").split(" ")[0]


def numbers(text: str | None) -> list[float]:
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text or "")]


def points_of(element: Element) -> Array:
    """The corners of a straight path or of a polygon, in pixels."""
    return np.reshape(numbers(element.get("d") or element.get("points")), (-1, 2)) * PIXELS_PER_UNIT


class Engraver:
    def __init__(
        self, plate: Plate, font: str, fonts: Sequence[Path], random: np.random.Generator
    ) -> None:
        self.plate, self._random = plate, random
        self._punches = Punches(font, [f for f in fonts if "emmentaler" in f.name], random)
        self._text_fonts = [f for f in fonts if "emmentaler" not in f.name]
        self._weight = int(random.choice([-1, 0, 0, 0, 2, 2, 3]))
        self._beam_growth = random.uniform(-0.6, 1.1)
        self._dot_size = random.uniform(0.8, 1.35)
        self._ledger_width = random.uniform(0.8, 1.7)
        self._numeral_font = self.text_font() if random.random() < 0.4 else None
        # Early engravers put a falling stem on the right of these heads.
        self._turned = ("half", "black")[: random.integers(3) * self._punches.is_antique]
        self.stamps: dict[Element, Stamp] = {}

    def text_font(self) -> Path | None:
        fonts = self._text_fonts
        return fonts[self._random.integers(len(fonts))] if fonts else None

    def draw(self, element: Element) -> None:
        if "placeholder" in (element.get("class") or "") or element.get("visibility") == "hidden":
            return
        tag, owner = etree.QName(element).localname, role(element.getparent())
        mask = _MASK_OF_CLASS.get(owner)
        width = float(element.get("stroke-width") or 0) * PIXELS_PER_UNIT
        if tag == "g":
            for child in element:
                self.draw(child)
        elif tag == "use":
            self._glyph(element, owner)
        elif tag == "text":
            self._text(element)
        elif tag == "path" and "C" in element.get("d", ""):
            outline = [contour * PIXELS_PER_UNIT for contour in flatten(element.get("d", ""))]
            self.plate.fill(outline, mask, weight=int(self._random.choice([0, 2, 2])))
        elif tag in ("path", "polyline"):
            width *= self._ledger_width if owner == "ledgerLines" else 1
            self.plate.stroke(points_of(element), width, mask)
        elif tag == "polygon":
            corners = points_of(element)
            if mask == "beam" and len(corners) == 4:
                corners[:, 1] += np.sign(corners[:, 1] - corners[::-1, 1]) * self._beam_growth / 2
            self.plate.fill([corners], mask)
        elif tag == "rect":
            x, y, w, h = (_pixels(element, name) for name in ("x", "y", "width", "height"))
            self.plate.fill([np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)])], mask)
        elif tag == "ellipse":
            centre = np.array([_pixels(element, "cx"), _pixels(element, "cy")])
            centre += self._random.normal(0, 0.6, 2)
            turn = np.linspace(0, 2 * np.pi, 12)
            radius = _pixels(element, "rx") * self._dot_size
            self.plate.fill([centre + radius * np.stack([np.cos(turn), np.sin(turn)], 1)])
            self.stamps[element] = Stamp(0, centre, centre, False)

    def stamp(self, code: int, origin: Array, scale: Array, mask: str | None = None) -> Array:
        """Print a glyph, and return its centre."""
        strokes = [
            [c * scale * PIXELS_PER_UNIT + origin for c in own] for own in self._punches[code]
        ]
        if not strokes:
            return origin
        for outline in strokes:
            self.plate.fill(outline, mask, self._weight)
        low, high = bounds([contour for outline in strokes for contour in outline])
        return (low + high) / 2

    def _glyph(self, element: Element, owner: str) -> None:
        random = self._random
        code = int(element.get("{http://www.w3.org/1999/xlink}href", "")[1:5], 16)
        x, y, *scales = numbers(element.get("transform"))
        origin, scale = np.array([x, y]) * PIXELS_PER_UNIT, np.array(scales[:2])
        family, kind = MEANINGS.get(code, ("", ""))
        share, stand_ins = _STAND_INS.get(family, (0.0, []))
        if random.random() < share and owner != "keyAccid" and kind not in _IRREPLACEABLE:
            code = int(random.choice(stand_ins))
        elif code in _CLEF_DROPS and random.random() < 0.15:
            other = int(random.choice(list(_CLEF_DROPS), p=[0.05, 0.05, 0.7, 0.12, 0.04, 0.04]))
            origin[1] += STAFF_SPACE * (_CLEF_DROPS[other] - _CLEF_DROPS[code])
            origin[1] += STAFF_SPACE * random.choice([-1, 0, 0, 1]) * (other == 0xE05C)
            code = other
        if family in ("head", "accidental", "rest"):
            origin += random.normal(0, 0.3, 2)
        if family == "head" and kind in self._turned and _can_turn(element, origin[1]):
            origin[0] -= 1.1 * STAFF_SPACE * scale[0] / FULL_SIZE
        if owner == "arpeg":  # the wiggle is drawn on its side and turned upright
            turn = next(element.iterancestors()).get("transform")
            pivot = np.array(numbers(turn)[1:3] or (x, y)) * PIXELS_PER_UNIT
            origin = pivot + (origin - pivot)[::-1] * (1, -1)
            outline = [
                c[:, ::-1] * scale * (1, -1) * PIXELS_PER_UNIT
                for own in self._punches[code]
                for c in own
            ]
            self.plate.fill([contour + origin for contour in outline])
            centre = origin
        elif family == "numeral" and self._numeral_font:
            centre = origin + np.array([0.5, -0.7]) * STAFF_SPACE
            size = STAFF_SPACE * 1.9
            self.plate.write(
                MEANINGS[code][1], centre[0], centre[1], size, self._numeral_font, "mm"
            )
        else:
            centre = self.stamp(code, origin, scale, "brace" if code == 0xE000 else None)
        self.stamps[element] = Stamp(code, origin, centre, scale[1] < 0.92 * FULL_SIZE)

    def _text(self, element: Element) -> None:
        text = " ".join("".join(map(str, element.itertext())).split())
        text = re.sub("[\ue000-\uf8ff]", "", text)
        spans = list(element.iter())
        size = max(max(numbers(span.get("font-size")), default=0) for span in spans)
        placed = next((span for span in spans if span.get("x") and span.get("y")), None)
        if text and placed is not None:
            anchor = {"end": "rs", "middle": "ms"}.get(placed.get("text-anchor", ""), "ls")
            x, y = _pixels(placed, "x"), _pixels(placed, "y")
            self.plate.write(text, x, y, size * PIXELS_PER_UNIT * 0.9, self.text_font(), anchor)


_IRREPLACEABLE = ("common", "cut", "whole", "half", "breve")


def _can_turn(head: Element, y: float) -> bool:
    """Whether it is a lone head on a falling stem, with no accidental or ledger line to move."""
    note = next(group for group in head.iterancestors() if role(group) != "notehead")
    stems = [
        points_of(p) for group in note if role(group) == "stem" for p in group.findall("{*}path")
    ]
    staff = next((group for group in note.iterancestors() if role(group) == "staff"), note)
    top = min((points_of(line)[0, 1] for line in staff.findall("{*}path")), default=np.inf)
    has_sign = any(role(group) == "accid" and len(group) for group in note)
    return bool(stems and stems[0][1, 1] > stems[0][0, 1] and y > top - 8 and not has_sign)


def _pixels(element: Element, attribute: str) -> float:
    return float(element.get(attribute) or 0) * PIXELS_PER_UNIT
