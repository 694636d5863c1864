"""The symbol network in 8 bits, in which a CPU runs it twice as fast."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

from xunpu.files import replacing
from xunpu.inference import Array

# The heads stay in full precision: in 8 bits, neighbouring cells would tie for a peak.
_BODY = ("/fine", "/middle", "/coarse", "/Add", "/Resize")


class _Crops(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, inks: Iterable[Array]) -> None:
        threshold = np.zeros((), np.float32)  # so that even a blank crop has peaks to be read
        self._inputs = ({"ink": ink[None], "threshold": threshold} for ink in inks)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._inputs, None)


def quantise(source: Path, target: Path, inks: Iterable[Array]) -> None:
    """`inks` are crops, each (1, height, width), which show how large each layer's values get."""
    target.parent.mkdir(exist_ok=True)
    with TemporaryDirectory() as folder, replacing(target) as draft:
        plain, result = Path(folder, "plain.onnx"), Path(folder, "result.onnx")
        _fold_constants(source, plain)
        heads = [n.name for n in onnx.load(plain).graph.node if not n.name.startswith(_BODY)]
        quantization.quantize_static(
            plain,
            result,
            _Crops(inks),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_exclude=heads,
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # sums of full 8-bit weights overflow on processors with AVX2 alone
        )
        draft.write_bytes(result.read_bytes())


def _fold_constants(source: Path, target: Path) -> None:
    """Which widens the 16-bit weights, and merges each batch norm into its convolution."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
