"""Labels for music that has none, from the running mean of the network that is learning.

The teacher sees a passage whole, and the learner with notes and notation missing. So the learner
meets many more composers than theorists have labelled (Tarvainen and Valpola's mean teacher).
"""

from copy import deepcopy

import torch
import torch.nn.functional as F

from structure.model.vocabulary import MEASURE_OUTPUTS, OUTPUTS, PITCHED_OUTPUTS
from structure.training.losses import Tensors, answers, weight_of
from structure.training.network import StructureNetwork

_AVERAGED_STEPS = 300
# Keys and chords are taught a little more surely than the teacher has them. Rare events are not,
# or they would grow rarer with every round.
_HARMONY_TEMPERATURE = 0.7


class Teacher:
    def __init__(self, learner: StructureNetwork) -> None:
        self._learner, self._mean = learner, deepcopy(learner).eval()

    @torch.no_grad()
    def chances(self, inputs: Tensors) -> Tensors:
        """Of each output's classes; all zero in the padding."""
        for mean, own in zip(self._mean.parameters(), self._learner.parameters(), strict=True):
            mean.lerp_(own, 1 / _AVERAGED_STEPS)
        outputs, chances = answers(self._mean, inputs), {}
        for name in OUTPUTS:
            temperature = _HARMONY_TEMPERATURE if name in PITCHED_OUTPUTS else 1.0
            is_music = inputs["member"].amax(2 if name in MEASURE_OUTPUTS else 1)
            chances[name] = (outputs[name].float() / temperature).softmax(2) * is_music[..., None]
        return chances


def disagreement(outputs: Tensors, chances: Tensors) -> torch.Tensor:
    """Summed over the passages that `chances` has, which are the last of the batch."""
    errors = [
        weight_of(name)
        * F.kl_div(outputs[name][-len(taught) :].float().log_softmax(2), taught, reduction="sum")
        for name, taught in chances.items()
    ]
    return torch.stack(errors).sum()
