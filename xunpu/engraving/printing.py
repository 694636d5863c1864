"""Pages of SVG as PDF or PNG, and the text in them that the installed fonts cannot print."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from xunpu import fonts
from xunpu.errors import OutputError
from xunpu.files import pdfium_lock
from xunpu.parallel import in_parallel
from xunpu.progress import counted

if TYPE_CHECKING:
    from xunpu.inference import Array

# Each picture gets a page as wide as A4. The pictures are data to Typst, never its markup.
_DOCUMENT = b"""
#set page(width: 210mm, height: auto, margin: 0pt)
#for picture in json(bytes(sys.inputs.pages)) {
  page(image(bytes(picture), format: "svg", width: 100%))
}
"""
# Our own font has Latin-1, dashes and quotation marks, so they need no trying.
_UNUSUAL = re.compile("[^\0-\xff–—‘’“”]")
_IN_NO_FONT = "\U0010fffd"
_CELL = 32  # pixels for each character that is tried
_ALIKE = 32  # of 255 shades, by which two cells that show the same may differ
_SHOWN = 8  # characters in a notice


def to_pdf(pages: Sequence[str]) -> bytes:
    import typst

    # A system may have thousands of fonts to look through.
    needs_others = bool(_unusual_in(pages))
    available = typst.Fonts(
        include_system_fonts=needs_others, include_embedded_fonts=False, font_paths=[fonts.FOLDER]
    )
    compiler = typst.Compiler(
        _DOCUMENT, root=fonts.FOLDER, font_paths=available, sys_inputs={"pages": json.dumps(pages)}
    )
    try:
        document = compiler.compile(pdf_tags=False)
    except typst.TypstError as error:
        raise OutputError(f"cannot print the pages: {error.message}") from error
    assert isinstance(document, bytes)
    return document


def to_png(pages: Sequence[str], width: int = 2000) -> list[bytes]:
    import cv2

    drawn = counted(_drawn(pages, width), "Drawing the pages", len(pages))
    packed = in_parallel(lambda pixels: cv2.imencode(".png", pixels)[1], drawn)
    return [png.tobytes() for png in packed]


def _drawn(pages: Sequence[str], width: int) -> Iterator["Array"]:
    """As (rows, columns, blue green red). PDFium draws five times as fast as Typst itself."""
    import pypdfium2

    printed = to_pdf(pages)
    with pdfium_lock, pypdfium2.PdfDocument(printed) as document:
        for page in document:
            # It rounds the size up.
            yield page.render((width - 0.001) / page.get_width()).to_numpy()


def font_notice(pages: Sequence[str]) -> str:
    """What to tell the user of text that will be missing; "" if none will."""
    unusual = _unusual_in(pages)
    if not (missing := unusual and _in_no_font(unusual)):
        return ""
    letters = [character for character in missing if character.isalpha()]
    is_chinese = any(unicodedata.east_asian_width(letter) == "W" for letter in letters)
    font = "Noto Serif CJK" if is_chinese else "Noto Serif" if letters else "Symbola"
    shown = " ".join(missing[:_SHOWN]) + " ..." * (len(missing) > _SHOWN)
    return f"No installed font can print {shown}. Install one that can, such as {font}."


def _unusual_in(pages: Sequence[str]) -> list[str]:
    """Music's own signs, which lie in a private range, and invisible characters are not."""
    return [
        character
        for character in dict.fromkeys(_UNUSUAL.findall("".join(pages)))
        if unicodedata.category(character)[0] in "LNPS"
    ]


def _specimen(character: str) -> str:
    """Both alone and after a letter: which font stands in depends on the text around it."""
    place = f'x="{_CELL / 4}" y="{0.7 * _CELL}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_CELL} {_CELL}" '
        f'font-family="Times, {fonts.TEXT_FAMILY}, serif" font-size="{_CELL / 2}">'
        f"<text {place}>{character}</text><text {place}>i{character}</text></svg>"
    )


def _in_no_font(characters: Sequence[str]) -> list[str]:
    """Typst says nothing of them, but draws them all alike, or as it does a space."""
    import numpy as np

    pictures = [_specimen(character) for character in (_IN_NO_FONT, " ", *characters)]
    absent, blank, *cells = (pixels.astype(int) for pixels in _drawn(pictures, _CELL))
    return [
        character
        for character, cell in zip(characters, cells, strict=True)
        if any(np.allclose(cell, nothing, atol=_ALIKE) for nothing in (absent, blank))
    ]
