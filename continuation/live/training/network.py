"""The causal Transformer that listens."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from continuation.live.listening.features import FRAME_INPUTS, FRAMES_A_STEP, STEP_INPUTS
from continuation.live.listening.outputs import STEP_OUTPUTS
from xunpu.training.transformer import Layer, Size, attend_causally

_SIZE = Size(width=128, layers=4, heads=4)
_NARROW = 32  # the width at the rate of frames


class Recall(nn.Module):
    """A causal convolution of three taps, as one product, which a CPU does faster."""

    def __init__(self, width: int, gap: int) -> None:
        super().__init__()
        self.gap, self.mix = gap, nn.Linear(3 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        gap = self.gap
        padded = F.pad(F.relu(x), (0, 0, 2 * gap, 0))
        taps = padded[:, 2 * gap :], padded[:, gap:-gap], padded[:, : -2 * gap]
        return x + self.mix(torch.cat(taps, -1))


class ListeningNetwork(nn.Module):
    """Beats and chords share it, since a change of chord is the best sign of a barline."""

    def __init__(self) -> None:
        super().__init__()
        width = _SIZE.width
        self.frame_in = nn.Linear(FRAME_INPUTS, _NARROW)
        self.attacks = nn.Sequential(*(Recall(_NARROW, gap) for gap in (1, 2, 4)))
        self.step_in = nn.Linear(FRAMES_A_STEP * _NARROW + STEP_INPUTS, width)
        # Attention alone is slow to learn what lies just before.
        self.near = nn.Sequential(*(Recall(width, gap) for gap in (1, 3)))
        self.layers = nn.ModuleList(Layer(_SIZE) for _ in range(_SIZE.layers))
        self.norm = nn.LayerNorm(width)
        self.step_head = nn.Linear(width, sum(STEP_OUTPUTS.values()))
        self.to_frames = nn.Linear(width, FRAMES_A_STEP * _NARROW)
        self.beat_head = nn.Linear(_NARROW, 1)

    def forward(self, frames: Tensor, steps: Tensor) -> tuple[Tensor, ...]:
        """The log odds of a beat as (batch, frames), and then `STEP_OUTPUTS`."""
        batch = frames.shape[0]
        attacks = self.attacks(self.frame_in(frames))
        stacked = attacks.reshape(batch, -1, FRAMES_A_STEP * _NARROW)  # (batch, steps, ...)
        x = self.near(self.step_in(torch.cat([stacked, steps.to(stacked.dtype)], -1)))
        times = torch.arange(x.shape[1], device=x.device)
        for layer in self.layers:
            assert isinstance(layer, Layer)
            q, k, v = layer.queries_keys_values(x, times)
            if self.training:
                x = layer(x, attend_causally(q, k, v))
            else:  # which can be exported for any length
                x = layer(x, F.scaled_dot_product_attention(q, k, v, is_causal=True))
        x = self.norm(x)
        beats = self.beat_head(F.relu(attacks + self.to_frames(x).reshape(batch, -1, _NARROW)))
        return beats[..., 0], *self.step_head(x).split(list(STEP_OUTPUTS.values()), -1)
