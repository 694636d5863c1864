"""Printed notation, engraved by Verovio."""

from xunpu.engraving.pages import engrave
from xunpu.engraving.printing import font_notice, to_pdf, to_png

__all__ = ["engrave", "font_notice", "to_pdf", "to_png"]
