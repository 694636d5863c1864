"""The text that a PDF holds as text, with its places."""

import ctypes
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xunpu.inference import Array

_MOST_LETTERS = 20_000
_LONGEST_FONT_NAME = 128
_FAR = 100  # PDFium maps points to whole pixels, so they are asked for on a page this much larger


@dataclass(frozen=True)
class Letter:
    """In pixels. `box` holds its ink, and from `start` to `end` is the room that it takes."""

    text: str
    font: str
    order: int  # in the file, counting spaces
    box: tuple[float, float, float, float]
    start: float
    end: float
    baseline: float
    size: float

    def moved(self, matrix: Array) -> "Letter":
        """By a 2 x 3 matrix that scales and shifts, and turns no more than a little."""
        left, top, right, bottom = self.box
        points = (left, top), (right, bottom), (self.start, self.baseline), (self.end, top)
        first, last, origin, end = (np.c_[points, np.ones(4)] @ matrix.T).tolist()
        return replace(
            self,
            box=(first[0], first[1], last[0], last[1]),
            start=origin[0],
            end=end[0],
            size=self.size * float(matrix[0, 0]),
        )


def letters_of(page: Any, width: int, height: int) -> list[Letter]:
    """Of a pypdfium2 page drawn at this size. The caller holds `pdfium_lock`.

    Invisible text is left out: it is some other reader's guess at a scan.
    """
    import pypdfium2.raw as pdfium

    def pixel(x: float, y: float) -> tuple[float, float]:
        across, down = ctypes.c_int(), ctypes.c_int()
        pdfium.FPDF_PageToDevice(page, 0, 0, width * _FAR, height * _FAR, 0, x, y, across, down)
        return across.value / _FAR, down.value / _FAR

    def box(index: int, loose: bool) -> tuple[float, float, float, float]:
        left, bottom, right, top = text.get_charbox(index, loose=loose)
        (x0, y0), (x1, y1) = pixel(left, top), pixel(right, bottom)
        return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)

    letters, name = [], ctypes.create_string_buffer(_LONGEST_FONT_NAME)
    text = page.get_textpage()
    try:
        for index in range(min(text.count_chars(), _MOST_LETTERS)):
            sign = chr(min(pdfium.FPDFText_GetUnicode(text, index), 0x10FFFF))
            sign = "-" if pdfium.FPDFText_IsHyphen(text, index) == 1 else sign
            if sign.isspace() or not sign.isprintable():
                continue
            mode = pdfium.FPDFTextObj_GetTextRenderMode(pdfium.FPDFText_GetTextObject(text, index))
            if mode != pdfium.FPDF_TEXTRENDERMODE_INVISIBLE:
                pdfium.FPDFText_GetFontInfo(text, index, name, len(name), None)
                start, top, end, bottom = box(index, True)
                font, ink = name.value.decode("latin-1"), box(index, False)
                letters.append(Letter(sign, font, index, ink, start, end, bottom, bottom - top))
    finally:
        text.close()
    return letters
