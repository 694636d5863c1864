"""The figures by which training keeps its best weights."""

from collections.abc import Sequence

import torch

from structure.training.losses import answers
from structure.training.network import StructureNetwork
from structure.training.passages import Passage, batch_of
from structure.training.pieces import UNKNOWN, LabelledPiece
from xunpu.training.loop import DEVICE, HAS_BFLOAT16

_PASSAGES_AT_ONCE = 10
_THRESHOLDS = (0.2, 0.3, 0.4, 0.5)  # how sure the network is changes as it trains


class Validation:
    """Frames with the right key, chord and bass, and the F1 of phrase ends."""

    def __init__(self, pieces: Sequence[LabelledPiece]) -> None:
        # Older labels mark phrase ends half as often, and are no measure of the others.
        marked = [piece for piece in pieces if piece.phrase_style == "braces"]
        passages = [passage for piece in marked for passage in Passage.throughout(piece)]
        groups = [
            passages[first : first + _PASSAGES_AT_ONCE]
            for first in range(0, len(passages), _PASSAGES_AT_ONCE)
        ]
        self._batches = [
            (batch_of([p.inputs() for p in group]), batch_of([p.targets() for p in group], UNKNOWN))
            for group in groups
        ]

    def figures(self, model: StructureNetwork) -> dict[str, float]:
        are_right, chances, are_ends = [], [], []
        for inputs, targets in self._batches:
            with torch.autocast(DEVICE.type, torch.bfloat16, enabled=HAS_BFLOAT16):
                outputs = answers(model, inputs)
            same = [outputs[name].argmax(2) == targets[name] for name in ("key", "chord", "bass")]
            are_right.append(torch.stack(same, 2)[targets["key"] != UNKNOWN])
            is_known = targets["boundary"] != UNKNOWN
            chances.append(outputs["boundary"].float().softmax(2)[..., 1][is_known])
            are_ends.append(targets["boundary"][is_known] > 0)
        right, wanted = torch.cat(are_right), torch.cat(are_ends)
        found = torch.stack([torch.cat(chances) > threshold for threshold in _THRESHOLDS])
        f1 = 2 * (found & wanted).sum(1) / (found.sum(1) + wanted.sum())
        return {
            "key": right[:, 0].float().mean().item(),
            "chord": right.all(1).float().mean().item(),
            "boundary": f1.max().item(),
        }
