"""The harmoniser: convolutions over a whole tune, which fill in the chords that are hidden."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from continuation.encoding.plan import CHORDS, KEY, SKELETON, SLOTS
from continuation.encoding.style import TEXTURES
from continuation.encoding.tune_rows import (
    HARMONIES,
    KNOWN,
    SHOWN,
    UNKNOWN,
    VIEWS,
    TuneRows,
    harmonies_of,
    known_columns,
    tune_rows,
)
from continuation.training.corpus import EncodedPiece
from continuation.training.network import Columns
from xunpu.errors import InputError
from xunpu.inference import Array
from xunpu.training.loop import DEVICE, Losses, Recipe, Run, fit
from xunpu.training.onnx_file import export
from xunpu.training.transformer import thinned

_MANNER_OF_SOURCE = {"leadsheets": "lead sheet", "nottingham": "folk", "bach-chorales": "chorale"}
_SHARES = {"lead sheet": 0.15, "folk": 0.15, "chorale": 0.08, "art": 0.62}  # of the excerpts
_DILATIONS = (1, 2, 4, 8, 1, 2)  # so that it sees four bars to either side
_EXCERPT = 96  # slots
_NOTHING_KNOWN = 0.5  # of the excerpts
_MODULATED = 0.15  # of them, which are moved a fifth from their signature
_RECIPE = Recipe(
    3e-3, weight_decay=0.3, edge_decay=0.1, decay_share=0.7, seconds_between_checkpoints=60
)


@dataclass(frozen=True)
class HarmoniserSettings:
    width: int = 128
    batch: int = 24
    steps: int = 2500
    dropout: int = 25  # per cent


class Harmoniser(nn.Module):
    parts: Tensor

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.embed = nn.Linear(12 * VIEWS, width)
        self.columns = Columns([*SHOWN.values(), *KNOWN.values()], width, spread=0.05)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(len(_DILATIONS) + 1))
        self.feeds = nn.ModuleList(nn.Linear(3 * width, width) for _ in _DILATIONS)
        self.outs = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in _DILATIONS)
        # A harmony's logit is the sum of one for its root, its chord, its bass, and root with bass.
        every = np.arange(HARMONIES)
        chords, basses = known_columns(every).T
        parts = [every % 12, chords, basses, 12 * (basses - 1) + every % 12]
        edges = np.cumsum([0, *(part.max() + 1 for part in parts)])
        self.register_buffer("parts", torch.from_numpy(np.stack(parts) + edges[:-1, None]), False)
        self.head = nn.Linear(width, int(edges[-1]))

    def forward(self, classes: Tensor, columns: Tensor) -> Tensor:
        """(batch, slots, VIEWS, 12) and (batch, slots, columns) to (batch, slots, HARMONIES)."""
        x = self.embed(classes.flatten(2))
        x = x + self.columns(columns.flatten(0, 1)).reshape(x.shape)
        for norm, feed, out, far in zip(
            self.norms, self.feeds, self.outs, _DILATIONS, strict=False
        ):
            padded = F.pad(norm(x), (0, 0, far, far))
            around = [padded[:, : -2 * far], padded[:, far:-far], padded[:, 2 * far :]]
            hidden = F.gelu(feed(torch.cat(around, -1)))
            x = x + out(thinned(hidden, self.dropout * self.training))
        weight, bias = (terms[self.parts].sum(0) for terms in (self.head.weight, self.head.bias))
        return F.linear(self.norms[-1](x), weight, bias).float()


LabelledTune = tuple[TuneRows, Array]  # with each slot's harmony


def _tune(piece: EncodedPiece, manner: str) -> LabelledTune:
    home, codes = piece.key, piece.codes.astype(int)
    bars = np.repeat(np.arange(len(codes)), piece.counts)
    notes = np.column_stack([bars, *piece.events[[0, 2, 3, 4]]])[piece.events[2] > 0]
    tonics = np.full(len(codes), 7 * home.signature)
    rows = tune_rows(piece.all_spans(), notes, tonics, manner, home.is_minor)
    chords, basses = (
        codes[:, first:SKELETON:2][rows.bars, rows.slots] for first in (CHORDS, CHORDS + 1)
    )
    keys = codes[rows.bars, KEY] + home.pitch_class - 7 * home.signature
    return rows, _moved(harmonies_of(chords, basses), keys)


def _moved(harmonies: Array, semitones: Array | int) -> Array:
    return np.where(harmonies >= 0, harmonies // 12 * 12 + (harmonies + semitones) % 12, UNKNOWN)


def _tunes_by_manner(pieces: Sequence[EncodedPiece]) -> dict[str, list[LabelledTune]]:
    tunes: dict[str, list[LabelledTune]] = {}
    for piece in pieces:
        if TEXTURES[piece.said_style.texture] == "melody":
            manner = _MANNER_OF_SOURCE.get(str(piece.name).split()[1], "art")
            tunes.setdefault(manner, []).append(_tune(piece, manner))
    return tunes


def _excerpt(tune: LabelledTune, random: np.random.Generator) -> tuple[Array, Array, Array]:
    """The network's two inputs, and the harmonies that are hidden from it."""
    (classes, columns, bars, slots), harmonies = tune
    latest = max(len(bars) - _EXCERPT, 0)
    first = int(np.clip(random.uniform(-_EXCERPT / 2, latest + _EXCERPT / 2), 0, latest))
    own = (first + np.arange(_EXCERPT)) % len(bars)  # a short tune is sung again
    shift = int(random.choice((5, 7))) * (random.random() < _MODULATED)
    harmonies = _moved(harmonies[own], shift)
    # Chords are settled a bar, half a bar or a slot at a time.
    places = SLOTS * bars[own] + slots[own] // random.choice((1, 2, 2, 4))
    _, place = np.unique(places, return_inverse=True)
    share = random.random() * (random.random() > _NOTHING_KNOWN)
    is_known = (random.random(place.max() + 1) < share)[place]
    known = known_columns(np.where(is_known, harmonies, UNKNOWN))
    hidden = np.where(is_known, UNKNOWN, harmonies)
    return np.roll(classes[own], shift, -1), np.column_stack([columns[own], known]), hidden


def _logits(model: Harmoniser, classes: Array, columns: Array) -> Tensor:
    return model(torch.from_numpy(classes).to(DEVICE), torch.from_numpy(columns).to(DEVICE))


def _validate(model: Harmoniser, tunes: dict[str, list[LabelledTune]]) -> dict[str, float]:
    """Of whole tunes with no chord known: nats a slot, and the roots that are right at barlines."""
    figures = {"val": 0.0}
    for manner, own in tunes.items():
        nats, hits = [], []
        for rows, harmonies in own:
            columns = np.column_stack([rows.columns, known_columns(harmonies * 0 + UNKNOWN)])
            chances = _logits(model, rows.classes[None], columns[None])[0].softmax(-1).cpu().numpy()
            at = np.flatnonzero(harmonies >= 0)
            nats += [*-np.log(chances[at, harmonies[at]])]
            roots = chances.reshape(len(chances), -1, 12).sum(1).argmax(1)
            hits += [*(roots == harmonies % 12)[at[rows.slots[at] == 0]]]
        figures["val"] += float(np.mean(nats or [0])) / len(tunes)
        figures[f"roots_{manner.split()[0]}"] = float(np.mean(hits or [0]))
    return figures


def train_harmoniser(
    pieces: Sequence[EncodedPiece], settings: HarmoniserSettings, run: Run
) -> None:
    model = Harmoniser(settings.width, settings.dropout / 100)
    tunes = _tunes_by_manner([piece for piece in pieces if not piece.is_held_out])
    held_out = _tunes_by_manner([piece for piece in pieces if piece.is_held_out])
    if not tunes:
        raise InputError("the corpus has no tunes for the harmoniser to learn from")
    shares = np.array([_SHARES[manner] for manner in tunes])

    def batch_losses(random: np.random.Generator) -> Losses:
        manners = random.choice(list(tunes), settings.batch, p=shares / shares.sum())
        excerpts = [_excerpt(tunes[m][random.integers(len(tunes[m]))], random) for m in manners]
        classes, columns, hidden = map(np.stack, zip(*excerpts, strict=True))
        logits, wanted = _logits(model, classes, columns).flatten(0, 1), torch.from_numpy(hidden)
        loss = F.cross_entropy(logits, wanted.flatten().to(DEVICE), ignore_index=UNKNOWN)
        return {"harmony": loss}

    fit(model, batch_losses, run, _RECIPE, validate=lambda: _validate(model, held_out))
    _export(model, run.result)


def _export(model: Harmoniser, folder: Path) -> None:
    example = {
        "classes": torch.zeros(1, 40, VIEWS, 12),
        "columns": torch.zeros(1, 40, len(SHOWN) + len(KNOWN), dtype=torch.long),
    }
    export(model, example, dict.fromkeys(example, (0, 1)), ["logits"], folder / "tune.onnx", {})
