import numpy as np
import pytest
import torch

from continuation.training.pieces import prepare_pieces
from xunpu import OptionError
from xunpu.inference import load_network
from xunpu.training.corpus import load_prepared, prepare_each
from xunpu.training.loop import Recipe, Run, fit
from xunpu.training.onnx_file import export, load_parameters


def network():
    return torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.ReLU(), torch.nn.Linear(8, 1))


def test_a_second_sitting_goes_on_from_the_checkpoint(tmp_path):
    first, second, said = network(), network(), []

    def losses(_):
        return {"error": (first(torch.ones(4)) - 1).square().sum()}

    fit(first, losses, Run(tmp_path, 0.001, said.append), Recipe(0.01))
    fit(second, losses, Run(tmp_path, 0, said.append), Recipe(0.01))
    assert said[-1].startswith("resuming at step")
    assert torch.equal(first[0].weight, second[0].weight)


def test_the_best_weights_are_kept_and_a_run_that_only_worsens_stops(tmp_path):
    model, seen, said = network(), [], []

    def validate():
        seen.append(model[2].bias.item())
        return {"val": abs(len(seen) - 3)}

    run = Run(tmp_path, 10, said.append, steps=1000)
    recipe = Recipe(0.01, seconds_between_checkpoints=0)
    fit(model, lambda _: {"rise": model(torch.ones(4)).sum()}, run, recipe, validate)
    assert said[-1] == "validation has stopped improving"
    assert model[2].bias.item() == seen[2] != seen[-1]


def test_data_that_other_code_prepared_is_not_used(tmp_path):
    prepare_each([("none", [])], prepare_pieces, tmp_path, lambda _: None)
    assert list(load_prepared(tmp_path)) == [{}]
    stamp = tmp_path / "made-by.json"
    stamp.write_text(stamp.read_text().replace('"digest": "', '"digest": "0'))
    with pytest.raises(OptionError, match="has changed"):
        list(load_prepared(tmp_path))
    prepare_each([], prepare_pieces, tmp_path, lambda _: None)
    assert not list(load_prepared(tmp_path))


def test_an_exported_network_answers_alike_and_training_can_start_from_it(tmp_path):
    trained, fresh, x = network(), network(), torch.rand(3, 4)
    export(trained, {"x": x}, {"x": [0]}, ["y"], tmp_path / "net.onnx", {})
    load_parameters(fresh, tmp_path)
    expected = pytest.approx(trained(x).detach().numpy(), abs=0.01)
    assert load_network(tmp_path / "net.onnx")(x=np.asarray(x))["y"] == expected
    assert fresh(x).detach().numpy() == expected
