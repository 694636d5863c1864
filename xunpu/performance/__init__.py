"""A score as a pianist might play it."""

from xunpu.performance.perform import Performance, perform

__all__ = ["Performance", "perform"]
