"""Glyph outlines in many shapes, so that the network learns symbols and not one font."""

import numpy as np

from graphomr.training.synthetic.chance import Random, one_of
from graphomr.training.synthetic.fonts import (
    Fonts,
    MusicFont,
    Outline,
    bounds,
    named_outline,
    outline_of,
)
from graphomr.training.synthetic.old_punches import OldPunches

_QUARTER_REST, _EIGHTH_REST = 0xE4E5, 0xE4E6
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
# How pages share the three ways to come by glyphs.
_SOURCES = {"one font": 0.36, "many fonts": 0.36, "old punches": 0.28}
_ROUND_HEADS = 0.4  # of the pages in many fonts
_METRE_IN_TYPE = (0.1, 0.7)  # of the modern pages, and of the antique
# Shares of a page's glyphs.
_OLD_FORM, _MIRRORED_REST, _FROM_EMMENTALER = 0.8, 0.15, 0.45
# How much a page's glyphs are bent: in one font, and otherwise.
_HOUSE_BENDS, _BENDS = (0.0, 0.5), (0.6, 1.0, 1.4)
_STRETCH, _SWING = 0.07, 0.022  # spreads at a bend of 1, as shares of a glyph's size
_WAVINESS = 3.5  # radians across a glyph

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
        | {0xE535: "fz", 0xE534: "fp", 0xE53C: "rf", 0xE537: "sfp", 0xE53D: "rfz"},
        "sign": {0xE650: "pedal-down", 0xE655: "pedal-up", 0xE047: "segno", 0xE048: "coda"}
        | dict.fromkeys((0xE510, 0xE511, 0xE512, 0xE51C), "octave")
        | dict.fromkeys((0xE500, 0xE501), "simile"),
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


class Punches:
    """One imaginary engraver's set of glyphs, which fit a page that was laid out for `layout`."""

    def __init__(self, layout: str, fonts: Fonts, random: Random) -> None:
        self._layout, self._fonts, self._random = layout, fonts, random
        source = random.choice(list(_SOURCES), p=list(_SOURCES.values()))
        self._house_font = one_of(fonts.music, random) if source == "one font" else None
        self._bend = random.choice(_HOUSE_BENDS if self._house_font else _BENDS)
        self.is_antique = bool(source == "old punches")
        self._has_round_heads = self.is_antique or (
            source == "many fonts" and random.random() < _ROUND_HEADS
        )
        self._old = OldPunches(random)
        has_text_digits = fonts.text and random.random() < _METRE_IN_TYPE[self.is_antique]
        self._metre_font = one_of(fonts.text, random) if has_text_digits else None
        self._made: dict[int, list[Outline]] = {}

    def __getitem__(self, code: int) -> list[Outline]:
        """The glyph's strokes, of which a font's has one."""
        if code not in self._made:
            self._made[code] = self._cut(code)
        return self._made[code]

    def head_like(self, shape: int, code: int) -> list[Outline]:
        """A diamond, a cross or a shape note in the place of a plain head."""
        own, outline = self._own(code), outline_of(self._house_font or "Bravura", shape)
        return [_fitted(outline or outline_of("Bravura", shape) or own, own)]

    def _own(self, code: int) -> Outline:
        return outline_of(self._layout, code) or outline_of("Bravura", code)

    def _cut(self, code: int) -> list[Outline]:
        if not (own := self._own(code)):
            return []
        family, kind = MEANINGS.get(code, ("", ""))
        if self._has_round_heads and (head := self._old.head(code, bounds(own)[1][0])):
            return [head]
        if self.is_antique and self._random.random() < _OLD_FORM and (old := self._old.sign(code)):
            return old
        if family == "metre" and kind.isdigit() and self._metre_font:
            outline = _fitted(outline_of(self._metre_font, ord(kind)) or own, own)
        elif self._house_font:
            outline = _in_its_own_size(self._house_font, code, own)
        else:
            outline = self._from_any_font(code, own)
        return [self._bent(outline, self._bend * (0.5 if family == "head" else 1.0))]

    def _from_any_font(self, code: int, own: Outline) -> Outline:
        random, fonts = self._random, self._fonts
        if (
            code == _QUARTER_REST and random.random() < _MIRRORED_REST
        ):  # the old one: a mirrored eighth
            eighth = outline_of(self._layout, _EIGHTH_REST)
            return _fitted([contour * (-1, 1) for contour in eighth], eighth)
        if fonts.emmentalers and code in _EMMENTALER and random.random() < _FROM_EMMENTALER:
            name = one_of(_EMMENTALER[code], random)
            return _fitted(named_outline(one_of(fonts.emmentalers, random), name) or own, own)
        return _fitted(outline_of(one_of(fonts.music, random), code) or own, own)

    def _bent(self, outline: Outline, strength: float) -> Outline:
        random, (low, high) = self._random, bounds(outline)
        stretch = np.exp(random.normal(0, _STRETCH * strength, 2))
        waves, phases = random.normal(0, _WAVINESS, (2, 4)), random.uniform(0, 7, 4)
        swings = random.normal(0, _SWING * strength, (4, 2))
        size, middle = np.maximum(high - low, 1), (low + high) / 2
        units = [(contour - middle) / size for contour in outline]
        return [(u + np.sin(u @ waves + phases) @ swings) * stretch * size + middle for u in units]


def _fitted(outline: Outline, model: Outline) -> Outline:
    (low, high), (model_low, model_high) = bounds(outline), bounds(model)
    stretch = (model_high - model_low) / np.maximum(high - low, 1)
    return [(contour - low) * stretch + model_low for contour in outline]


def _in_its_own_size(font: MusicFont, code: int, own: Outline) -> Outline:
    """But a head must reach its stem, and an accidental must keep clear of its head."""
    outline, family = outline_of(font, code) or own, MEANINGS.get(code, ("",))[0]
    right, own_right = bounds(outline)[1][0], bounds(own)[1][0]
    if family == "head":
        return [contour * (own_right / right, 1) for contour in outline]
    if family == "accidental":
        return [contour + (own_right - right, 0) for contour in outline]
    return outline
