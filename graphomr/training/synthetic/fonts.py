"""The outlines of glyphs: from Verovio's music fonts, and from any font files that are given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from fontTools.pens.basePen import BasePen
from fontTools.svgLib.path import parse_path
from fontTools.ttLib import TTFont

from xunpu.inference import Array

Outline = list[Array]  # closed contours, in thousandths of a staff's height, y downwards
MusicFont = str | Path  # one of Verovio's by name, or a file

VEROVIO_FONTS = ("Leipzig", "Bravura", "Gootville", "Leland", "Petaluma")
_BLACK_HEAD = 0xE0A4


@dataclass(frozen=True)
class Fonts:
    music: tuple[MusicFont, ...] = VEROVIO_FONTS  # with SMuFL's codes
    emmentalers: tuple[Path, ...] = ()  # LilyPond's, whose glyphs go by name
    text: tuple[Path, ...] = ()
    italic: tuple[Path, ...] = ()

    @classmethod
    def among(cls, paths: Sequence[Path]) -> "Fonts":
        emmentalers = [path for path in paths if "emmentaler" in path.name]
        others = [path for path in paths if path not in emmentalers]
        music = [p for p in others if _BLACK_HEAD in _codes(p) and "text" not in p.name.lower()]
        text = [path for path in others if ord("a") in _codes(path) and path not in music]
        italic = [path for path in text if _font(path)["post"].italicAngle]
        return cls((*VEROVIO_FONTS, *music), tuple(emmentalers), tuple(text), tuple(italic))


class _Flattener(BasePen):  # type: ignore[misc]
    def __init__(self, glyphs: Any = None, pieces: int = 6) -> None:
        super().__init__(glyphs)
        self._along = np.linspace(0, 1, pieces + 1)[1:, None]
        self.contours: list[list[Any]] = []

    def _moveTo(self, point: Any) -> None:
        self.contours.append([point])

    def _lineTo(self, point: Any) -> None:
        self.contours[-1].append(point)

    def _curveToOne(self, first: Any, second: Any, end: Any) -> None:
        t, s = self._along, 1 - self._along
        start = self.contours[-1][-1]
        self.contours[-1].extend(
            s**3 * start + 3 * s * s * t * first + 3 * s * t * t * second + t**3 * end
        )


def flatten(svg_path: str, pieces: int = 6) -> Outline:
    """With so many straight `pieces` for each curve."""
    pen = _Flattener(pieces=pieces)
    parse_path(svg_path, pen)
    return [np.array(contour, float) for contour in pen.contours]


def bounds(outline: Outline) -> tuple[Array, Array]:
    points = np.concatenate(outline)
    return points.min(0), points.max(0)


@cache
def _font(path: Path) -> TTFont:
    return TTFont(path)


@cache
def _codes(path: Path) -> dict[int, str]:
    return dict(_font(path).getBestCmap())


def has_glyphs(path: Path, text: str) -> bool:
    return all(ord(letter) in _codes(path) for letter in text)


@cache
def outline_of(font: MusicFont, code: int) -> Outline:
    """Empty where the font lacks it."""
    if isinstance(font, Path):
        return named_outline(font, _codes(font).get(code, ""))
    file = files("verovio") / "data" / font / f"{code:04X}.xml"
    found = re.search(r' d="([^"]+)"', file.read_text()) if file.is_file() else None
    return [contour * (1, -1) for contour in flatten(found[1])] if found else []


@cache
def named_outline(path: Path, name: str) -> Outline:
    glyphs, scale = _font(path).getGlyphSet(), 1000 / _font(path)["head"].unitsPerEm
    pen = _Flattener(glyphs)
    if name in glyphs:
        glyphs[name].draw(pen)
    return [np.array(contour, float) * (scale, -scale) for contour in pen.contours]
