"""Printed notation, engraved by Verovio."""

from xunpu.engraving.pages import engrave, to_pdf, to_png

__all__ = ["engrave", "to_pdf", "to_png"]
