"""Frames are encoded for harmony, pooled into measures, and read by MGSA for phrases.

Each frame has one vector per pitch class, treated alike, and one for the frame as a whole. So
transposing the music rotates the answers and changes nothing else.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from structure.model.features import FRAME_FEATURES, MEASURE_FEATURES, PITCHED_FEATURES
from structure.model.vocabulary import FRAME_OUTPUTS, MEASURE_OUTPUTS, PITCHED_OUTPUTS, PRIORS

_REACH = 17  # measures; further ones share one learned distance


@dataclass(frozen=True)
class Size:
    pitched: int = 40
    plain: int = 96
    measure: int = 96
    heads: int = 4
    attention_layers: int = 2
    dropout: float = 0.15
    priors: tuple[str, ...] = PRIORS
    learns_pooling: bool = True
    # How far each block looks: over frames, over measures (for keys), and over frames again.
    frame_blocks: tuple[tuple[int, ...], ...] = ((1, 2), (1, 2, 4), (1, 3, 1))


def neighbours(x: Tensor, step: int) -> Tensor:
    """Each row of `x` joined with the rows `step` before and after it."""
    padded = F.pad(x, [0, 0] * (x.ndim - 1) + [step, step])
    return torch.cat([padded[: -2 * step], x, padded[2 * step :]], -1)


class Block(nn.Module):
    """Mixes across time, across intervals, and between the two streams."""

    def __init__(self, size: Size, step: int) -> None:
        super().__init__()
        self.step = step
        self.pitched_norm, self.plain_norm = nn.LayerNorm(size.pitched), nn.LayerNorm(size.plain)
        self.in_time = nn.Linear(3 * size.pitched, size.pitched)
        self.narrow = nn.Linear(size.pitched, 10)
        self.by_interval = nn.Linear(12 * 10, size.pitched, bias=False)
        self.from_plain = nn.Linear(size.plain, size.pitched, bias=False)
        self.pitched_out = nn.Linear(size.pitched, size.pitched)
        self.plain_in = nn.Linear(3 * size.plain + size.pitched, size.plain)
        self.plain_out = nn.Linear(size.plain, size.plain)
        self.drop = nn.Dropout(size.dropout)

    def forward(self, pitched: Tensor, plain: Tensor) -> tuple[Tensor, Tensor]:
        """(time, 12, pitched) and (time, plain)."""
        p, f = self.pitched_norm(pitched), self.plain_norm(plain)
        # One matrix for all twelve classes: the interval weights, rotated for each.
        weight = self.by_interval.weight.reshape(-1, 12, 10)
        circulant = torch.cat([weight.roll(shift, 1).flatten(1) for shift in range(12)])
        across = F.linear(self.narrow(p).flatten(1), circulant).reshape(p.shape)
        mixed = F.relu(
            self.in_time(neighbours(p, self.step)) + across + self.from_plain(f)[:, None]
        )
        summary = F.relu(self.plain_in(torch.cat([neighbours(f, self.step), 3 * mixed.mean(1)], 1)))
        return pitched + self.pitched_out(mixed), plain + self.plain_out(self.drop(summary))


class Mgsa(nn.Module):
    """softmax(QKᵀ/√d + Σ λᵣBᵣ − λ_b B_b), with every λ ≥ 0."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.heads, width = size.heads, size.measure
        self.norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.project, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.raw_lambdas = nn.Parameter(torch.randn(size.heads * len(PRIORS)))
        self.distance_embed = nn.Embedding(2 * _REACH + 1, size.heads)
        self.feed, self.feed_out = nn.Linear(3 * width, width), nn.Linear(width, width)
        self.drop = nn.Dropout(size.dropout)

    def forward(self, x: Tensor, priors: Tensor, distance: Tensor) -> tuple[Tensor, Tensor]:
        """`priors` is (measures, measures, PRIORS), the boundary prior already negated."""
        q, k, v = (
            self.project(self.norm(x)).reshape(x.shape[0], 3, self.heads, -1).permute(1, 2, 0, 3)
        )
        lambdas = 2 * F.softplus(self.raw_lambdas).reshape(len(PRIORS), self.heads)
        bias = priors @ lambdas + self.distance_embed(distance.clamp(-_REACH, _REACH) + _REACH)
        attention = torch.softmax(
            q @ k.transpose(1, 2) / q.shape[-1] ** 0.5 + bias.permute(2, 0, 1), -1
        )
        x = x + self.drop(self.out((attention @ v).transpose(0, 1).flatten(1)))
        fed = F.relu(self.feed(neighbours(self.feed_norm(x), 1)))
        return x + self.feed_out(self.drop(fed)), attention.mean(0)


class StructureNetwork(nn.Module):
    OUTPUTS = (
        *PITCHED_OUTPUTS,
        *FRAME_OUTPUTS,
        *MEASURE_OUTPUTS,
        "draft",
        "embedding",
        "attention",
    )

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size
        self.pitched_embed = nn.Linear(PITCHED_FEATURES, size.pitched)
        self.plain_embed = nn.Linear(FRAME_FEATURES, size.plain)
        self.early, self.wide, self.late = (
            nn.ModuleList(Block(size, step) for step in steps) for steps in size.frame_blocks
        )
        self.pitched_norm, self.plain_norm = nn.LayerNorm(size.pitched), nn.LayerNorm(size.plain)
        self.pitched_head = nn.Linear(size.pitched, sum(PITCHED_OUTPUTS.values()))
        self.frame_head = nn.Linear(size.plain + size.pitched, sum(FRAME_OUTPUTS.values()))
        self.pool_head = nn.Linear(size.plain + size.pitched, 3)
        self.gather = nn.Linear(3 * (size.plain + size.pitched), size.measure)
        self.measure_embed = nn.Linear(MEASURE_FEATURES, size.measure)
        self.context = nn.Linear(3 * size.measure, size.measure)
        self.draft_head = nn.Linear(size.measure, 2)
        self.layers = nn.ModuleList(Mgsa(size) for _ in range(size.attention_layers))
        self.norm = nn.LayerNorm(size.measure)
        self.measure_head = nn.Linear(size.measure, sum(MEASURE_OUTPUTS.values()))
        self.drop = nn.Dropout(size.dropout)

    def forward(
        self, pitched: Tensor, frame: Tensor, measure: Tensor, prints: Tensor, member: Tensor
    ) -> tuple[Tensor, ...]:
        """One passage. `member` is (measures, frames), 1 where the frame lies in the measure."""
        p, f = self.pitched_embed(pitched), self.plain_embed(frame)
        for block in self.early:
            p, f = block(p, f)
        mean = member / member.sum(1, keepdim=True)
        wide_p, wide_f = (mean @ p.flatten(1)).reshape(-1, 12, self.size.pitched), mean @ f
        for block in self.wide:
            wide_p, wide_f = block(wide_p, wide_f)
        p, f = p + (member.T @ wide_p.flatten(1)).reshape(p.shape), f + member.T @ wide_f
        for block in self.late:
            p, f = block(p, f)
        p = self.pitched_norm(p)
        harmony = self.pitched_head(p).split(list(PITCHED_OUTPUTS.values()), -1)
        # The tonic's own vector says what the frame is within its key.
        tonic = torch.softmax(harmony[0].detach().logsumexp(-1), 1)
        frames = torch.cat([self.plain_norm(f), (tonic[..., None] * p).sum(1)], 1)
        per_frame = self.frame_head(frames).split(list(FRAME_OUTPUTS.values()), -1)

        pooling = torch.softmax(
            self.pool_head(frames).T[:, None] * float(self.size.learns_pooling)
            + 1e4 * (member - 1),
            -1,
        )
        x = self.gather(self.drop((pooling @ frames).transpose(0, 1).flatten(1)))
        x = x + 2 * self.measure_embed(measure)
        x = x + F.relu(self.context(self.drop(neighbours(x, 1))))
        draft = self.draft_head(x)  # boundary and cadence, for the priors that need them
        position = torch.ones_like(draft[:, 0]).cumsum(0).long()
        distance = position[None] - position[:, None]
        priors = self._priors(prints, torch.sigmoid(draft.detach()), distance)
        for layer in self.layers:
            x, attention = layer(x, priors, distance)
        x = self.norm(x)
        per_measure = self.measure_head(x).split(list(MEASURE_OUTPUTS.values()), -1)
        return (*(h.flatten(1) for h in harmony), *per_frame, *per_measure, draft, x, attention)

    def _priors(self, prints: Tensor, draft: Tensor, distance: Tensor) -> Tensor:
        motif, harmony, repetition, _ = prints @ prints.transpose(1, 2)
        ends, cadences = draft[:, 0], draft[:, 1]
        passed = ends.cumsum(0) - ends
        priors = {
            "metric": sum((distance.abs() % bars == 0).float() for bars in (2, 4, 8)) / 3,
            "motif": motif,
            "harmony": harmony,
            "cadence": cadences[None].expand_as(motif),
            "repetition": repetition,
            "boundary": -(passed[None] - passed[:, None]).abs().clamp(max=3) / 2,
        }
        return torch.stack([priors[name] * float(name in self.size.priors) for name in PRIORS], -1)
