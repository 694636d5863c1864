import json

import pytest

from structure.model.notes import notes_of

torch = pytest.importorskip("torch")

from structure.model.evidence import WEIGHTS  # noqa: E402
from structure.training import train  # noqa: E402
from structure.training.losses import answers  # noqa: E402
from structure.training.network import Size, StructureNetwork  # noqa: E402
from structure.training.passages import Passage, batch_of  # noqa: E402
from structure.training.pieces import LabelledPiece  # noqa: E402
from tests import corpora  # noqa: E402
from xunpu.training.loop import Run  # noqa: E402


def test_a_passage_gets_the_same_answers_in_a_batch_as_alone(minuet, song):
    model = StructureNetwork(Size(8, 2, 16, 16)).eval()
    torch.manual_seed(0)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    pieces = (LabelledPiece(notes_of(score), {}, *[""] * 5) for score in (song("hymn"), minuet))
    inputs = [Passage.whole(piece).inputs() for piece in pieces]
    together = answers(model, {name: x.cpu() for name, x in batch_of(inputs).items()})
    alone = answers(model, {name: torch.tensor(x)[None] for name, x in inputs[0].items()})
    for name in "chord", "arrival", "boundary":
        length = alone[name].shape[1]
        assert torch.allclose(together[name][0, :length], alone[name][0], atol=1e-4)


def test_training_goes_on_from_the_shipped_weights(minuet, tmp_path):
    data, folder, said = tmp_path / "data", tmp_path / "runs/structure", []
    splits = {"corelli": "train", "mozart": "val", "tchaikovsky_seasons": "train"}
    pieces = [(corpus, "a", split) for corpus, split in splits.items()]
    corpora.write_analysed_corpus(data, minuet, pieces, [corpora.cadence_label(9, "HC")])
    train.prepare(data, folder, said.append)
    train.train(Run(folder, 1e-9, said.append, start_from=WEIGHTS.parent))
    step = json.loads((WEIGHTS.parent / "training.json").read_text())["step"]
    assert said[-1].startswith(f"step {step + 1},")
    assert "unseen_boundary" in said[-1]
    assert (folder / "weights/structure.onnx").exists()
