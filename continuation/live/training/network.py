"""Two small causal Transformers that listen, and the scorer that chooses what to play."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from continuation.live.chords import NO_CHORD
from continuation.live.listening.features import BEAT_INPUTS, TEMPOS
from continuation.live.playing.steps import REGISTERS, SCORER_INPUTS
from xunpu.audio.recording import SEMITONES
from xunpu.training.transformer import Layer, Size


class Listener(nn.Module):
    """(batch, frames, inputs) to (batch, frames, outputs), `stride` frames to a token."""

    def __init__(self, inputs: int, outputs: int, size: Size, stride: int, reaches: int) -> None:
        super().__init__()
        self.stride, self.outputs = stride, outputs
        self.embed = nn.Linear(stride * inputs, size.width)
        # Attention alone is slow to learn what lies just before.
        self.near = nn.ModuleList(
            nn.Conv1d(size.width, size.width, 3, dilation=2**level) for level in range(reaches)
        )
        self.layers = nn.ModuleList(Layer(size) for _ in range(size.layers))
        self.norm, self.head = nn.LayerNorm(size.width), nn.Linear(size.width, stride * outputs)

    def forward(self, frames: Tensor) -> Tensor:
        x = self.embed(frames.reshape(frames.shape[0], -1, self.embed.in_features)).transpose(1, 2)
        for level, convolve in enumerate(self.near):
            x = x + convolve(F.pad(F.relu(x), (2 * 2**level, 0)))
        x, places = x.transpose(1, 2), torch.arange(x.shape[2], device=x.device)
        for layer in self.layers:
            assert isinstance(layer, Layer)
            q, k, v = layer.queries_keys_values(x, places)
            x = layer(x, F.scaled_dot_product_attention(q, k, v, is_causal=True))
        return self.head(self.norm(x)).reshape(frames.shape[0], -1, self.outputs)


class LiveNetworks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # For each frame: a beat, a downbeat if it is a beat, and the tempo.
        self.beats = Listener(BEAT_INPUTS, 2 + len(TEMPOS), Size(64, 2, 2), 2, 4)
        # The chord just heard, and the one to come.
        self.chords = Listener(SEMITONES, 2 * (NO_CHORD + 1), Size(96, 2, 2), 1, 2)
        self.scorer = nn.Sequential(
            *(nn.Linear(SCORER_INPUTS, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()),
            nn.Linear(64, REGISTERS),
        )
