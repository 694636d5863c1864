"""Words, chord symbols and metronome marks, all of which the network is to know as text."""

from pathlib import Path

import numpy as np

from graphomr.symbols import STAFF_SPACE
from graphomr.training.synthetic.chance import Random, one_of
from graphomr.training.synthetic.fonts import Fonts, bounds
from graphomr.training.synthetic.glyphs import Punches
from graphomr.training.synthetic.plate import Plate
from xunpu.inference import Array

_ONSETS = "b c d f g h j l m n p r s t v w st sch th qu pr fl gl B D G L M S W O A".split()
_VOWELS = "a e i o u a e o ou ie ay é ü à".split()
_ENDINGS = ("", "", "", "n", "r", "s", "t", "ll", "ng", "ff", ",", ".", "!", "'s")
_QUALITIES = ("", "", "", "m", "m", "dim", "aug", "maj", "sus", "M", "-", "+", "min")
_FIGURES = ("", "", "7", "7", "7", "7", "6", "9", "4", "13", "11", "7b5", "7#9", "o7", "69")
_FLAT, _SHARP = 0xE260, 0xE262
_METRONOME_NOTES = (0xE1D3, 0xE1D5, 0xE1D5, 0xE1D7)
_PIXELS_PER_GLYPH_UNIT = STAFF_SPACE / 250


def syllable(random: Random) -> str:
    onset = one_of(_ONSETS, random) * (random.random() < 0.85)
    return onset + one_of(_VOWELS, random) + one_of(_ENDINGS, random)


class Lettering:
    """Each role of text keeps to one font and size on a page."""

    def __init__(self, plate: Plate, fonts: Fonts, punches: Punches, random: Random) -> None:
        self._plate, self._fonts, self._punches, self._random = plate, fonts, punches, random
        self._styles: dict[str, tuple[Path | None, float]] = {}
        self._raises_figures = random.random() < 0.6

    def style(self, role: str) -> tuple[Path | None, float]:
        """Its font, and a factor for its size."""
        if role not in self._styles:
            is_slanted = role == "dynamic" or (
                role in ("dir", "tuplet") and self._random.random() < 0.7
            )
            fonts = self._fonts.italic if is_slanted else self._fonts.text
            font = one_of(fonts, self._random) if fonts else None
            self._styles[role] = font, self._random.uniform(0.8, 1.15)
        return self._styles[role]

    def write(self, role: str, text: str, place: Array, size: float, anchor: str = "ls") -> float:
        """Returns where it ends."""
        font, factor = self.style(role)
        mask = None if role in ("dynamic", "trill") else "text"
        return self._plate.write(text, place, size * factor, font, anchor, mask)

    def chord_symbol(self, place: Array) -> None:
        random, (x, y), size = self._random, place, 2.3 * STAFF_SPACE
        x = self._note_name(x, y, size)
        x = self.write("harm", one_of(_QUALITIES, random), np.array([x + 1, y]), 0.85 * size)
        lift, factor = (0.3 * size, 0.7) if self._raises_figures else (0, 1)
        x = self.write("harm", one_of(_FIGURES, random), np.array([x + 1, y - lift]), factor * size)
        if random.random() < 0.12:
            self._note_name(self.write("harm", "/", np.array([x + 1, y]), size), y, size)

    def metronome_mark(self, place: Array) -> None:
        random, (x, y) = self._random, place
        x = self._glyph(one_of(_METRONOME_NOTES, random), x, y - 3, random.uniform(0.5, 0.8))
        rate = f"{'.' * (random.random() < 0.25)} = {random.integers(40, 200)}"
        self.write("tempo", rate, np.array([x + 2, y]), 1.9 * STAFF_SPACE)

    def _note_name(self, x: float, y: float, size: float) -> float:
        x = self.write("harm", one_of("ABCDEFG", self._random), np.array([x, y]), size)
        if self._random.random() < 0.35:
            sign = one_of((_FLAT, _FLAT, _SHARP), self._random)
            x = self._glyph(sign, x + 1, y - 0.35 * size, self._random.uniform(0.5, 0.75))
        return x

    def _glyph(self, code: int, x: float, y: float, size: float) -> float:
        for stroke in self._punches[code]:
            outline = [contour * size * _PIXELS_PER_GLYPH_UNIT + (x, y) for contour in stroke]
            self._plate.fill(outline)
            (left, top), (right, bottom) = bounds(outline)
            box = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
            self._plate.mark([box], "text")
        return x + 1.2 * size * STAFF_SPACE
