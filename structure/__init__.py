"""Phrases, cadences, harmony and form."""

from structure.analyze import analyze
from structure.phrases.boundaries import last_boundary

__all__ = ["analyze", "last_boundary"]
