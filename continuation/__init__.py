"""New music that goes on from a score, or starts from nothing."""

from continuation.controls import Controls
from continuation.prompt import parse_prompt
from continuation.writing.generate import (
    Take,
    compose,
    generate_composition,
    generate_takes,
    regenerate,
)

__all__ = [
    "Controls",
    "Take",
    "compose",
    "generate_composition",
    "generate_takes",
    "parse_prompt",
    "regenerate",
]
