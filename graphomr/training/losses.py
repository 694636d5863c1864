"""How wrong the symbol network is on a batch."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from graphomr.symbols import ATTRIBUTES, CELL, FAMILIES, MEASURES
from graphomr.training.crops import CROP, Batch
from graphomr.training.labels import COLUMN
from graphomr.training.network import SUBCELLS, SymbolNetwork
from xunpu.inference import Array
from xunpu.training.loop import DEVICE, Losses

_CELLS = CROP // CELL
_AROUND = np.array([(dx, dy) for dx in range(-2, 3) for dy in range(-2, 3)])
_ATTRIBUTE_WEIGHTS = {"step": 0.3, "tuplet": 0.3}
# One misread clef, metre or barline spoils many notes.
_FAMILY_WEIGHTS = np.array(
    [{"clef": 4, "metre": 3, "barline": 2, "rest": 2}.get(name, 1) for name in FAMILIES], np.float32
)


def symbol_losses(model: SymbolNetwork, batch: Batch, random: np.random.Generator) -> Losses:
    fine, middle = model.features(batch.ink.contiguous(memory_format=torch.channels_last))
    masks = F.pixel_unshuffle(batch.masks, SUBCELLS)
    known = batch.known_masks.repeat_interleave(SUBCELLS**2, 1)[..., None, None]
    losses = {
        "centres": 2 * _centre_loss(model.centre_head(fine).float(), batch),
        "masks": 15
        * F.binary_cross_entropy_with_logits(model.mask_head(fine).float(), masks, known),
    }
    symbols, crops = batch.symbols, batch.crop_of_symbol
    # A peak often lands on a neighbouring cell, so attributes are taught there too.
    places = symbols[:, :2] / CELL
    cells = np.clip(places + random.uniform(-0.5, 0.5, places.shape), 0, _CELLS - 1).astype(int)
    read = model.read(fine, middle, _tensor(np.column_stack([crops, cells[:, ::-1]]))).float()
    *logits, measured = read.split([*ATTRIBUTES.values(), len(MEASURES)], 1)
    importance = _tensor(_FAMILY_WEIGHTS[symbols[:, COLUMN["family"]].astype(int)])
    for name, guess in zip(ATTRIBUTES, logits, strict=True):
        truth = _tensor(symbols[:, COLUMN[name]]).long()
        total = (
            F.cross_entropy(guess, truth, ignore_index=-1, reduction="none") * importance
        ).sum()
        losses[name] = _ATTRIBUTE_WEIGHTS.get(name, 1.0) * total / ((truth >= 0).sum() + 8)
    losses["offset"] = F.smooth_l1_loss(
        measured[:, :2], _tensor(places - cells - 0.5).float(), beta=0.1
    )
    reach = _tensor(symbols[:, COLUMN["reach"]])
    error = F.smooth_l1_loss(measured[:, 2], reach, beta=0.1, reduction="none")
    losses["reach"] = (error * (reach > 0)).sum() / ((reach > 0).sum() + 8)
    return losses


def _tensor(values: Array) -> Tensor:
    return torch.tensor(np.ascontiguousarray(values), device=DEVICE)


def _centre_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Focal loss towards a bell around each centre, whose nearest cell is exactly 1."""
    shape = (len(batch.ink), len(FAMILIES), _CELLS, _CELLS)
    target = np.zeros(shape, np.float32)
    places = batch.symbols[:, None, :2] / CELL
    cells = np.clip(places.astype(int) + _AROUND, 0, _CELLS - 1)  # (symbols, 25, 2)
    distances = ((cells + 0.5 - places) ** 2).sum(2)
    bell = np.exp(-(distances - distances.min(1, keepdims=True)) / (2 * 0.7**2))
    family = batch.symbols[:, COLUMN["family"], None].astype(int)
    index = (batch.crop_of_symbol[:, None], family, cells[..., 1], cells[..., 0])
    np.maximum.at(target, index, bell.astype(np.float32))
    wanted = _tensor(target)
    weight = (1 - batch.unsure * (wanted < 0.01)) * _tensor(_FAMILY_WEIGHTS)[:, None, None]
    error = F.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    miss = (torch.sigmoid(logits) - wanted).abs()
    return (error * miss * (miss + 0.1) * weight).sum() / (len(batch.symbols) + 8)
