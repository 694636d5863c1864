"""Learn singing and the starts of lines from songs with timed syllables."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from structure.audio.features import FRAMES_A_SECOND, read_features
from structure.audio.singing import INPUTS, voice_inputs
from xunpu.files import read_table
from xunpu.training.convolutions import DilatedStack
from xunpu.training.corpus import Arrays, Report, load_prepared, prepare_each
from xunpu.training.loop import DEVICE, Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export

_CROP, _CROPS = 200, 10
_LABELS_LEAD = 0.08  # seconds, in karaoke files
_SUNG_TAIL = 0.15  # seconds after a note that still count as sung
_LINE_START_WIDTH = 0.12  # seconds


def prepare(data: Path, folder: Path, report: Report) -> None:
    songs = sorted(data.glob("audio/karaoke/*/mix.ogg"))
    prepare_each([(song.parent.name, song) for song in songs], _labelled, folder / "songs", report)


def _labelled(song: Path) -> Arrays:
    frames = voice_inputs(read_features(song))
    times = (np.arange(len(frames)) + 0.5) / FRAMES_A_SECOND - _LABELS_LEAD
    notes, lines = (
        np.array(
            [(float(row["start"]), float(row["end"])) for row in read_table(song.with_name(name))]
        )
        for name in ("notes.tsv", "lines.tsv")
    )
    is_sung = ((times[:, None] >= notes[:, 0]) & (times[:, None] < notes[:, 1] + _SUNG_TAIL)).any(1)
    opens = np.exp(-0.5 * (np.abs(times[:, None] - lines[:, 0]).min(1) / _LINE_START_WIDTH) ** 2)
    return {"frames": frames, "labels": np.stack([is_sung, opens], 1).astype("f")}


def train(run: Run) -> None:
    model = DilatedStack(INPUTS, 24, (1, 2, 4, 1), 2)
    songs = list(load_prepared(run.folder / "songs"))
    frames, labels = (np.vstack([song[name] for song in songs]) for name in ("frames", "labels"))

    def batch_losses(random: np.random.Generator) -> Losses:
        firsts = random.integers(len(frames) - 2 * _CROP, size=(_CROPS, 1))
        rows = (firsts + np.arange(_CROP) * random.uniform(0.75, 1.3, (_CROPS, 1))).astype(int)
        # Another voice lies in other bands, and another band has another balance.
        moved = (np.arange(10) + random.integers(-1, 2)).clip(0, 9) + 10 * np.arange(4)[:, None]
        heard = frames[rows][..., moved.ravel()] * random.uniform(0.4, 1.4, (_CROPS, 1, INPUTS))
        heard += random.normal(0, 0.3, (_CROPS, 1, INPUTS)) + random.normal(0, 0.3, heard.shape)
        logits = model(torch.tensor(heard.reshape(-1, INPUTS), dtype=torch.float32, device=DEVICE))
        wanted = torch.tensor(labels[rows.ravel()], device=DEVICE)
        return {"singing": F.binary_cross_entropy_with_logits(logits, wanted)}

    fit(model, batch_losses, run, Recipe(5e-3, weight_decay=0.2))
    example = {"frames": torch.zeros(50, INPUTS)}
    export(model, example, {"frames": [0]}, ["logits"], run.result / "singing.onnx", {})
