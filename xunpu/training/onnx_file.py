"""The shipped form of a model: ONNX with named 16-bit parameters, from which training resumes."""

import io
import json
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from xunpu.errors import InputError
from xunpu.files import write_outputs
from xunpu.inference.network import runtime

if TYPE_CHECKING:
    import onnx

HALF = "/half"


def export(
    model: nn.Module,
    example: Mapping[str, Tensor],
    free_axes: Mapping[str, Sequence[int]],
    outputs: Sequence[str],
    path: Path,
    metadata: Mapping[str, Any],
    in_8_bits: bool = False,
) -> None:
    """Trace `model(*example.values())`; `free_axes` lists the axes of each input that may vary.

    `in_8_bits` is how its linear layers are then to run.
    """
    import onnx

    from xunpu.training.rounding import multiply_in_8_bits

    traced = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.eval(),
            tuple(example.values()),
            traced,  # type: ignore[arg-type]
            dynamo=False,
            do_constant_folding=False,  # folding would merge parameters and lose their names
            opset_version=18,
            input_names=list(example),
            output_names=list(outputs),
            dynamic_axes={name: list(axes) for name, axes in free_axes.items()},
        )
    proto = _simplified(onnx.load_from_string(traced.getvalue()))
    if in_8_bits:
        multiply_in_8_bits(proto)
    for tensor in proto.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and tensor.name in model.state_dict():
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), name + HALF))
            cast = onnx.helper.make_node("Cast", [name + HALF], [name], to=onnx.TensorProto.FLOAT)
            proto.graph.node.insert(0, cast)
    onnx.helper.set_model_props(proto, {key: json.dumps(value) for key, value in metadata.items()})
    write_outputs({path: proto.SerializeToString()})


def _simplified(proto: "onnx.ModelProto") -> "onnx.ModelProto":
    """A trace is mostly arithmetic on constants, which would be worked out at every loading.

    The parameters pass for inputs meanwhile, so that they stay as they are.
    """
    import onnx

    onnxruntime = runtime()
    inputs, options = len(proto.graph.input), onnxruntime.SessionOptions()
    proto.graph.input.extend(
        onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        for tensor in proto.graph.initializer
    )
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level = 3
    with TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, "simplified.onnx"))
        onnxruntime.InferenceSession(proto.SerializeToString(), options, ["CPUExecutionProvider"])
        simplified = onnx.load(options.optimized_model_filepath)
    del simplified.graph.input[inputs:], simplified.graph.value_info[:], simplified.opset_import[:]
    simplified.opset_import.extend(proto.opset_import)
    return simplified


def load_parameters(model: nn.Module, folder: Path) -> None:
    """Fill `model` from a folder of exported files: one for all of it, or one for each child."""
    import onnx

    children = dict(model.named_children())
    stored = {}
    for path in folder.glob("*.onnx"):
        prefix = f"{path.stem}." if path.stem in children else ""
        for tensor in onnx.load(path).graph.initializer:
            values = torch.tensor(onnx.numpy_helper.to_array(tensor))
            stored[prefix + tensor.name.removesuffix(HALF)] = values
    for name, parameter in model.named_parameters():
        if name not in stored or stored[name].shape != parameter.shape:
            raise InputError(f"{folder} holds no weights that fit this network's {name}")
    model.load_state_dict(stored, strict=False)
