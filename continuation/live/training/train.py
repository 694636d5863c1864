"""Render the multitracks, train the listeners and the scorer together, and export them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from continuation.live.chords import NO_CHORD
from continuation.live.listening import features
from continuation.live.playing.steps import SCORER_INPUTS
from continuation.live.songs import song_files
from continuation.live.training.examples import make_example
from continuation.live.training.network import LiveNetworks
from xunpu.audio.recording import RATE, SEMITONES
from xunpu.audio.synthesis import default_soundfont
from xunpu.inference import Array
from xunpu.training.corpus import Arrays, Report, load_prepared, prepare_each
from xunpu.training.loop import DEVICE, Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export

BATCH = 8
_EXCERPTS_A_SONG = 3


def prepare(data: Path, folder: Path, report: Report, fonts: Sequence[Path] = ()) -> None:
    songs, soundfonts = song_files(data, held_out=False), [default_soundfont(), *fonts]
    jobs = [
        (f"{path.parent.name}/{path.name} {seed}", (path, soundfonts, seed))
        for seed, path in enumerate(songs * _EXCERPTS_A_SONG)
    ]
    prepare_each(jobs, make_example, folder / "excerpts", report)


def _coloured(logs: Array, random: np.random.Generator) -> Array:
    """Magnitudes through a random equaliser."""
    knots = random.normal(0, 0.7, 7)
    return np.exp(logs + np.interp(np.linspace(0, 6, logs.shape[1]), range(7), knots).astype("f"))


def _beat_crop(example: Arrays, random: np.random.Generator) -> tuple[Array, ...]:
    pace = np.exp(random.uniform(-0.12, 0.12))
    first = random.uniform(0, len(example["bands"]) - pace * features.BEAT_CONTEXT - 1)
    source = first + pace * np.arange(features.BEAT_CONTEXT)
    low, share = source.astype(int), (source % 1).astype("f")[:, None]
    logs = example["bands"][low] * (1 - share) + example["bands"][low + 1] * share
    bands = _coloured(logs, random)
    # A held, noisy wash, as of distorted guitars and cymbals, which soundfonts make too little of.
    wash = bands.mean(0) * np.exp(random.normal(0, 0.3, bands.shape)).astype("f")
    bands = np.hypot(bands, wash * random.choice([0, 0.4, 1.0]).astype("f"))
    places = (example["beats"] * features.FRAMES_A_SECOND - first) / pace + features.BEAT_DELAY
    apart = np.arange(features.BEAT_CONTEXT)[:, None] - places
    nearest = np.abs(apart).argmin(1)
    bpm = 60 * features.FRAMES_A_SECOND / np.median(np.diff(places))
    tempo = np.exp(-0.5 * (np.log(features.TEMPOS / bpm) / 0.04) ** 2) + 1e-9
    on_beat = np.clip(1.5 - 0.6 * np.abs(apart).min(1), 0, 1)
    return (
        features.beat_inputs(bands),
        on_beat,
        example["is_downbeat"][nearest],
        tempo / tempo.sum(),
    )


@cache
def _noise() -> Array:
    return features.Ear().hear(np.random.default_rng(0).normal(size=60 * RATE).astype("f"))[0]


def _noise_crop(random: np.random.Generator) -> tuple[Array, ...]:
    """Which has no beat, and every tempo alike."""
    bands = _noise()[random.integers(len(_noise()) - features.BEAT_CONTEXT) :][
        : features.BEAT_CONTEXT
    ]
    nothing, anything = (
        np.zeros(len(bands)),
        np.full(len(features.TEMPOS), 1 / len(features.TEMPOS)),
    )
    return features.beat_inputs(_coloured(np.log(bands + 1e-6), random)), nothing, nothing, anything


def _chord_crop(example: Arrays, random: np.random.Generator) -> tuple[Array, ...]:
    first, shift = (
        random.integers(len(example["chords"]) - features.CHORD_CONTEXT),
        random.integers(-6, 7),
    )
    logs = example["semitones"][first + 1 :][: features.CHORD_CONTEXT]
    logs = logs[:, (np.arange(SEMITONES) - shift).clip(0, SEMITONES - 1)]
    frames = (
        first + 1 + np.arange(len(logs))[:, None] + (-features.CHORD_DELAY, features.CHORD_AHEAD)
    )
    chords = np.append(example["chords"], -1)[frames.clip(0, len(example["chords"]))]
    moved = chords // 12 * 12 + (chords + shift) % 12
    is_chord = (chords >= 0) & (chords < NO_CHORD)
    return features.chord_inputs(_coloured(logs, random)), np.where(is_chord, moved, chords)


def _tensors(rows: Sequence[tuple[Array, ...]]) -> list[Tensor]:
    return [
        torch.tensor(np.stack(column), dtype=torch.float32, device=DEVICE)
        for column in zip(*rows, strict=True)
    ]


def train(run: Run) -> None:
    model, examples = LiveNetworks(), list(load_prepared(run.folder / "excerpts"))
    charted = [example for example in examples if example["chords"].max() >= 0]
    steps, struck = (np.vstack([e[name] for e in examples]) for name in ("steps", "struck"))

    def batch_losses(random: np.random.Generator) -> Losses:
        crops = [
            _beat_crop(examples[i], random) for i in random.integers(len(examples), size=BATCH)
        ]
        frames, on_beat, is_downbeat, tempo = _tensors(
            [*crops, _noise_crop(random)] if random.random() < 0.3 else crops
        )
        semitones, chords = _tensors(
            [_chord_crop(charted[i], random) for i in random.integers(len(charted), size=2 * BATCH)]
        )
        known, played = _tensors(
            [(steps[i], struck[i]) for i in random.integers(len(steps), size=256)]
        )
        heard, binary = model.beats(frames).float(), F.binary_cross_entropy_with_logits
        settled = heard[:, features.FRAMES_A_SECOND * 2 :, 2:]
        return {
            "beat": 4 * binary(heard[..., 0], on_beat),
            "downbeat": 6 * binary(heard[..., 1], is_downbeat, on_beat),
            "tempo": -0.25 * (settled.log_softmax(-1) * tempo[:, None]).sum(-1).mean(),
            "chord": 2
            * F.cross_entropy(
                model.chords(semitones).reshape(-1, NO_CHORD + 1),
                chords.long().flatten(),
                ignore_index=-1,
            ),
            "scorer": binary(model.scorer(known), played),
        }

    fit(model, batch_losses, run, Recipe(4e-3, weight_decay=0.05))
    for name, width in {
        "beats": features.BEAT_INPUTS,
        "chords": SEMITONES,
        "scorer": SCORER_INPUTS,
    }.items():
        example = {"frames": torch.zeros(1, 20, width)}
        export(
            getattr(model, name),
            example,
            {"frames": [1]},
            ["logits"],
            run.result / f"{name}.onnx",
            {},
        )
