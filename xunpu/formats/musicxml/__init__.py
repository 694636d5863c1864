"""MusicXML and its compressed form, MXL."""

from xunpu.formats.musicxml.archive import pack, unpack
from xunpu.formats.musicxml.reader import read_musicxml
from xunpu.formats.musicxml.writer import write_musicxml

__all__ = ["pack", "read_musicxml", "unpack", "write_musicxml"]
