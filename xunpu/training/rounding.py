"""Linear layers that run in 8 bits, so that a model's weights stay in the processor's cache."""

import numpy as np
import onnx
from onnx.helper import make_node, make_opsetid
from onnx.numpy_helper import from_array, to_array

_LARGEST = 63  # sums of full 8-bit weights overflow on processors with AVX2 alone
_RUNTIME_OPERATORS = "com.microsoft"


def multiply_in_8_bits(model: onnx.ModelProto) -> None:
    """The weights are rounded as the model loads, so the file keeps them whole for training."""
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    turned = {
        node.output[0]: node.input[0]
        for node in graph.node
        if node.op_type == "Transpose" and node.input[0] in stored
    }
    nodes = []
    for node in graph.node:
        if node.op_type == "MatMul" and (name := turned.get(node.input[1])):
            steps = np.abs(to_array(stored[name])).max(1).clip(1e-6) / _LARGEST
            graph.initializer.append(from_array(steps, f"{name}/steps"))
            graph.initializer.append(from_array(1 / steps[:, None], f"{name}/gains"))
            nodes += _rounded_product(node, name)
        elif node.output[0] not in turned:
            nodes.append(node)
    del graph.node[:]
    graph.node.extend(nodes)
    model.opset_import.append(make_opsetid(_RUNTIME_OPERATORS, 1))


def _rounded_product(product: onnx.NodeProto, name: str) -> list[onnx.NodeProto]:
    scaled, rounded, narrow, turned = (
        f"{name}/{stage}" for stage in ("scaled", "rounded", "narrow", "turned")
    )
    inputs = [product.input[0], turned, f"{name}/steps"]
    return [
        make_node("Mul", [name, f"{name}/gains"], [scaled]),
        make_node("Round", [scaled], [rounded]),
        make_node("Cast", [rounded], [narrow], to=onnx.TensorProto.INT8),
        make_node("Transpose", [narrow], [turned]),
        make_node("DynamicQuantizeMatMul", inputs, product.output, domain=_RUNTIME_OPERATORS),
    ]
