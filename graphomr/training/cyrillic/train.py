"""Set lines of type, train a small convolutional reader on them with CTC, and export it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphomr.detect.cyrillic import ALPHABET, HEIGHT
from graphomr.training.network import Residual, convolution
from xunpu.errors import OptionError
from xunpu.inference import Array
from xunpu.training.corpus import Report, load_prepared, prepare_each
from xunpu.training.loop import DEVICE, Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export

STEPS = 8000  # about twenty minutes of one core
_FILES, _LINES_A_FILE, _BATCH = 40, 2000, 32
_RECIPE = Recipe(5e-3, weight_decay=0.05, decay_share=0.6, seconds_between_checkpoints=240)


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.strokes = nn.Sequential(
            convolution(1, 24, 4, 2), convolution(24, 56, 4, 2), Residual(56)
        )
        self.columns = convolution(56 * HEIGHT // 4, 144, 1)
        self.letters = nn.Sequential(*(Residual(144, (1, 5)) for _ in range(3)))
        self.head = nn.Conv2d(144, len(ALPHABET), 1)

    def forward(self, ink: Tensor) -> Tensor:
        """(lines, 1, HEIGHT, width), 1 for black, to (lines, width / 4, letters) as logits."""
        columns = self.columns(self.strokes(ink).flatten(1, 2)[:, :, None])
        return self.head(self.letters(columns))[:, :, 0].transpose(1, 2)


def prepare(data: Path, folder: Path, report: Report, fonts: Sequence[Path] = ()) -> None:
    """It needs nothing of `data`."""
    from graphomr.training.cyrillic.lines import set_lines
    from graphomr.training.synthetic.fonts import Fonts, has_glyphs

    faces = Fonts.among(fonts).text
    if not any(has_glyphs(face, "жЖ") for face in faces):
        raise OptionError("give --fonts a folder with some Cyrillic fonts")
    jobs = [(str(seed), (faces, _LINES_A_FILE, seed)) for seed in range(_FILES)]
    prepare_each(jobs, set_lines, folder / "lines", report)


def train(run: Run) -> None:
    model, (held_out, *others) = Reader(), load_prepared(run.folder / "lines")
    lines = {name: np.concatenate([own[name] for own in others]) for name in held_out}
    run = replace(run, part="cyrillic", steps=run.steps or STEPS)

    def batch_losses(random: np.random.Generator) -> Losses:
        rows = random.integers(len(lines["ink"]), size=_BATCH)
        return {"letters": _loss(model, lines["ink"][rows], lines["letters"][rows])}

    def validate() -> dict[str, float]:
        return {"val": _loss(model, held_out["ink"], held_out["letters"]).item()}

    fit(model, batch_losses, run, _RECIPE, validate)
    example = {"ink": torch.zeros(1, 1, HEIGHT, 64)}
    export(model, example, {"ink": [3]}, ["logits"], run.result / "reader.onnx", {})


def _loss(model: Reader, ink: Array, letters: Array) -> Tensor:
    """In nats a letter."""
    wanted = torch.tensor(letters, dtype=torch.long, device=DEVICE)
    logits = model(torch.tensor(ink, device=DEVICE)[:, None] / 255).float()
    frames, lengths = torch.full((len(ink),), logits.shape[1]), (wanted > 0).sum(1)
    chances = logits.log_softmax(2).transpose(0, 1)
    total = F.ctc_loss(chances, wanted, frames, lengths, reduction="sum", zero_infinity=True)
    return total / lengths.sum()
