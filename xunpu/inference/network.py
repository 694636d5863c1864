"""Loading the trained networks that ship inside the packages."""

import os
from functools import cache
from pathlib import Path

from xunpu.inference.arrays import Array

# ONNX Runtime reads this once, on import. Without it, it keeps a device id and reports its use.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class Network:
    """An ONNX file, called with named arrays and answering with named arrays."""

    def __init__(self, path: Path) -> None:
        import onnxruntime

        # For a program that imported it first, and for Windows builds that ignore the variable.
        onnxruntime.disable_telemetry_events()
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
