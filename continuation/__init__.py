"""Continuing a piece with a Transformer."""

from continuation.controls import Controls
from continuation.generate import generate_composition

__all__ = ["Controls", "generate_composition"]
