"""Training the network that foresees chords, on labelled chords blurred as a listener's are."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor, nn

from continuation.live.corpus.arranging import rebarred
from continuation.live.corpus.songs import Song
from continuation.live.listening import changes
from continuation.live.training.excerpts import Library
from continuation.live.triads import NO_CHORD, SHARED_TONES, transposed
from xunpu.inference import Array, softmax
from xunpu.training.loop import DEVICE, Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export

TRAINING_STEPS = 6000
_SHARES = {"band": 0.3, "pop piano": 0.42, "tune": 0.22, "loop": 0.06}
_BATCH, _PASSAGES, _HELD_OUT_PASSAGES, _ASKED_A_PASSAGE = 256, 40_000, 1200, 10
_WIDTH, _ECHO_WIDTH, _POINTERS = 160, 24, 2
_ODDS_BY_SHARED_TONES = (0, 1.2, 3.2, 6)  # of hearing a triad for the true one
_INPUTS = ("context", "echoes", "followed")
_ERROR_A_BEAT = 0.6  # spreads of a listener's errors, in log-odds
_ERROR_A_CHANGE = 0.7
_ERROR_A_TRIAD = 0.5
_DROPOUT = 0.2


class ChangesNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weigh = nn.Sequential(
            nn.Linear(changes.ECHO_INPUTS, _ECHO_WIDTH),
            nn.ReLU(),
            nn.Linear(_ECHO_WIDTH, _POINTERS),
        )
        self.think = nn.Sequential(
            nn.Linear(changes.CONTEXT_INPUTS + _POINTERS * NO_CHORD, _WIDTH),
            nn.ReLU(),
            nn.Dropout(_DROPOUT),
            nn.Linear(_WIDTH, _WIDTH),
            nn.ReLU(),
        )
        self.head = nn.Linear(_WIDTH, NO_CHORD + _POINTERS)

    def forward(self, context: Tensor, echoes: Tensor, followed: Tensor) -> Tensor:
        scores = 3 * self.weigh(echoes) - 30 * (1 - echoes[..., -1:])  # (batch, bars, pointers)
        weights = F.pad(scores, (0, 0, 1, 0)).softmax(1)[:, 1:]  # what is left points at no bar
        votes = weights.transpose(1, 2) @ followed  # (batch, pointers, triads)
        answer = self.head(self.think(torch.cat([context, 2 * votes.flatten(1)], 1)))
        logits, trust = answer.split([NO_CHORD, _POINTERS], 1)
        return logits + ((trust[..., None] + 0.5) * torch.log(votes + 0.02)).sum(1)


def _misheard(triads: Array, random: Generator) -> Array:
    """(beats, triads) of chances. A mistake tends to last as long as its chord, and to recur."""
    blur, runs = random.uniform(0.3, 1.7), np.cumsum(np.diff(triads, prepend=0) != 0)
    errors = _ERROR_A_BEAT * random.normal(size=(len(triads), NO_CHORD))
    errors += _ERROR_A_CHANGE * random.normal(size=(runs[-1] + 1, NO_CHORD))[runs]
    errors += _ERROR_A_TRIAD * random.normal(size=(NO_CHORD + 1, NO_CHORD))[triads]
    fits = np.pad(np.array(_ODDS_BY_SHARED_TONES)[SHARED_TONES], ((0, 1), (0, 0)))[triads]
    return softmax(fits + blur * errors) * (triads != NO_CHORD)[:, None]


def _questions(library: Library, passages: int, random: Generator) -> dict[str, Tensor]:
    charted = {kind: [song for song in songs if song.has_chords] for kind, songs in library.items()}
    asked: list[dict[str, Array]] = []
    for kind in random.choice(list(_SHARES), passages, p=list(_SHARES.values())):
        songs = charted["pop piano" if kind == "loop" else kind]
        song: Song = songs[random.integers(len(songs))]
        song = rebarred(song, random) if kind == "loop" else song
        first = int(random.integers(len(song.beats) - 24)) * (random.random() < 0.8)
        triads = song.beat_chords()[first:][: random.choice([48, 80, 160, changes.MEMORY])]
        heard, period = _misheard(triads, random), 60 / song.tempo * random.lognormal(0, 0.1)
        for last in random.integers(2, len(triads) - changes.MOST_AHEAD, _ASKED_A_PASSAGE):
            ahead = int(np.clip(random.uniform(0.75, 1.25) / period + random.random(), 1, 5))
            if (wanted := triads[last + ahead]) != NO_CHORD:
                bar = song.places[first + last + ahead], song.bar_lengths[first + last + ahead]
                inputs, root = changes.inputs_of(heard[: last + 1], ahead, *bar, period)
                inputs = {name: rows.astype(np.float16) for name, rows in inputs.items()}
                asked.append(inputs | {"wanted": transposed(wanted, -root)})
    return {name: torch.from_numpy(np.stack([each[name] for each in asked])) for name in asked[0]}


def train_changes(run: Run, training: Library, held_out: Library) -> None:
    model, random = ChangesNetwork(), np.random.default_rng(run.seed)
    checks = _questions(held_out, _HELD_OUT_PASSAGES, random)
    questions = _questions(training, _PASSAGES, random)

    def answered(asked: dict[str, Tensor], rows: Array) -> tuple[Tensor, Tensor]:
        logits = model(*(asked[name][rows].to(DEVICE, torch.float32) for name in _INPUTS))
        return logits.float(), asked["wanted"][rows].to(DEVICE)

    def batch_losses(random: Generator) -> Losses:
        rows = random.integers(len(questions["wanted"]), size=_BATCH)
        return {"chord": F.cross_entropy(*answered(questions, rows))}

    def validate() -> dict[str, float]:
        logits, wanted = answered(checks, np.arange(len(checks["wanted"])))
        right = (logits.argmax(1) == wanted).float().mean().item()
        return {"val": F.cross_entropy(logits, wanted).item(), "right": right}

    recipe = Recipe(4e-3, weight_decay=0.15, averaged_steps=200, seconds_between_checkpoints=15)
    fit(model, batch_losses, run, recipe, validate)
    example = {name: checks[name][:1].float() for name in _INPUTS}
    export(model, example, {}, ["logits"], run.result / "network.onnx", {})
