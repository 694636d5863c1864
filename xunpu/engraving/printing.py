"""Pages of SVG as PDF or PNG, and the text in them that the installed fonts cannot print."""

import io
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

from xunpu.engraving.fonts import TEXT_FAMILY, font_folder
from xunpu.errors import OutputError
from xunpu.files import pdfium_lock

if TYPE_CHECKING:
    from svg2pdf_py import FontDatabase

_A4_POINTS = 'width="595.28" height="841.89"'
_LATIN_1_END = "\xff"  # our own font has everything up to here
_IN_NO_FONT = "\U0010fffd"
_EMOJI_SIGNS = "\ufe0f\u20e3"  # which turn the character before them into one
_CELL = 32  # pixels for each character that is tried
_SHOWN = 8  # characters in a notice


def to_pdf(pages: list[str]) -> bytes:
    """Characters that only a font of bitmaps has, as colour emoji, are left out."""
    import pypdfium2
    import svg2pdf_py

    sized = [page.replace("<svg ", f"<svg {_A4_POINTS} ", 1) for page in pages]
    with font_folder() as folder:
        fonts = _pdf_fonts(folder)
        unwanted = dict.fromkeys(
            map(ord, [*_EMOJI_SIGNS, *_not_embeddable(_unusual_in(pages), fonts)])
        )
        try:
            singles = svg2pdf_py.svg_pages_to_pdfs([p.translate(unwanted) for p in sized], fonts)
        except RuntimeError as error:
            raise OutputError(f"cannot make a PDF with the installed fonts ({error})") from error
    output = io.BytesIO()
    with pdfium_lock, pypdfium2.PdfDocument.new() as document:
        for single in singles:
            with pypdfium2.PdfDocument(single) as page:
                document.import_pages(page)
        document.save(output)
    return output.getvalue()


def to_png(pages: list[str], width: int = 2000) -> list[bytes]:
    import resvg_py

    with font_folder() as folder:
        return [
            bytes(resvg_py.svg_to_bytes(p, background="white", width=width, font_dirs=[folder]))
            for p in pages
        ]


def font_notice(pages: list[str], *, for_pdf: bool) -> str:
    """What to tell the user of text that will be missing; "" if none will."""
    unusual = _unusual_in(pages)
    missing = _in_no_font(unusual) if unusual else []
    if for_pdf and unusual:
        with font_folder() as folder:
            missing += _not_embeddable(unusual, _pdf_fonts(folder))
    if not missing:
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
        for character in dict.fromkeys("".join(page for page in pages if not page.isascii()))
        if character > _LATIN_1_END and unicodedata.category(character)[0] in "LNPS"
    ]


def _specimen(characters: Sequence[str]) -> str:
    """One under another, each in a square, both alone and after a letter.

    Which font stands in for a character depends on the text around it.
    """
    lines = (
        f'<text x="{_CELL / 4}" y="{_CELL * (row + 0.7)}">{before}{character}</text>'
        for row, character in enumerate(characters)
        for before in ("", "i")
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_CELL} {_CELL * len(characters)}" '
        f'font-family="Times, {TEXT_FAMILY}, serif" font-size="{_CELL / 2}">{"".join(lines)}</svg>'
    )


def _in_no_font(characters: Sequence[str]) -> list[str]:
    """The renderer says nothing of them, but draws them all alike."""
    import numpy as np
    from PIL import Image

    picture = to_png([_specimen([_IN_NO_FONT, *characters])], _CELL)[0]
    pixels = np.asarray(Image.open(io.BytesIO(picture)).convert("L"), int)
    absent, *cells = np.split(pixels, 1 + len(characters))
    return [
        c for c, cell in zip(characters, cells, strict=True) if np.allclose(cell, absent, atol=32)
    ]


def _pdf_fonts(folder: str) -> "FontDatabase":
    import svg2pdf_py

    fonts = svg2pdf_py.FontDatabase.system()
    fonts.load_fonts_dir(folder)
    return fonts


def _not_embeddable(characters: Sequence[str], fonts: "FontDatabase") -> list[str]:
    """The converter fails without naming the cause, so it is sought by halves."""
    import svg2pdf_py

    try:
        if characters:
            svg2pdf_py.svg_to_pdf(_specimen(characters), fonts)
    except RuntimeError:
        half = len(characters) // 2
        halves = (characters[:half], characters[half:])
        return (
            [c for part in halves for c in _not_embeddable(part, fonts)] if half else [*characters]
        )
    return []
