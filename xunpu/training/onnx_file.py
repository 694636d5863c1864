"""The shipped form of a model: ONNX with named 16-bit parameters, from which training resumes."""

import io
import json
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from xunpu.errors import InputError
from xunpu.files import write_outputs

HALF = "/half"


def export(
    model: nn.Module,
    example: Mapping[str, Tensor],
    free_axes: Mapping[str, Sequence[int]],
    outputs: Sequence[str],
    path: Path,
    metadata: Mapping[str, Any],
) -> None:
    """Trace `model(*example.values())`; `free_axes` lists the axes of each input that may vary."""
    import onnx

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
    proto = onnx.load_from_string(traced.getvalue())
    for tensor in proto.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), name + HALF))
            cast = onnx.helper.make_node("Cast", [name + HALF], [name], to=onnx.TensorProto.FLOAT)
            proto.graph.node.insert(0, cast)
    onnx.helper.set_model_props(proto, {key: json.dumps(value) for key, value in metadata.items()})
    write_outputs({path: proto.SerializeToString()})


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
