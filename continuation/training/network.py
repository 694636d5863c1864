"""A decoder Transformer that spends one step on a note, and a head that spells the note out."""

from dataclasses import dataclass
from itertools import accumulate

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from continuation.encoding.events import BARLINE, LINES
from continuation.encoding.note_rows import (
    COLUMN,
    ECHO_SIZES,
    ECHOES,
    PITCHES,
    ROW_SIZES,
    STEP_SIZES,
)
from continuation.encoding.plan import CHORDS, STYLE_SIZE

_FURTHEST = 49  # of a step forward in time, beyond which all count alike


@dataclass(frozen=True)
class Size:
    width: int = 192
    layers: int = 4
    heads: int = 4
    context: int = 384  # steps


def rotated(x: Tensor, places: Tensor) -> Tensor:
    """Rotary positions: attention depends on distance alone. `x` is (batch, heads, time, d)."""
    half = int(x.shape[-1]) // 2
    angles = places[:, None] * 2000.0 ** (-torch.arange(half, device=x.device) / half)
    cos, sin, (a, b) = angles.cos().to(x.dtype), angles.sin().to(x.dtype), x.split(half, -1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], -1)


class Layer(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.heads, self.depth, width = size.heads, size.width // size.heads, size.width
        self.norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.project, self.out = nn.Linear(width, 3 * width, False), nn.Linear(width, width, False)
        self.feed, self.feed_out = (
            nn.Linear(width, 4 * width, False),
            nn.Linear(4 * width, width, False),
        )
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.feed_out.weight)

    def queries_keys_values(self, x: Tensor, places: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        projected = self.project(self.norm(x)).reshape(x.shape[0], -1, 3, self.heads, self.depth)
        q, k, v = projected.permute(2, 0, 3, 1, 4)
        return rotated(q, places), rotated(k, places), v

    def forward(self, x: Tensor, attended: Tensor) -> Tensor:
        x = x + self.out(attended.transpose(1, 2).flatten(2))
        hidden = F.relu(self.feed(self.feed_norm(x)))
        return x + self.feed_out(hidden * hidden)


class Trunk(nn.Module):
    """Rows of a `Stream` to one state a step."""

    offsets: Tensor

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.embed = nn.Embedding(sum(ROW_SIZES.values()), size.width)
        nn.init.normal_(self.embed.weight, std=0.05)
        self.style_embed = nn.Linear(STYLE_SIZE, size.width)
        self.layers = nn.ModuleList(Layer(size) for _ in range(size.layers))
        self.norm = nn.LayerNorm(size.width)
        self.register_buffer("offsets", torch.tensor([0, *accumulate(ROW_SIZES.values())][:-1]))

    def whole(self, rows: Tensor, style: Tensor) -> Tensor:
        """(batch, time, columns) to (batch, time, width), for training."""
        summed = F.embedding_bag((rows + self.offsets).flatten(0, 1), self.embed.weight, mode="sum")
        x = self.style_embed(style)[:, None]
        x = x + summed.reshape(*rows.shape[:2], -1).to(x.dtype)  # 16 bits from here, if in use
        places = torch.arange(rows.shape[1], device=rows.device)
        for layer in self.layers:
            assert isinstance(layer, Layer)
            q, k, v = layer.queries_keys_values(x, places)
            x = layer(x, F.scaled_dot_product_attention(q, k, v, is_causal=True))
        return self.norm(x)

    def forward(
        self, rows: Tensor, style: Tensor, places: Tensor, mask: Tensor, *cache: Tensor
    ) -> tuple[Tensor, ...]:
        """New steps after cached ones: the last state, then each layer's new keys and values.

        The cache is only read, never joined to the new steps, which would copy it at every note.
        `mask` is (time, cached + time), and very negative where a step may not look.
        """
        x = self.embed(rows + self.offsets).sum(2) + self.style_embed(style)[:, None]
        fresh = []
        for layer, keys, values in zip(self.layers, cache[::2], cache[1::2], strict=True):
            assert isinstance(layer, Layer)
            q, k, v = layer.queries_keys_values(x, places)
            scores = torch.cat([q @ keys.transpose(2, 3), q @ k.transpose(2, 3)], -1)
            weights, cached = torch.softmax(scores * layer.depth**-0.5 + mask, -1), keys.shape[2]
            x = layer(x, weights[..., :cached] @ values + weights[..., cached:] @ v)
            fresh += [k, v]
        return self.norm(x[:, -1]), *fresh


class Field(nn.Module):
    """One choice: plain logits, plus a learned bonus for each value that something points at."""

    def __init__(self, width: int, values: int, pointers: int = 0, distances: int = 0) -> None:
        super().__init__()
        self.sizes = [values, pointers, distances]
        self.hidden, self.head = nn.Linear(width, width), nn.Linear(width, sum(self.sizes))

    def forward(
        self,
        x: Tensor,
        pointed: Tensor | None = None,
        trust: Tensor | None = None,
        distance: Tensor | None = None,
    ) -> Tensor:
        outputs = self.head(F.relu(self.hidden(x))).float()
        values, pointers, _ = self.sizes
        logits = outputs[:, :values]
        if pointed is not None and trust is not None:
            logits = logits.scatter_add(
                1, pointed, outputs[:, values : values + pointers] * 2 * trust
            )
        if distance is not None:
            logits = logits + outputs[:, values + pointers :].gather(1, distance)
        return logits


class Speller(nn.Module):
    """The logits of each choice, given the state and the choices before it."""

    OUTPUTS = ("chord", "second_chord", *STEP_SIZES)

    def __init__(self, size: Size) -> None:
        super().__init__()
        width, lines = size.width, len(LINES)
        counts = {"chord": CHORDS, "second_chord": CHORDS, "under": CHORDS, "wait": _FURTHEST + 1}
        counts |= {"anchor": PITCHES, "leap": 49, "room": BARLINE + 1} | STEP_SIZES
        del counts["touch"]
        self.embed = nn.ModuleDict({name: nn.Embedding(n, width) for name, n in counts.items()})
        for table in self.embed.parameters():
            nn.init.normal_(table, std=0.3)
        self.timing_embed = nn.Linear(2 * lines + ECHOES, width)
        self.sounding_embed = nn.Linear(12 + 1 + ECHOES, width)
        self.chord, self.second_chord = Field(width, CHORDS), Field(width, CHORDS, 1)
        self.position = Field(width, BARLINE + 1, ECHOES + lines, _FURTHEST + 3)
        self.line = Field(width, lines, ECHOES)
        self.pitch = Field(width, PITCHES, 4 * ECHOES, 49)
        self.duration = Field(width, STEP_SIZES["duration"], ECHOES + 1)
        self.touch = Field(width, STEP_SIZES["touch"], ECHOES + 1)

    def forward(self, state: Tensor, row: Tensor, chosen: Tensor) -> tuple[Tensor, ...]:
        """(n, width), the row that gave it, and (n, CHOICES) with 0 for what is not yet chosen."""
        chord, second_chord, position, line, anchor, sounding, pitch, duration, _ = chosen.T
        embed, own = (
            self.embed,
            {name: row[:, COLUMN[name]] for name in ("beats", "unit", "last", *STEP_SIZES)},
        )
        echoes = row[:, -ECHOES * len(ECHO_SIZES) :].reshape(-1, ECHOES, len(ECHO_SIZES))
        echo = dict(zip(ECHO_SIZES, echoes.permute(2, 0, 1), strict=True))
        trust, certain = (echo["strength"] > 0).float(), torch.ones_like(state[:, :1])
        ends = row[:, COLUMN["end0"] : COLUMN["end0"] + len(LINES)]
        now, last = own["position"] * (own["position"] < BARLINE), 3 * own["last"]

        logits = [self.chord(state)]
        x = state + embed["chord"](chord)
        logits.append(self.second_chord(x, chord[:, None], certain))

        x = x + embed["second_chord"](second_chord)
        free_at = torch.where(ends >= last[:, None], BARLINE, ends)
        places = torch.arange(BARLINE + 1, device=row.device)
        waits = (places - now[:, None]).clamp(-1, _FURTHEST) + 1
        waits = torch.where(places == BARLINE, _FURTHEST + 2, waits)
        pointed = torch.cat([echo["position"], free_at], 1)
        logits.append(
            self.position(x, pointed, torch.cat([trust, (ends > now[:, None]).float()], 1), waits)
        )

        trust = trust * (echo["position"] == position[:, None])
        timing = [(ends == position[:, None]).float(), (ends > position[:, None]).float(), trust]
        x = x + embed["position"](position) + self.timing_embed(torch.cat(timing, 1))
        x = x + embed["wait"]((position - now).clamp(0, _FURTHEST))
        logits.append(self.line(x, echo["line"], trust))

        trust = trust * (echo["line"] == line[:, None])
        in_chord = ((own["position"] == position) & (own["line"] == line)).float()[:, None]
        classes = (
            sounding[:, None] // (2 ** torch.arange(12.0, device=row.device)).long() % 2
        ).float()
        length = own["beats"] * 96 / 2.0 ** own["unit"]
        switch = length * torch.where((own["beats"] == 3) | (own["beats"] == 9), 0.666, 0.5)
        x = x + embed["line"](line) + embed["anchor"](anchor)
        x = x + embed["under"](torch.where(position >= switch, second_chord, chord))
        x = x + self.sounding_embed(torch.cat([classes, in_chord, trust], 1))
        leaps = (torch.arange(PITCHES, device=row.device) - anchor[:, None]).clamp(-24, 24) + 24
        pointed = torch.cat(
            [echo["pitch"], *((echo["moved"] + d).clamp(min=0) for d in (-1, 0, 1))], 1
        )
        logits.append(self.pitch(x, pointed, trust.repeat(1, 4), leaps))

        x = x + embed["pitch"](pitch) + embed["leap"]((pitch - anchor).clamp(-24, 24) + 24)
        x = x + embed["room"]((last - position).clamp(0, BARLINE))
        trust = torch.cat([trust, in_chord], 1)
        logits.append(
            self.duration(x, torch.cat([echo["duration"], own["duration"][:, None]], 1), trust)
        )
        x = x + embed["duration"](duration)
        logits.append(self.touch(x, torch.cat([echo["touch"], own["touch"][:, None]], 1), trust))
        return tuple(logits)


class ContinuationNetwork(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.trunk, self.speller = Trunk(size), Speller(size)
