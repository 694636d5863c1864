"""A score as pages of SVG, and those as PDF or PNG."""

import io
import re
from dataclasses import replace
from importlib.resources import files

from xunpu.engraving.fonts import TEXT_FAMILY, font_folder
from xunpu.errors import InputError
from xunpu.formats.musicxml import write_musicxml
from xunpu.notation.spelling import with_accidentals
from xunpu.score import Score

_A4 = {"pageWidth": 2380, "pageHeight": 3366}  # which makes the staff 6.4 mm high
_LAYOUT = {
    **dict.fromkeys(
        ("pageMarginLeft", "pageMarginRight", "pageMarginTop", "pageMarginBottom"), 120
    ),
    **{"footer": "none", "spacingSystem": 8, "xmlIdSeed": 1, "svgViewBox": True},
}
_SCREEN = {
    "header": "none",
    "pageWidth": 2000,
    "pageMarginTop": 30,
    "pageMarginBottom": 10,
    "pageMarginLeft": 60,
    "pageMarginRight": 20,
    "minLastJustification": 0.5,
}
_A4_POINTS = 'width="595.28" height="841.89"'


def engrave(score: Score, *, one_page: bool = False, for_screen: bool = False) -> list[str]:
    """A4 pages of SVG; with `one_page`, a single one as tall as the music needs.

    `for_screen` is one such page without heading or margins, whose notes and measures have the
    ids that they have in the score.
    """
    import verovio

    # Verovio prints only the accidentals that are spelled out, and some programs spell none.
    measures = tuple(
        replace(m, notes=with_accidentals(m.notes, m.signatures)) for m in score.measures
    )
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    toolkit.setResourcePath(str(files("verovio") / "data"))  # its default holds in one thread only
    tall = {"pageHeight": 60_000, "adjustPageHeight": True} if one_page or for_screen else {}
    toolkit.setOptions(_A4 | _LAYOUT | tall | (_SCREEN if for_screen else {}))
    plain = replace(score, measures=measures, source=None if for_screen else score.source)
    if not toolkit.loadData(write_musicxml(plain, with_ids=for_screen).decode()):
        raise InputError("Verovio cannot engrave this score")
    pages = [toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount())]
    if not any('class="measure' in page for page in pages):
        raise InputError("Verovio finds nothing to engrave in this score")
    return [_portable(page) for page in pages]


def _portable(page: str) -> str:
    """Name a font that we have; drop tooltips, whose text resvg mistakes for the title's."""
    page = page.replace('font-family="Times, serif"', f'font-family="Times, {TEXT_FAMILY}, serif"')
    return re.sub(r'<title class="labelAttr">[^<]*</title>\s*', "", page)


def to_pdf(pages: list[str]) -> bytes:
    import pypdfium2
    import svg2pdf_py

    with font_folder() as folder, pypdfium2.PdfDocument.new() as document:
        fonts = svg2pdf_py.FontDatabase.system()
        fonts.load_fonts_dir(folder)
        sized = [page.replace("<svg ", f"<svg {_A4_POINTS} ", 1) for page in pages]
        for single in svg2pdf_py.svg_pages_to_pdfs(sized, fonts):
            with pypdfium2.PdfDocument(single) as page:
                document.import_pages(page)
        output = io.BytesIO()
        document.save(output)
    return output.getvalue()


def to_png(pages: list[str], width: int = 2000) -> list[bytes]:
    import resvg_py

    with font_folder() as folder:
        return [
            bytes(resvg_py.svg_to_bytes(p, background="white", width=width, font_dirs=[folder]))
            for p in pages
        ]
