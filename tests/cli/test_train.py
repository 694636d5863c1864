"""`xunpu train` prepares, takes a few steps and exports. Larger models have tests of their own."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from fixtures import band
from structure.audio.singing import INPUTS
from structure.audio.training import train as singing
from tests import corpora
from xunpu.audio.recording import RATE
from xunpu.inference import Network
from xunpu.performance.beats import tracking
from xunpu.performance.features import FEATURES
from xunpu.performance.training import train as performance
from xunpu.training.loop import Run

DATA = Path("data")


@pytest.fixture
def trained(command):
    def losses(model, *options):
        """The report of each network's one step."""
        status, _, said = command("train", model, "--data", DATA, "--minutes", 1e-9, *options)
        assert status == 0, said
        return [line for line in said.splitlines() if line.startswith("step ")]

    return losses


def after_more_steps(trainer, model):
    said = []
    trainer.train(Run(Path("runs", model), 10, said.append, steps=30))
    return said[-1]


def figure(report, name):
    return float(report.partition(f" {name}=")[2].split()[0])


@pytest.fixture
def pianists(minuet, command):
    played = corpora.match_file(corpora.repeated(minuet, 4))
    files = {("asap", f"{split}.match", split): played for split in ("train", "val")}
    corpora.write_piano_corpus(DATA, files)


def test_performance(pianists, trained):
    (untrained,) = trained("performance", "--fresh")
    later = after_more_steps(performance, "performance")
    assert figure(later, "val") < figure(untrained, "val")
    notes = np.zeros((30, FEATURES), np.float32)
    answer = Network(Path("runs/performance/weights/expression.onnx"))(notes=notes)
    assert answer["expression"].shape == (30, 4)


def test_beats(pianists, trained):
    (untrained,) = trained("beats", "--fresh")
    Path("runs/beats/checkpoint.pt").unlink()
    (shipped,) = trained("beats")
    assert figure(shipped, "beats") < figure(untrained, "beats") / 2
    silence = np.zeros((400, tracking.FEATURES), np.float32)
    assert Network(Path("runs/beats/weights/beats.onnx"))(frames=silence)["odds"].max() < 0


def test_singing(trained):
    (song := DATA / "audio/karaoke/ours").mkdir(parents=True)
    soundfile.write(song / "mix.ogg", band.singer("AABAB"), RATE, format="WAV")
    lines = [{"start": 10 * verse, "end": 10 * verse + 8.8} for verse in range(5)]
    for name in "notes.tsv", "lines.tsv":
        corpora.write_table(song / name, lines)
    (untrained,) = trained("singing", "--fresh")
    later = after_more_steps(singing, "singing")
    assert figure(later, "singing") < figure(untrained, "singing")
    frames = np.zeros((70, INPUTS), np.float32)
    assert Network(Path("runs/singing/weights/singing.onnx"))(frames=frames)["logits"].shape == (
        70,
        2,
    )


def test_playalong(trained, minuet, monkeypatch):
    smaller = {
        "sampler.PROGRAMS": (0, 33), "sampler.KITS": (0,), "rooms.KITS": (0,),
        "listener._POOL": 16, "listener._HELD_OUT": 16,
        "listener.TRAINING_STEPS": 10**6, "changes.TRAINING_STEPS": 10**6,  # so that they go on
        "changes._PASSAGES": 20, "changes._HELD_OUT_PASSAGES": 20,
        "scorer._EXCERPTS": 2, "scorer._HELD_OUT_EXCERPTS": 2,
    }  # fmt: skip
    for name, value in smaller.items():
        monkeypatch.setattr(f"continuation.live.training.{name}", value)
    for name in corpora.HELD_OUT_SONG, corpora.TRAINING_SONG:
        corpora.write_multitrack(DATA, name)
    tune = corpora.tune_with_chord_track()
    (DATA / "audio/openmsx").mkdir()
    (DATA / "audio/openmsx/game.mid").write_bytes(tune)
    files = {}
    for split in "train", "val":
        files |= {(archive, f"{split}.mid", split): tune for archive in ("pop909", "nottingham")}
        played = corpora.match_file(corpora.repeated(minuet, 3))
        files["asap-performances", f"{split}.match", split] = played
    corpora.write_piano_corpus(DATA, files)
    listener, forecaster, scorer = trained("playalong")
    # Each goes on from its shipped weights, and so knows this plain music at once.
    assert figure(listener, "val_chord") < 1 and figure(forecaster, "right") > 0.6
    assert figure(scorer, "val") < 0.4
    assert len(list(Path("runs/playalong/weights").glob("*/network.onnx"))) == 3
