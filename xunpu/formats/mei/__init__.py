"""MEI in common notation, of any version from 2013 on, to `Score`."""

from xunpu.formats.mei.reader import read_mei

__all__ = ["read_mei"]
