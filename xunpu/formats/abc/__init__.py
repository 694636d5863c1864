"""ABC, as its standard 2.1 describes it, to `Score`."""

from xunpu.formats.abc.reader import read_abc

__all__ = ["read_abc"]
