"""Loading the trained networks that ship inside the packages."""

import os
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from xunpu.inference.arrays import Array
from xunpu.parallel import cores

# ONNX Runtime reads this once, on import. Without it, it keeps a device id and reports its use.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class Threads(Enum):
    ONE = auto()  # for calls so short that waking a thread would cost more
    ALL = auto()


class Network:
    """An ONNX file, called with named arrays and answering with named arrays.

    It loads in the background, so one that is asked for early is ready when it is first called.
    """

    def __init__(self, path: Path, threads: Threads = Threads.ONE) -> None:
        self._session = _loader(os.getpid()).submit(_session_for, path, threads)

    @cached_property
    def metadata(self) -> dict[str, str]:
        return self._session.result().get_modelmeta().custom_metadata_map

    @cached_property
    def _outputs(self) -> list[str]:
        return [output.name for output in self._session.result().get_outputs()]

    def __call__(self, **inputs: Array) -> dict[str, Array]:
        answers = self._session.result().run(self._outputs, inputs)
        return dict(zip(self._outputs, answers, strict=True))


@cache
def _loader(process: int) -> ThreadPoolExecutor:
    """One thread, which leaves the other cores to the caller. A forked process needs its own."""
    return ThreadPoolExecutor(1)


def runtime() -> Any:
    """The `onnxruntime` module, with its telemetry off."""
    import onnxruntime

    # For a program that imported it first, and for Windows builds that ignore the variable.
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _session_for(path: Path, threads: Threads) -> Any:
    onnxruntime = runtime()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = cores() if threads is Threads.ALL else 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


load_network = cache(Network)
