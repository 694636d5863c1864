import numpy as np
import pytest
import torch

from xunpu.inference import load_network
from xunpu.training.loop import Run, fit
from xunpu.training.onnx_file import export, load_parameters


def network():
    return torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.ReLU(), torch.nn.Linear(8, 1))


def test_a_second_sitting_goes_on_from_the_checkpoint(tmp_path):
    first, second, said = network(), network(), []

    def losses(_):
        return {"error": (first(torch.ones(4)) - 1).square().sum()}

    fit(first, losses, Run(tmp_path, 0.001, said.append), learning_rate=0.01)
    fit(second, losses, Run(tmp_path, 0, said.append), learning_rate=0.01)
    assert said[-1].startswith("resuming at step")
    assert torch.equal(first[0].weight, second[0].weight)


def test_an_exported_network_answers_alike_and_training_can_start_from_it(tmp_path):
    trained, fresh, x = network(), network(), torch.rand(3, 4)
    export(trained, {"x": x}, {"x": [0]}, ["y"], tmp_path / "net.onnx", {})
    load_parameters(fresh, tmp_path)
    expected = pytest.approx(trained(x).detach().numpy(), abs=0.01)
    assert load_network(tmp_path / "net.onnx")(x=np.asarray(x))["y"] == expected
    assert fresh(x).detach().numpy() == expected
