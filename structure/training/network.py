"""Frames are encoded for harmony, pooled into measures, and read by MGSA for phrases.

Each frame has one vector per pitch class, treated alike, and one for the frame as a whole. So
transposing the music rotates the answers and changes nothing else. Padding stays zero in both,
so a passage gets the same answers in a batch as alone.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from structure.model.frame_features import FRAME_FEATURES, PITCHED_FEATURES
from structure.model.measure_features import MEASURE_FEATURES
from structure.model.vocabulary import (
    FRAME_OUTPUTS,
    MEASURE_OUTPUTS,
    OUTPUTS,
    PITCHED_OUTPUTS,
    PRIORS,
)

_REACH = 24  # measures that attention sees to either side
_NEVER = 1e4  # taken from what a ReLU or a softmax is to ignore


@dataclass(frozen=True)
class Size:
    pitched: int = 48
    interval: int = 12  # what each pitch class tells the others
    plain: int = 96
    measure: int = 96
    heads: int = 4
    attention_layers: int = 2
    dropout: float = 0.15
    priors: tuple[str, ...] = PRIORS
    learns_pooling: bool = True
    # How far each block looks: over frames, over measures (for keys), over frames again, and
    # over frames whose keys and chords are known (for cadences).
    early: tuple[int, ...] = (1, 2)
    wide: tuple[int, ...] = (1, 2, 4)
    late: tuple[int, ...] = (1, 3, 1)
    closing: tuple[int, ...] = (1, 3, 8)


class InTime(nn.Linear):
    """Mixes each step with those `step` before and after it: (batch, time, ..., width)."""

    def __init__(self, width: int, step: int) -> None:
        super().__init__(3 * width, width, bias=False)
        self.step = step

    def forward(self, x: Tensor) -> Tensor:
        padded = F.pad(x, [0, 0] * (x.ndim - 2) + [self.step, self.step])
        before, after = padded[:, : -2 * self.step], padded[:, 2 * self.step :]
        return super().forward(torch.cat([before, x, after], -1))


class Dropout(nn.Dropout):
    """With one mask for all of a passage, since a CPU draws random numbers slowly."""

    def forward(self, x: Tensor) -> Tensor:
        return x * super().forward(torch.ones_like(x[:, :1])) if self.training else x


def closing_linear(width: int, out: int) -> nn.Linear:
    """A residual branch's last layer. Starting from zero, it needs no normalisation before it."""
    layer = nn.Linear(width, out, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


class PlainBlock(nn.Module):
    """Mixes one stream across time: (batch, time, width)."""

    def __init__(self, width: int, step: int, dropout: float) -> None:
        super().__init__()
        self.in_time, self.out = InTime(width, step), closing_linear(width, width)
        self.bias, self.drop = nn.Parameter(torch.zeros(width)), Dropout(dropout)

    def forward(self, x: Tensor, added: Tensor) -> Tensor:
        """`added` joins in before the ReLU."""
        mixed = self.in_time(x) + added + self.bias.to(added.dtype)
        return x + self.out(self.drop(F.relu(mixed)))


class Block(nn.Module):
    """Mixes across time, across intervals, and between the two streams."""

    def __init__(self, size: Size, step: int) -> None:
        super().__init__()
        self.in_time = InTime(size.pitched, step)
        self.narrow = nn.Linear(size.pitched, size.interval, bias=False)
        self.by_interval = nn.Linear(12 * size.interval, size.pitched, bias=False)
        self.from_plain = nn.Linear(size.plain, size.pitched)
        self.out = closing_linear(size.pitched, size.pitched)
        self.to_plain = nn.Linear(size.pitched, size.plain, bias=False)
        self.plain = PlainBlock(size.plain, step, size.dropout)

    def forward(self, pitched: Tensor, plain: Tensor, padding: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, time, 12, pitched) and (batch, time, plain). `padding` is 0 or -_NEVER."""
        # One matrix for all twelve classes: the interval weights, rotated for each.
        weight = self.by_interval.weight.reshape(self.by_interval.out_features, 12, -1)
        rotations = (torch.arange(12) - torch.arange(12)[:, None]) % 12
        circulant = weight[:, rotations].transpose(0, 1).flatten(2).flatten(0, 1)
        across = F.linear(self.narrow(pitched).flatten(2), circulant).reshape(pitched.shape)
        shared = self.from_plain(plain) + padding
        mixed = F.relu(self.in_time(pitched) + across + shared[:, :, None])
        summary = self.to_plain(mixed.sum(2) / 4)
        return pitched + self.out(mixed), self.plain(plain, summary + padding)


class Mgsa(nn.Module):
    """softmax(QKᵀ/√d + Σ λᵣBᵣ − λ_b B_b), with every λ ≥ 0."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.heads, width = size.heads, size.measure
        self.norm = nn.LayerNorm(width)
        self.project, self.out = nn.Linear(width, 3 * width), closing_linear(width, width)
        self.raw_lambdas = nn.Parameter(torch.randn(size.heads * len(PRIORS)))
        self.distance_embed = nn.Embedding(2 * _REACH + 1, size.heads)
        self.feed, self.drop = PlainBlock(width, 1, size.dropout), Dropout(size.dropout)

    def forward(
        self, x: Tensor, priors: Tensor, distance: Tensor, padding: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`priors` is (batch, measures, measures, PRIORS), the boundary prior already negated."""
        projected = self.project(self.norm(x)).reshape(x.shape[0], x.shape[1], 3, self.heads, -1)
        q, k, v = projected.permute(2, 0, 3, 1, 4)
        lambdas = 2 * F.softplus(self.raw_lambdas).reshape(len(PRIORS), self.heads)
        by_distance = self.distance_embed(distance.clamp(-_REACH, _REACH) + _REACH)
        by_distance = by_distance - _NEVER * (distance.abs() > _REACH)[..., None]
        bias = (priors @ lambdas + by_distance + padding[:, None]).permute(0, 3, 1, 2)
        attention = torch.softmax(q @ k.transpose(2, 3) / q.shape[-1] ** 0.5 + bias, -1)
        attended = (attention @ v).transpose(1, 2).flatten(2) * (padding == 0)
        return self.feed(x + self.drop(self.out(attended)), padding), attention.mean(1)


class StructureNetwork(nn.Module):
    OUTPUTS = (*OUTPUTS, "hidden", "draft", "embedding", "attention")

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size
        self.pitched_embed = nn.Linear(PITCHED_FEATURES, size.pitched, bias=False)
        self.plain_embed = nn.Linear(FRAME_FEATURES, size.plain, bias=False)
        self.early, self.wide, self.late = (
            nn.ModuleList(Block(size, step) for step in steps)
            for steps in (size.early, size.wide, size.late)
        )
        self.pitched_norm = nn.LayerNorm(size.pitched)
        self.pitched_head = nn.Linear(size.pitched, sum(PITCHED_OUTPUTS.values()) + 1)
        self.plain_norm = nn.LayerNorm(size.plain)
        self.join = nn.Linear(size.plain + 2 * size.pitched, size.plain)
        self.closing = nn.ModuleList(
            PlainBlock(size.plain, step, size.dropout) for step in size.closing
        )
        self.frame_norm = nn.LayerNorm(size.plain)
        self.frame_head = nn.Linear(size.plain, sum(FRAME_OUTPUTS.values()))
        self.pool_head = nn.Linear(size.plain, 3)
        self.gather = nn.Linear(3 * size.plain, size.measure)
        self.measure_embed = nn.Linear(MEASURE_FEATURES, size.measure)
        self.context = PlainBlock(size.measure, 1, size.dropout)
        self.draft_head = nn.Linear(size.measure, 2)
        self.layers = nn.ModuleList(Mgsa(size) for _ in range(size.attention_layers))
        self.norm = nn.LayerNorm(size.measure)
        self.measure_head = nn.Linear(size.measure, sum(MEASURE_OUTPUTS.values()))
        self.drop = Dropout(size.dropout)

    def forward(
        self, pitched: Tensor, frame: Tensor, measure: Tensor, prints: Tensor, member: Tensor
    ) -> tuple[Tensor, ...]:
        """`member` is (batch, measures, frames): 1 where the frame lies in the measure."""
        p, f = self.pitched_embed(pitched), self.plain_embed(frame)
        member = member.to(f.dtype)
        frame_padding = _NEVER * (member.amax(1)[..., None] - 1)
        measure_padding = _NEVER * (member.amax(2)[..., None] - 1)
        p, f = self._encoded(p, f, member, frame_padding, measure_padding)
        *harmony, hidden = self.pitched_head(p).split([*PITCHED_OUTPUTS.values(), 1], -1)
        frames = self._in_their_keys(p, f, harmony[0], harmony[2], frame_padding)
        per_frame = self.frame_head(frames).split(list(FRAME_OUTPUTS.values()), -1)
        x = self._pooled(frames, member) + 2 * self.measure_embed(measure)
        x = self.context(x * (measure_padding == 0), measure_padding)
        draft = self.draft_head(x)  # boundary and cadence, for the priors that need them
        position = torch.ones_like(draft[0, :, 0]).long().cumsum(0)
        distance = position[None] - position[:, None]
        priors = self._priors(prints, torch.sigmoid(draft.detach().float()), distance)
        for layer in self.layers:
            x, attention = layer(x, priors, distance, measure_padding)
        x = self.norm(x)
        per_measure = self.measure_head(self.drop(x)).split(list(MEASURE_OUTPUTS.values()), -1)
        per_class = (output.flatten(2) for output in harmony)
        return (*per_class, *per_frame, *per_measure, hidden.flatten(2), draft, x, attention)

    def _encoded(
        self, p: Tensor, f: Tensor, member: Tensor, frame_padding: Tensor, measure_padding: Tensor
    ) -> tuple[Tensor, Tensor]:
        for block in self.early:
            p, f = block(p, f, frame_padding)
        mean = member / member.sum(2, keepdim=True).clamp(min=1)
        wide_p = (mean @ p.flatten(2)).reshape(p.shape[0], -1, 12, self.size.pitched)
        wide_f = mean @ f
        for block in self.wide:
            wide_p, wide_f = block(wide_p, wide_f, measure_padding)
        spread = member.transpose(1, 2)
        p, f = p + (spread @ wide_p.flatten(2)).reshape(p.shape), f + spread @ wide_f
        for block in self.late:
            p, f = block(p, f, frame_padding)
        return self.pitched_norm(p), self.plain_norm(f)

    def _in_their_keys(
        self, p: Tensor, f: Tensor, keys: Tensor, chords: Tensor, padding: Tensor
    ) -> Tensor:
        """The vectors of the tonic and of the root say what a frame is within its key."""
        tonic_and_root = torch.stack([odds.detach().amax(-1) for odds in (keys, chords)], 2)
        chosen = (torch.softmax(tonic_and_root, -1) @ p).flatten(2)
        frames = self.join(self.drop(torch.cat([f, chosen], 2))) * (padding == 0)
        for block in self.closing:
            frames = block(frames, padding)
        return self.frame_norm(frames)

    def _pooled(self, frames: Tensor, member: Tensor) -> Tensor:
        """Three weighted means of each measure's frames."""
        interest = self.pool_head(frames).transpose(1, 2) * float(self.size.learns_pooling)
        weights = torch.softmax(interest[:, None] + _NEVER * (member[:, :, None] - 1), -1)
        means = (weights.flatten(1, 2) @ frames).reshape(frames.shape[0], -1, 3 * self.size.plain)
        return self.gather(self.drop(means))

    def _priors(self, prints: Tensor, draft: Tensor, distance: Tensor) -> Tensor:
        motif, harmony, repetition = (prints[:, :3] @ prints[:, :3].transpose(2, 3)).unbind(1)
        ends, cadences = draft[..., 0], draft[..., 1]
        passed = ends.cumsum(1) - ends
        metric = torch.stack([distance.abs() % bars == 0 for bars in (2, 4, 8)]).float().mean(0)
        priors = {
            "metric": metric.expand_as(motif),
            "motif": motif,
            "harmony": harmony,
            "cadence": cadences[:, None].expand_as(motif),
            "repetition": repetition,
            "boundary": -(passed[:, None] - passed[:, :, None]).abs().clamp(max=3) / 2,
        }
        return torch.stack([priors[name] * float(name in self.size.priors) for name in PRIORS], -1)
