import json
import shutil

import numpy as np
import pytest
import torch

import xunpu
from continuation.encoding import plan_rows
from continuation.encoding.cursor import Cursor
from continuation.encoding.note_rows import SHOWN, hints_for
from continuation.encoding.plan import FIELD_SIZES, FIELDS
from continuation.encoding.style import Style
from continuation.evaluation.likelihood import surprise_at
from continuation.models import WEIGHTS, Memory, ShippedModel, note_model, planner
from continuation.training import train
from continuation.writing.reading import read_passage
from xunpu.training.loop import Run
from xunpu.training.onnx_file import load_parameters
from xunpu.training.transformer import Size

TINY = {
    "width": 16,
    "layers": 1,
    "heads": 2,
    "context": 24,
    "batch": 2,
    "validation": 2,
    "steps": 60,
}


@pytest.fixture(scope="module")
def steps(minuet):
    bars = read_passage(minuet, range(len(minuet.measures))).bars
    rows, chosen, _ = zip(*Cursor(bars, Style(), 0).read(len(bars)), strict=True)
    return np.array(rows), np.array(chosen)


def test_decoding_step_by_step_agrees_with_the_whole_pass_of_training(steps):
    rows, chosen = (array[:90] for array in steps)
    model = note_model()
    trained = train.untrained("notes", Size(*model.size))
    load_parameters(trained, WEIGHTS / "notes")
    shown, hints = rows[:, : len(SHOWN)], hints_for("pitch", rows[30:], chosen[30:])
    with torch.no_grad():
        whole = trained.eval().states(torch.tensor(shown[None]))[0, 30:]
        logits = trained.pitch(whole, *map(torch.tensor, hints.inputs().values()))

    memory = Memory(model, shown[:30], 2)
    states = []
    for row in shown[30:]:
        states.append(memory.advance(np.stack([shown[0], row])[:, None])[1, 0])
        memory.keep(np.array([1, 1]))
    chances = model.log_chances("pitch", np.array(states), hints)
    assert np.exp(chances) == pytest.approx(logits.softmax(1).numpy(), abs=0.04)  # in 8 bits


def test_a_long_passage_forgets_no_more_than_lies_beyond_the_context():
    model, random = planner(), np.random.default_rng(0)
    rows = random.integers(plan_rows.SHOWN, size=(1, 3 * model.size.context, len(plan_rows.SHOWN)))
    whole = Memory(model, rows[0, :0], 1).advance(rows)
    memory = Memory(model, rows[0, :0], 1)
    parts = [memory.advance(part) for part in np.array_split(rows, 40, axis=1)]
    assert np.concatenate(parts, 1) == pytest.approx(whole, abs=0.01)


@pytest.mark.parametrize("field", range(len(FIELDS)))
def test_a_fields_hints_give_away_neither_it_nor_what_is_chosen_later(field):
    random, sizes = np.random.default_rng(field), [FIELD_SIZES[kind] for kind in FIELDS]
    codes, index = random.integers(sizes, size=(3000, len(FIELDS))), np.arange(100, 3000, 100)
    settings = np.zeros((len(index), len(plan_rows.SETTING) + len(plan_rows.LAGS)), int)
    hidden = codes.copy()
    hidden[index, field:] = 0
    first, second = (
        plan_rows.PlanRows(c, index, settings).hints(field).inputs() for c in (codes, hidden)
    )
    assert all((first[name] == second[name]).all() for name in first)


def test_the_shipped_weights_expect_a_minuet_more_than_its_notes_in_another_order(minuet):
    shuffled = [minuet.measures[index] for index in (*range(9), 15, 11, 18, 10, 13, 17, 12, 16)]
    true = surprise_at(minuet.until(18), 9)
    assert true.a_note < 4.5  # an untrained pair spends over 15
    assert true.notes < 2 * true.struck
    assert true.a_note < surprise_at(xunpu.Score(minuet.parts, tuple(shuffled)), 9).a_note


def test_a_tiny_run_learns_resumes_and_exports(minuet, typed, tmp_path):
    data, folder, said = tmp_path / "data", tmp_path / "runs/continuation", []
    for table in "piano/index.tsv", "structure/pieces.tsv", "leadsheets/train/notes.txt":
        (data / table).parent.mkdir(parents=True)
        (data / table).write_text("split\n")
    scores = {"tune0": minuet, "tune1": typed("pop"), "tune9": minuet}
    scores |= {"tune2": typed("lead"), "tune21": typed("lead")}  # 9 and 21 are held out
    for name, score in scores.items():
        xunpu.write(score, data / f"leadsheets/train/{name}.mxl")
    train.prepare(data, folder, said.append)
    settings = {f"{name}.{key}": n for name in ("planner", "notes") for key, n in TINY.items()}
    settings |= {"harmoniser.width": 16, "harmoniser.batch": 2, "harmoniser.steps": 60}

    def curve(name, minutes, **options):
        train.train(Run(folder, minutes, said.append, settings=settings, **options))
        return json.loads((folder / f"weights/{name}/training.json").read_text())["curve"]

    (opening,) = curve("notes", 1e-9)
    *_, closing = curve("notes", 10)
    (_, guessed), *_, (_, learned) = curve("harmoniser", 0)
    assert learned < 0.8 * guessed
    assert "resuming at step 1" in said
    assert (opening[0], closing[0]) == (1, 60)
    assert closing[1] < 0.8 * opening[1]
    assert ShippedModel(folder / "weights/notes").size.context == 24
    assert (folder / "weights/harmoniser/tune.onnx").exists()

    shutil.move(folder / "weights", tmp_path / "shipped")
    for checkpoint in folder.glob("*.pt"):
        checkpoint.unlink()
    settings["planner.steps"] = settings["notes.steps"] = 70
    assert curve("notes", 10, start_from=tmp_path / "shipped")[-2:][0] == closing
    assert curve("notes", 1e-9, start_from=tmp_path / "shipped", is_fresh=True)[0][0] == 1
