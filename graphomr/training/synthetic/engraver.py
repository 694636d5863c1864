"""Redraw a page of Verovio's SVG in a random house style, noting where every glyph went."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from lxml import etree

from graphomr.symbols import STAFF_SPACE
from graphomr.training.synthetic.chance import Random, habit, one_of
from graphomr.training.synthetic.fonts import Fonts, Outline, bounds, flatten
from graphomr.training.synthetic.glyphs import MEANINGS, Punches
from graphomr.training.synthetic.lettering import Lettering
from graphomr.training.synthetic.plate import CIRCLE, Plate
from graphomr.training.synthetic.svg import (
    FULL_SIZE,
    PIXELS_PER_UNIT,
    ancestor,
    children,
    glyph_of,
    numbers,
    pixels,
    points_of,
    role,
    staff_lines,
    stem_of,
)
from xunpu.inference import Array
from xunpu.xml import Element

_MASK_OF_CLASS = {
    **dict.fromkeys(("slur", "tie", "phrase", "lv"), "curve"),
    **dict.fromkeys(("beam", "beamSpan", "fTrem"), "beam"),
    **dict.fromkeys(("barLine", "system"), "barline"),
    **dict.fromkeys(("octave", "voltaBracket", "tupletBracket", "pedal"), "bracket"),
    **{"staff": "staff_line", "stem": "stem", "grpSym": "brace", "hairpin": "hairpin"},
}
_BRACE, _C_CLEF, _DOT = 0xE000, 0xE05C, 0xE1E7
_CLEF_DROPS = {0xE050: 1, 0xE062: -1, _C_CLEF: 0, 0xE052: 1, 0xE069: 0, 0xE06D: 0}  # in spaces
# Rare glyphs stand in for common ones now and then: the label follows the glyph, not the music.
_STAND_INS: dict[str, tuple[float, Sequence[int]]] = {
    "metre": (0.25, [0xE080 + digit for digit in (0, 1, 2, 2, 3, 3, 4, 5, 6, 6, 7, 8, 8, 9)]),
    "accidental": (0.04, [0xE263, 0xE263, 0xE264]),
    "rest": (0.12, [0xE4E7, 0xE4E7, 0xE4E8, 0xE4E9]),
    "numeral": (0.15, range(0xE882, 0xE88A)),
}
_IRREPLACEABLE = ("common", "cut", "whole", "half", "breve")
# Kind of head -> its diamond and its cross, and the shapes of a hymnal.
_ODD_HEADS = {
    "black": (0xE0DB, 0xE0A9, 0xE1B3, 0xE1B5, 0xE1B9, 0xE1BB, 0xE1BD, 0xE1BF),
    "half": (0xE0D9, 0xE0DD, 0xE1B2, 0xE1B4, 0xE1B8, 0xE1BA, 0xE1BC, 0xE1BE),
    "whole": (0xE0D8, 0xE0DD, 0xE1B2, 0xE1B4, 0xE1B8, 0xE1BA, 0xE1BC, 0xE1BE),
}
# What some engravers set in type: the role of its lettering, and its size in staff spaces.
_IN_TYPE = {"numeral": ("tuplet", 1.9), "dynamic": ("dynamic", 2.9), "mark": ("trill", 2.1)}
# How far publishers differ from Verovio's own sizes, as factors.
_BEAM_THICKNESS, _BEAM_SPACING = (0.7, 1.22), (0.78, 1.12)
_DOT_SIZE, _LEDGER_WIDTH = (0.75, 1.5), (0.7, 1.7)
_CLOSEST_BEAMS = 0.85  # of their thickness, so that a stack keeps some gaps
# Shares of the pages; for signs in type, of the modern ones and of the antique.
_DOTS_FROM_THE_FONT, _SIGNS_IN_TYPE = 0.4, (0.2, 0.6)
_DOT_JITTER, _SIGN_JITTER = 0.6, 0.3  # pixels
_HEAD_WIDTH = 1.1 * STAFF_SPACE
_LATEST_DOT = 9 * STAFF_SPACE
# The share of clefs that are swapped, and how often for each of `_CLEF_DROPS`: C clefs are rare.
_OTHER_CLEF, _CLEF_SHARES = 0.18, (0.05, 0.05, 0.6, 0.22, 0.04, 0.04)


@dataclass(frozen=True)
class Stamp:
    code: int  # 0 for a dot
    origin: Array
    centre: Array
    size: float = 1.0


class Engraver:
    def __init__(self, plate: Plate, layout_font: str, fonts: Fonts, random: Random) -> None:
        self.plate, self._random = plate, random
        self._punches = Punches(layout_font, fonts, random)
        self.lettering = Lettering(plate, fonts, self._punches, random)
        self.stamps: dict[Element, Stamp] = {}
        is_antique = self._punches.is_antique
        self._weight = one_of([-1, 0, 0, 0, 0, 2, 2, 3], random)
        self._beam_thickness = random.uniform(*_BEAM_THICKNESS)
        self._beam_spacing = max(
            random.uniform(*_BEAM_SPACING), _CLOSEST_BEAMS * self._beam_thickness
        )
        self._dot_size = random.uniform(*_DOT_SIZE)
        self._has_font_dots = random.random() < _DOTS_FROM_THE_FONT
        self._ledger_width = random.uniform(*_LEDGER_WIDTH)
        self._odd_heads = habit(random, share_of_pages=0.07, most=0.8)
        self._in_type = [
            f for f in _IN_TYPE if fonts.italic and random.random() < _SIGNS_IN_TYPE[is_antique]
        ]
        # Early engravers put falling stems on the right of these heads, and dots where they sound.
        self._turned = ("half", "black")[: random.integers(3) * is_antique]
        self._dot_delay = habit(random, share_of_pages=0.45, most=0.7) * is_antique

    def draw(self, element: Element) -> None:
        if "placeholder" in (element.get("class") or "") or element.get("visibility") == "hidden":
            return
        tag, owner = etree.QName(element).localname, role(element.getparent())
        mask, (width,) = _MASK_OF_CLASS.get(owner), pixels(element, "stroke-width")
        if tag == "g":
            for child in element:
                self.draw(child)
        elif tag == "use":
            self._glyph(element, owner)
        elif tag == "text":
            self._text(element, owner)
        elif tag == "path" and "C" in element.get("d", ""):
            outline = [contour * PIXELS_PER_UNIT for contour in flatten(element.get("d", ""), 24)]
            self.plate.fill(outline, mask, weight=one_of([0, 2, 2], self._random))
        elif tag in ("path", "polyline"):
            width *= self._ledger_width if owner == "ledgerLines" else 1
            self.plate.stroke(points_of(element), width, mask)
        elif tag == "polygon":
            self.plate.fill([self._beam(element) if mask == "beam" else points_of(element)], mask)
        elif tag == "rect":
            x, y, w, h = pixels(element, "x", "y", "width", "height")
            self.plate.fill([np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)])], mask)
        elif tag == "ellipse":
            self._dot(element)

    def stamp(self, code: int, origin: Array, size: Array | float = 1.0) -> Array:
        """Print a glyph, and return its centre."""
        return self._print(self._punches[code], origin, size, "brace" if code == _BRACE else None)

    def _print(
        self, strokes: list[Outline], origin: Array, size: Array | float, mask: str | None = None
    ) -> Array:
        scale = size * FULL_SIZE * PIXELS_PER_UNIT
        placed = [[contour * scale + origin for contour in stroke] for stroke in strokes]
        for outline in placed:
            self.plate.fill(outline, mask, self._weight)
        low, high = bounds([c for outline in placed for c in outline] or [origin[None]])
        return (low + high) / 2

    def _beam(self, polygon: Element) -> Array:
        """Its corners, at the house's thickness and distance from the first beam."""
        corners = points_of(polygon)
        first = points_of([polygon, *polygon.itersiblings(polygon.tag, preceding=True)][-1])
        if len(corners) != 4 or len(first) != 4:
            return corners
        outer = np.interp(corners[:, 0], *first[:2].T)
        near_side = corners[[0, 1, 1, 0], 1]
        depth = (corners[:, 1] - near_side) * self._beam_thickness
        corners[:, 1] = outer + (near_side - outer) * self._beam_spacing + depth
        return corners

    def _dot(self, ellipse: Element) -> None:
        centre = pixels(ellipse, "cx", "cy") + self._random.normal(0, _DOT_JITTER, 2)
        if self._dot_delay and role(ellipse.getparent()) == "dots":
            centre[0] += self._dot_delay * _room_after(ellipse, centre[0])
        radius = pixels(ellipse, "rx") * self._dot_size
        outline = [CIRCLE]
        if self._has_font_dots and (glyph := self._punches[_DOT]):
            low, high = bounds(glyph[0])
            outline = [
                (contour - (low + high) / 2) * 2 / (high - low).mean() for contour in glyph[0]
            ]
        self.plate.fill([centre + radius * contour for contour in outline])
        self.stamps[ellipse] = Stamp(0, centre, centre)

    def _glyph(self, use: Element, owner: str) -> None:
        random, (code, origin, size) = self._random, glyph_of(use)
        if owner == "arpeg":
            self.stamps[use] = self._wiggle(use)
            return
        if owner != "keyAccid":
            code, drop = self._stand_in(code)
            origin[1] += drop * STAFF_SPACE * size[1]
        family, kind = MEANINGS.get(code, ("", ""))
        if family in ("head", "accidental", "rest"):
            origin += random.normal(0, _SIGN_JITTER, 2)
        if family == "head" and kind in self._turned and _can_turn(use, origin):
            origin[0] -= _HEAD_WIDTH * size[0]
        if family == "head" and kind in _ODD_HEADS and random.random() < self._odd_heads:
            shape = one_of(_ODD_HEADS[kind], random)
            centre = self._print(self._punches.head_like(shape, code), origin, size)
        elif family in self._in_type and (family != "mark" or kind == "trill-mark"):
            centre = origin + np.array([0.6, -0.6]) * STAFF_SPACE
            role_of_type, spaces = _IN_TYPE[family]
            text = "tr" if family == "mark" else kind
            self.lettering.write(role_of_type, text, centre, spaces * STAFF_SPACE, "mm")
        else:
            centre = self.stamp(code, origin, size)
        self.stamps[use] = Stamp(code, origin, centre, size[1])

    def _stand_in(self, code: int) -> tuple[int, float]:
        """The glyph to print, and how many staff spaces lower."""
        random, (family, kind) = self._random, MEANINGS.get(code, ("", ""))
        share, stand_ins = _STAND_INS.get(family, (0.0, []))
        if random.random() < share and kind not in _IRREPLACEABLE:
            return one_of(stand_ins, random), 0
        if code in _CLEF_DROPS and random.random() < _OTHER_CLEF:
            other = int(random.choice(list(_CLEF_DROPS), p=_CLEF_SHARES))
            line = one_of([-1, -1, 0, 0, 1, 2], random) * (other == _C_CLEF)
            return other, _CLEF_DROPS[other] - _CLEF_DROPS[code] + line
        return code, 0

    def _wiggle(self, use: Element) -> Stamp:
        """A piece of an arpeggio's line, which Verovio draws on its side and turns upright."""
        code, origin, size = glyph_of(use)
        turn = numbers(next(use.iterancestors()).get("transform"))[1:3]
        pivot = np.array(turn) * PIXELS_PER_UNIT if turn else origin
        origin = pivot + (origin - pivot)[::-1] * (1, -1)
        upright = [[c[:, ::-1] * (1, -1) for c in stroke] for stroke in self._punches[code]]
        self._print(upright, origin, size)
        return Stamp(code, origin, origin)

    def _text(self, element: Element, owner: str) -> None:
        text = " ".join("".join(map(str, element.itertext())).split())
        text = re.sub("[\ue000-\uf8ff]", "", text)  # a music font's signs
        spans = list(element.iter())
        size = max(max(numbers(span.get("font-size")), default=0) for span in spans)
        placed = next((span for span in spans if span.get("x") and span.get("y")), None)
        if not text or placed is None:
            return
        if owner == "harm":
            self.lettering.chord_symbol(pixels(placed, "x", "y"))
        elif text.startswith("="):
            self.lettering.metronome_mark(pixels(placed, "x", "y"))
        else:
            anchor = {"end": "rs", "middle": "ms"}.get(placed.get("text-anchor", ""), "ls")
            place = pixels(placed, "x", "y")
            self.lettering.write(owner, text, place, 0.9 * size * PIXELS_PER_UNIT, anchor)


def _room_after(element: Element, x: float) -> float:
    """Up to the next glyph of its voice, or the end of the bar."""
    layer, lines = ancestor(element, "layer"), staff_lines(ancestor(element, "staff"))
    if layer is None or not lines:
        return 0.0
    starts = [glyph_of(use)[1][0] for use in layer.iter("{*}use")]
    end = min((start for start in starts if start > x), default=lines[0][1, 0])
    return float(np.clip(end - x - STAFF_SPACE, 0, _LATEST_DOT))


def _can_turn(head: Element, origin: Array) -> bool:
    """Whether it is a lone head on a falling stem, with no accidental or ledger line to move."""
    note, lines = ancestor(head, "note"), staff_lines(ancestor(head, "staff"))
    if note is None or not lines or (stem := stem_of(note)) is None:
        return False
    has_sign = any(len(sign) for sign in children(note, "accid"))
    has_room = (origin - lines[0][0] > (1.7 * STAFF_SPACE, -8)).all()
    return bool(stem[1, 1] > stem[0, 1] and has_room and not has_sign)
