"""New music that goes on from a score, is written around what it has, or starts from nothing."""

from continuation.controls import Controls
from continuation.prompt import parse_prompt
from continuation.writing.accompanying import accompany
from continuation.writing.composing import compose, generate_composition, generate_takes
from continuation.writing.rewriting import regenerate, rewrite
from continuation.writing.takes import Take

__all__ = [
    "Controls",
    "Take",
    "accompany",
    "compose",
    "generate_composition",
    "generate_takes",
    "parse_prompt",
    "regenerate",
    "rewrite",
]
