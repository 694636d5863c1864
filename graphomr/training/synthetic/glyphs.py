"""Glyph outlines in many shapes, so that the network learns symbols and not one font."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from fontTools.pens.basePen import BasePen
from fontTools.svgLib.path import parse_path
from fontTools.ttLib import TTFont

from graphomr.training.synthetic.old_punches import old_head, old_sign
from xunpu.inference import Array

Outline = list[Array]  # closed contours, in thousandths of a staff's height, y downwards

SMUFL_FONTS = ("Leipzig", "Bravura", "Gootville", "Leland", "Petaluma")
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")

# SMuFL code -> its (family, kind)
MEANINGS: dict[int, tuple[str, str]] = {
    code: (family, kind)
    for family, kinds in {
        "head": {0xE0A4: "black", 0xE0A3: "half", 0xE0A2: "whole", 0xE0A0: "breve"},
        "rest": dict(
            enumerate(("breve", "whole", "half", "quarter", "8", "16", "32", "64", "128"), 0xE4E2)
        ),
        "accidental": dict(
            enumerate(("flat", "natural", "sharp", "double-sharp", "flat-flat"), 0xE260)
        ),
        "clef": {0xE050: "G", 0xE07A: "G", 0xE062: "F", 0xE07C: "F", 0xE05C: "C", 0xE07B: "C"}
        | {0xE052: "G8", 0xE069: "percussion", 0xE06D: "tab"},
        "metre": dict(enumerate((*"0123456789", "common", "cut"), 0xE080)),
        "numeral": dict(enumerate("0123456789", 0xE880)),
        "mark": dict.fromkeys((0xE4A2, 0xE4A3), "staccato")
        | dict.fromkeys(range(0xE4A6, 0xE4AC), "staccatissimo")
        | dict.fromkeys((0xE4A0, 0xE4A1), "accent")
        | dict.fromkeys((0xE4A4, 0xE4A5), "tenuto")
        | dict.fromkeys((0xE4AC, 0xE4AD), "strong-accent")
        | dict.fromkeys((0xE4C0, 0xE4C1), "fermata")
        | dict.fromkeys((0xE567, 0xE568, 0xE569), "turn")
        | dict.fromkeys(range(0xE220, 0xE225), "tremolo")
        | {0xE566: "trill-mark", 0xE56C: "inverted-mordent", 0xE56D: "mordent"},
        "dynamic": {0xE52A: "ppp", 0xE52B: "pp", 0xE520: "p", 0xE52C: "mp", 0xE52D: "mf"}
        | {0xE522: "f", 0xE52F: "ff", 0xE530: "fff", 0xE536: "sf", 0xE539: "sfz"}
        | {0xE535: "fz", 0xE534: "fp", 0xE53C: "rf"},
        "sign": {0xE650: "pedal-down", 0xE655: "pedal-up", 0xE047: "segno", 0xE048: "coda"}
        | dict.fromkeys((0xE510, 0xE511, 0xE512, 0xE51C), "octave"),
    }.items()
    for code, kind in kinds.items()
}

# SMuFL code -> names in LilyPond's Emmentaler, which has the forms of older engravers.
_EMMENTALER: dict[int, tuple[str, ...]] = {
    0xE0A4: ("noteheads.s2",),
    0xE0A3: ("noteheads.s1",),
    0xE0A2: ("noteheads.s0",),
    0xE4E5: ("rests.2", "rests.2classical", "rests.2z"),
    0xE260: ("accidentals.flat",),
    0xE261: ("accidentals.natural",),
    0xE262: ("accidentals.sharp",),
    0xE263: ("accidentals.doublesharp",),
    0xE08A: ("timesig.C44",),
    0xE08B: ("timesig.C22",),
    0xE566: ("scripts.trill",),
    0xE650: ("pedal.Ped",),
    0xE655: ("pedal.*",),
    **dict.fromkeys((0xE050, 0xE07A), ("clefs.G",)),
    **dict.fromkeys((0xE062, 0xE07C), ("clefs.F",)),
    **dict.fromkeys((0xE05C, 0xE07B), ("clefs.C", "clefs.varC", "clefs.petrucci.c3")),
    **{0xE4E6 + flags: (f"rests.{3 + flags}",) for flags in range(4)},
    **{0xE240 + n: (f"flags.{'ud'[n % 2]}{3 + n // 2}",) for n in range(8)},
    **{0xE080 + digit: (name,) for digit, name in enumerate(_DIGITS)},
}


class _Flattener(BasePen):  # type: ignore[misc]
    _T = np.linspace(0, 1, 7)[1:, None]

    def __init__(self) -> None:
        super().__init__()
        self.contours: list[list[Any]] = []

    def _moveTo(self, point: Any) -> None:
        self.contours.append([point])

    def _lineTo(self, point: Any) -> None:
        self.contours[-1].append(point)

    def _curveToOne(self, first: Any, second: Any, end: Any) -> None:
        t, s = self._T, 1 - self._T
        start = self.contours[-1][-1]
        self.contours[-1].extend(
            s**3 * start + 3 * s * s * t * first + 3 * s * t * t * second + t**3 * end
        )


def flatten(svg_path: str) -> Outline:
    pen = _Flattener()
    parse_path(svg_path, pen)
    return [np.array(contour, float) for contour in pen.contours]


@cache
def smufl_outline(font: str, code: int) -> Outline:
    file = files("verovio") / "data" / font / f"{code:04X}.xml"
    found = re.search(r' d="([^"]+)"', file.read_text()) if file.is_file() else None
    return [contour * (1, -1) for contour in flatten(found[1])] if found else []


@cache
def _named_glyphs(font: Path) -> Any:
    return TTFont(font).getGlyphSet()


def _named_outline(font: Path, name: str) -> Outline:
    pen = _Flattener()
    if name in _named_glyphs(font):
        _named_glyphs(font)[name].draw(pen)
    return [np.array(contour, float) * (1, -1) for contour in pen.contours]


def bounds(outline: Outline) -> tuple[Array, Array]:
    points = np.concatenate(outline)
    return points.min(0), points.max(0)


class Punches:
    """One imaginary engraver's set of glyphs: each from any font, fitted to `font` and bent."""

    def __init__(self, font: str, emmentalers: Sequence[Path], random: np.random.Generator) -> None:
        self._font, self._emmentalers, self._random = font, emmentalers, random
        self._bend = random.choice([0.0, 0.6, 1.0, 1.4])
        self.is_antique = random.random() < 0.35
        self._has_round_heads = self.is_antique or random.random() < 0.3
        self._made: dict[int, list[Outline]] = {}

    def __getitem__(self, code: int) -> list[Outline]:
        """The glyph's strokes, of which a font's has one."""
        if code not in self._made:
            self._made[code] = self._cut(code)
        return self._made[code]

    def _cut(self, code: int) -> list[Outline]:
        if not (own := smufl_outline(self._font, code) or smufl_outline("Bravura", code)):
            return []
        if self._has_round_heads and (head := old_head(code, bounds(own)[1][0], self._random)):
            return [head]
        if (
            self.is_antique
            and self._random.random() < 0.7
            and (old := old_sign(code, self._random))
        ):
            return old
        return [self._vary(own, code) if self._bend else own]

    def _vary(self, own: Outline, code: int) -> Outline:
        random = self._random
        outline = smufl_outline(str(random.choice(SMUFL_FONTS)), code) or own
        if self._emmentalers and code in _EMMENTALER and random.random() < 0.4:
            font = self._emmentalers[int(random.integers(len(self._emmentalers)))]
            outline = _named_outline(font, str(random.choice(_EMMENTALER[code]))) or own
        if code == 0xE4E5 and random.random() < 0.15:  # the old quarter rest: a mirrored eighth
            own = smufl_outline(self._font, 0xE4E6)
            outline = [contour * (-1, 1) for contour in own]
        (low, high), (own_low, own_high) = bounds(outline), bounds(own)
        is_head = MEANINGS.get(code, ("",))[0] == "head"
        strength = self._bend * (0.5 if is_head else 1.0)
        stretch = np.exp(random.normal(0, 0.07 * strength, 2))
        waves, phases = random.normal(0, 3.5, (2, 4)), random.uniform(0, 7, 4)
        swings = random.normal(0, 0.022 * strength, (4, 2))
        varied = []
        for contour in outline:
            unit = (contour - low) / np.maximum(high - low, 1) - 0.5
            unit = (unit + np.sin(unit @ waves + phases) @ swings) * stretch
            varied.append((unit + 0.5) * (own_high - own_low) + own_low)
        return varied
