"""What is done with a network's inputs and answers."""

from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]


def softmax(logits: Array, axis: int = -1) -> Array:
    return np.exp(log_softmax(logits, axis))


def log_softmax(logits: Array, axis: int = -1) -> Array:
    shifted = logits - logits.max(axis=axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=axis, keepdims=True))


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def standardised(values: Array) -> Array:
    """In deviations from the mean, column by column."""
    return (values - values.mean(0)) / (values.std(0) + 1e-6)
