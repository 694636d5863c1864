"""Where a voice sings over a band, by a small network."""

from pathlib import Path

import numpy as np

from structure.audio.features import Features
from xunpu.inference import Array, load_network, sigmoid

WEIGHTS = Path(__file__).parent / "weights"
INPUTS = 40


def voice_inputs(features: Features) -> Array:
    """Coarse and against the song's own usual, so that few songs are enough to learn from."""
    glides = np.abs(np.diff(features.semitones, axis=0, prepend=features.semitones[:1]))
    groups = (features.bands, features.unrest, features.semitones[:, 16:], glides[:, 16:])
    pooled = np.hstack([group.reshape(len(group), 10, -1).mean(2) for group in groups])
    return ((pooled - np.median(pooled, 0)) / (pooled.std(0) + 1e-3)).clip(-4, 4).astype("f")


def singing(features: Features) -> tuple[Array, Array]:
    """For each frame, the chances that it is sung, and that a line opens there."""
    chances = sigmoid(
        load_network(WEIGHTS / "singing.onnx")(frames=voice_inputs(features))["logits"]
    )
    return chances[:, 0], chances[:, 1]
