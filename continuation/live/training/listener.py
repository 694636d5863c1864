"""Training the listening network on excerpts that are made as it goes."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from continuation.live.corpus.songs import END, KEY, PROGRAM, START, UNLABELLED, Song
from continuation.live.listening import features, outputs
from continuation.live.listening.features import CONTEXT, FRAMES_A_SECOND, FRAMES_A_STEP
from continuation.live.sounds import DRUMS
from continuation.live.training.excerpts import Library, draw, in_another_key
from continuation.live.training.network import ListeningNetwork
from continuation.live.training.rooms import noise, performed, recorded
from continuation.live.training.sampler import LONGEST, SampleBank
from continuation.live.triads import NO_CHORD, TRIADS
from xunpu.audio.recording import RATE, SEMITONES
from xunpu.inference import Array
from xunpu.training.corpus import Arrays
from xunpu.training.loop import DEVICE, Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export

TRAINING_STEPS = 33_000  # four hours of one core
_BATCH = 16
# Making an excerpt costs more than learning from it, so each waits in a pool to be drawn again.
# One that is drawn eight times is learned by heart.
_NEW_A_BATCH, _POOL, _HELD_OUT = 6, 400, 320
_SECONDS = 14
_MOST_SEMITONES = 2  # by which an excerpt's pitches are moved each time that it is drawn
_NOISE_SHARE = 0.02
_LOSS_WEIGHTS = {
    "beat": 4.0, "phase": 1.0, "tempo": 0.4, "place": 0.7,
    "chord": 0.7, "coming": 0.3, "pitch_classes": 1.0, "music": 0.3,
}  # fmt: skip
_RECIPE = Recipe(3e-3, weight_decay=0.03, averaged_steps=600, seconds_between_checkpoints=420)
_WASH_SHARE = 0.3
_LATE_START_SHARE = 0.6
_EQUALISER_SPREAD = 0.6  # in the log of a band's gain
_DETUNING = 0.12  # semitones
# How wide the targets are: in steps of phase, and in the log of the tempo.
_PHASE_WIDTH = 0.8
_TEMPO_WIDTH = 0.03

Tensors = dict[str, Tensor]


class Excerpt(NamedTuple):
    song: Song | None  # None for noise
    bands: Array
    semitones: Array


def _excerpt(library: Library, samplers: Sequence[SampleBank], random: Generator) -> Excerpt:
    size = _SECONDS * RATE
    if random.random() < _NOISE_SHARE:
        swell = np.interp(np.arange(size), np.linspace(0, size, 9), random.lognormal(0, 0.3, 9))
        song, samples = None, noise(size, random) * swell.astype(np.float32)
    else:
        song = draw(library, _SECONDS, random)
        samples = performed(song.notes, samplers, size, random)
    return Excerpt(song, *features.Spectrograms()(recorded(samples, random)))


def _equalised(magnitudes: Array, random: Generator) -> Array:
    knots = random.normal(0, _EQUALISER_SPREAD, 8)
    gains = np.interp(np.linspace(0, len(knots) - 1, magnitudes.shape[1]), range(len(knots)), knots)
    return magnitudes * np.exp(gains).astype(np.float32)


def _example(excerpt: Excerpt, random: Generator) -> Arrays:
    """A stretch of the excerpt, often from its start, in another key and microphone."""
    later = int(random.integers(len(excerpt.semitones) - CONTEXT))
    first = later if random.random() < _LATE_START_SHARE else 0
    bands = excerpt.bands[first * FRAMES_A_STEP :][: CONTEXT * FRAMES_A_STEP]
    shift = int(random.integers(-_MOST_SEMITONES, _MOST_SEMITONES + 1))
    moved = (np.arange(SEMITONES) - shift).clip(0, SEMITONES - 1)
    semitones = excerpt.semitones[first:][:CONTEXT, moved]
    # A held, noisy wash, as of distorted guitars and cymbals, which SoundFonts make too little of.
    if random.random() < _WASH_SHARE:
        wash = bands.mean(0) * (1 + 0.3 * noise(bands.size, random).reshape(bands.shape))
        bands = np.hypot(bands, wash * random.uniform(0.2, 1))
    detuning = random.normal(0, _DETUNING)
    neighbours = np.roll(semitones, 1 if detuning > 0 else -1, 1)
    semitones = semitones + abs(detuning) * (neighbours - semitones)
    inputs = features.inputs_of(_equalised(bands, random), _equalised(semitones, random))
    frame_ends = (first * FRAMES_A_STEP + 1 + np.arange(len(bands))) / FRAMES_A_SECOND
    return inputs | _targets(excerpt.song and in_another_key(excerpt.song, shift), frame_ends)


def _targets(song: Song | None, frame_ends: Array) -> Arrays:
    """Rows of chances that are all 0, and classes that are `UNLABELLED`, count for nothing."""
    ends = frame_ends[FRAMES_A_STEP - 1 :: FRAMES_A_STEP]
    if song is None:
        unlabelled = np.full(len(ends), UNLABELLED)
        return {
            "beat": np.zeros(len(frame_ends)),
            "phase": np.full((len(ends), outputs.PHASES), 1 / outputs.PHASES),
            "tempo": np.zeros((len(ends), len(outputs.TEMPOS))),
            "place": unlabelled,
            "chord": np.full(len(ends), NO_CHORD),
            "coming": np.tile(unlabelled[:, None], len(outputs.COMING_TIMES)),
            "pitch_classes": np.zeros((len(ends), 12)),
            "music": np.zeros(len(ends)),
        }
    has_begun = ends + outputs.CHORD_TIME > song.notes[:, START].min()
    moments = frame_ends - outputs.BEAT_DELAY / FRAMES_A_SECOND
    distances = np.abs(moments[:, None] - song.beats).min(1) * FRAMES_A_SECOND
    coming = song.chords_at(ends[:, None] + outputs.COMING_TIMES)
    return _counting(song, ends + outputs.PHASE_TIME, has_begun) | {
        "beat": np.clip(1.5 - 0.6 * distances, 0, 1),
        "chord": np.where(has_begun, song.chords_at(ends + outputs.CHORD_TIME), NO_CHORD),
        "coming": np.where(has_begun[:, None], coming, UNLABELLED),
        "pitch_classes": _sounding(song.notes, ends + outputs.CHORD_TIME),
        "music": has_begun,
    }


def _counting(song: Song, times: Array, has_begun: Array) -> Arrays:
    beats = song.beats_at(times)
    is_counted = has_begun & (times > song.beats[0]) & (times < song.beats[-1])
    nearest = np.rint(beats).astype(int)
    periods = np.gradient(song.beats)[nearest, None]
    apart = (beats[:, None] - np.arange(outputs.PHASES) / outputs.PHASES + 0.5) % 1 - 0.5
    phases = np.exp(-0.5 * (apart * outputs.PHASES / _PHASE_WIDTH) ** 2)
    tempos = np.exp(-0.5 * (np.log(outputs.TEMPOS * periods / 60) / _TEMPO_WIDTH) ** 2)
    bars = zip(song.bar_lengths[nearest].tolist(), song.places[nearest].tolist(), strict=True)
    places = [outputs.PLACES.index(bar) if bar in outputs.PLACES else UNLABELLED for bar in bars]
    return {
        "phase": is_counted[:, None] * phases / phases.sum(1, keepdims=True),
        "tempo": is_counted[:, None] * tempos / (tempos.sum(1, keepdims=True) + 1e-3),
        "place": np.where(is_counted, places, UNLABELLED),
    }


def _sounding(notes: Array, times: Array) -> Array:
    notes = notes[notes[:, PROGRAM] != DRUMS]
    ends = np.minimum(notes[:, END], notes[:, START] + LONGEST)
    is_held = (notes[:, START] < times[:, None] + 0.1) & (ends > times[:, None] - 0.1)
    classes = np.eye(12, dtype=np.float32)[notes[:, KEY].astype(int) % 12]
    return np.asarray(is_held.astype(np.float32) @ classes > 0)


def _batch(excerpts: Sequence[Excerpt], random: Generator) -> Tensors:
    examples = [_example(excerpt, random) for excerpt in excerpts]
    return {
        name: torch.from_numpy(np.stack([e[name] for e in examples], dtype=np.float32)).to(DEVICE)
        for name in examples[0]
    }


def _losses(model: ListeningNetwork, batch: Tensors) -> Losses:
    answers = (answer.float() for answer in model(batch["frames"], batch["steps"]))
    logits = dict(zip(("beat", *outputs.STEP_OUTPUTS), answers, strict=True))
    logits["coming"] = logits["coming"].unflatten(-1, (-1, TRIADS))
    logits["music"] = logits["music"][..., 0]
    losses = {}
    for name in ("beat", "pitch_classes", "music"):
        losses[name] = F.binary_cross_entropy_with_logits(logits[name], batch[name])
    for name in ("phase", "tempo"):
        losses[name] = -(logits[name].log_softmax(-1) * batch[name]).sum(-1).mean()
    for name in ("place", "chord", "coming"):
        classes = batch[name].long().flatten()
        each = F.cross_entropy(
            logits[name].flatten(0, -2), classes, ignore_index=UNLABELLED, reduction="none"
        )
        losses[name] = each.mean()
    return {name: _LOSS_WEIGHTS[name] * loss for name, loss in losses.items()}


def train_listener(
    run: Run, training: Library, held_out: Library, samplers: Sequence[SampleBank]
) -> None:
    model, pool = ListeningNetwork(), deque[Excerpt](maxlen=_POOL)
    checks: list[Tensors] = []

    def batch_losses(random: Generator) -> Losses:
        new = _NEW_A_BATCH if pool else _POOL
        pool.extend(_excerpt(training, samplers, random) for _ in range(new))
        chosen = random.choice(len(pool), _BATCH, replace=False)
        return _losses(model, _batch([pool[index] for index in chosen], random))

    def validate() -> dict[str, float]:
        random = np.random.default_rng(0)
        while len(checks) < _HELD_OUT // _BATCH:
            excerpts = [_excerpt(held_out, samplers, random) for _ in range(_BATCH)]
            checks.append(_batch(excerpts, random))
        losses = [_losses(model, batch) for batch in checks]
        means = {name: float(np.mean([each[name].item() for each in losses])) for name in losses[0]}
        return {"val": sum(means.values())} | {f"val_{name}": mean for name, mean in means.items()}

    def save() -> None:
        example = {
            "frames": torch.zeros(1, 20 * FRAMES_A_STEP, features.FRAME_INPUTS),
            "steps": torch.zeros(1, 20, features.STEP_INPUTS),
        }
        names, free = ["beat", *outputs.STEP_OUTPUTS], {"frames": [1], "steps": [1]}
        export(model.cpu(), example, free, names, run.result / "network.onnx", {})

    fit(model, batch_losses, run, _RECIPE, validate, save)
    save()
