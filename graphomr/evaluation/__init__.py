"""How well pages are read."""

from graphomr.evaluation.accuracy import evaluate

__all__ = ["evaluate"]
