"""Loading the trained networks that ship inside the packages."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

# ONNX Runtime reads this once, on import. Without it, it keeps a device id and reports its use.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class Network:
    """An ONNX file, called with named arrays and answering with named arrays."""

    def __init__(self, path: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)  # 0: all cores
        # Spinning threads would take the second core from the Python between two calls.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._outputs = [output.name for output in self._session.get_outputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, **inputs: Array) -> dict[str, Array]:
        return dict(zip(self._outputs, self._session.run(None, inputs), strict=True))


@cache
def load_network(path: Path) -> Network:
    return Network(path)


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
