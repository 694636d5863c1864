"""Humdrum kern to `Score`. Verovio reads it too, but needs a millisecond a note."""

from xunpu.formats.kern.reader import read_kern

__all__ = ["read_kern"]
