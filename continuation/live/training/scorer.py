"""Training the scorer on where real stems strike, given what the rest of the band played before."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor, nn

from continuation.live.corpus.songs import KEY, START, Song
from continuation.live.listening import features
from continuation.live.playing.steps import (
    REGISTERS,
    SCORER_INPUTS,
    STEPS,
    accents_on_steps,
    nearest_steps,
    register_of,
    scorer_inputs,
)
from continuation.live.sounds import PROGRAMS
from continuation.live.training.excerpts import Library
from continuation.live.training.rooms import performed, recorded
from continuation.live.training.sampler import SampleBank
from xunpu.audio.recording import RATE
from xunpu.inference import Array
from xunpu.training.loop import DEVICE, Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export

TRAINING_STEPS = 3000
_BATCH, _WIDTH = 256, 64
_EXCERPTS, _HELD_OUT_EXCERPTS, _SECONDS = 600, 100, 30
_FEWEST_NOTES = 20
_KNOWS_ITS_LAST_BAR = 0.6  # the share of examples; a player who chooses a new groove doesn't


def _beats(
    song: Song, part: str, samplers: Sequence[SampleBank], random: Generator
) -> Iterator[tuple[Array, Array]]:
    """For each beat's steps, what the scorer would know, and the registers that the stem struck."""
    stem, band = song.stem(part), song.notes[~song.is_played_by(part)]
    if min(len(stem), len(band)) < _FEWEST_NOTES:
        return
    samples = recorded(performed(band, samplers, _SECONDS * RATE, random), random)
    bands, _ = features.Spectrograms()(samples)
    heard = features.accents(features.growth(bands))
    struck = np.zeros((len(song.beats), len(STEPS), REGISTERS), np.float32)
    registers = [register_of(part, int(key)) for key in stem[:, KEY]]
    struck.reshape(-1, REGISTERS)[nearest_steps(song.beats_at(stem[:, START])), registers] = 1
    periods, bar = np.gradient(song.beats), song.usual_bar_length
    for index in np.flatnonzero((song.beats > 0) & (song.beats < _SECONDS - 1))[2 * bar :]:
        earlier = (index - bar, index - 2 * bar)
        accents = np.mean([accents_on_steps(heard, song.beats[i], periods[i]) for i in earlier], 0)
        own = struck[index - bar] if random.random() < _KNOWS_ITS_LAST_BAR else None
        inputs = scorer_inputs(part, song.places[index], bar, periods[index], accents, own)
        yield inputs, struck[index]


def _examples(
    library: Library, samplers: Sequence[SampleBank], excerpts: int, random: Generator
) -> list[Tensor]:
    rows: list[tuple[Array, Array]] = []
    for index in random.integers(len(library["band"]), size=excerpts):
        song = library["band"][index]
        song = song.excerpt(random.uniform(0, max(song.beats[-1] - _SECONDS, 1)), _SECONDS)
        rows += _beats(song, str(random.choice(list(PROGRAMS))), samplers, random)
    return [torch.from_numpy(np.vstack(column)).to(DEVICE) for column in zip(*rows, strict=True)]


def train_scorer(
    run: Run, training: Library, held_out: Library, samplers: Sequence[SampleBank]
) -> None:
    model = nn.Sequential(
        *(nn.Linear(SCORER_INPUTS, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()),
        nn.Linear(_WIDTH, REGISTERS),
    )
    random = np.random.default_rng(run.seed)
    checks, wanted = _examples(held_out, samplers, _HELD_OUT_EXCERPTS, random)
    known, struck = _examples(training, samplers, _EXCERPTS, random)

    def batch_losses(random: Generator) -> Losses:
        rows = random.integers(len(known), size=_BATCH)
        return {"struck": F.binary_cross_entropy_with_logits(model(known[rows]), struck[rows])}

    def validate() -> dict[str, float]:
        return {"val": F.binary_cross_entropy_with_logits(model(checks), wanted).item()}

    fit(model, batch_losses, run, Recipe(4e-3, weight_decay=0.05), validate)
    example = {"frames": torch.zeros(1, len(STEPS), SCORER_INPUTS)}
    export(model, example, {}, ["logits"], run.result / "network.onnx", {})
