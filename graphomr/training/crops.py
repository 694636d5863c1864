"""Training batches: crops of labelled pages, warped and worn as they are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from graphomr.symbols import FAMILIES, KINDS, MASK_CELL, MASKS
from graphomr.training.labels import COLUMN
from xunpu.inference import Array
from xunpu.training.corpus import Arrays

CROP = 192
_SOURCE = 272  # the square that a crop is cut from, with room to shrink and turn


@dataclass(frozen=True)
class Batch:
    ink: Tensor  # (n, 1, CROP, CROP)
    masks: Tensor  # (n, masks, CROP / 2, CROP / 2)
    known_masks: Tensor  # (n, masks)
    unsure: Tensor  # (n, families, CROP / 4, CROP / 4)
    symbols: Array  # label rows, in the crops' coordinates
    crop_of_symbol: Array


class Pages:
    """Draws crops around symbols, rare kinds more often than their share."""

    def __init__(self, pages: Sequence[Arrays], wear: float) -> None:
        self._pages, self._wear = pages, wear
        kinds = np.concatenate([page["symbols"][:, COLUMN["kind"]] for page in pages]).astype(int)
        counts = np.bincount(kinds, minlength=len(KINDS))
        self._cumulative = np.cumsum((counts[kinds] + 50.0) ** -0.45)
        self._first = np.cumsum([0] + [len(page["symbols"]) for page in pages])

    def batch(self, size: int, random: np.random.Generator) -> Batch:
        inks, bits, known, matrices, labels = zip(
            *(self._cut(random) for _ in range(size)), strict=True
        )
        theta = torch.zeros(size, 2, 3)
        theta[:, :, :2] = torch.tensor(np.stack(matrices)) * CROP / _SOURCE
        grid = F.affine_grid(theta, [size, 1, CROP, CROP], align_corners=False)
        wobble = _field(size, 2, 20).permute(0, 2, 3, 1) * _uniform(
            size, 0, 0.9 * self._wear / _SOURCE
        )
        source = torch.tensor(np.stack(inks))[:, None] / 255
        ink = F.grid_sample(source, grid + wobble, align_corners=False)
        grid = F.affine_grid(theta, [size, 1, CROP // MASK_CELL, CROP // MASK_CELL], False)
        packed = torch.tensor(np.stack(bits).astype(np.float32))
        packed = F.grid_sample(packed, grid, "nearest", align_corners=False).short()
        masks, unsure = (
            _unpacked(packed[:, :1], len(MASKS)),
            _unpacked(packed[:, 1:, ::2, ::2], len(FAMILIES)),
        )
        crop_of_symbol = np.repeat(np.arange(size), [len(rows) for rows in labels])
        known_masks = torch.tensor(np.stack(known)).float()
        return Batch(
            _worn(ink, self._wear),
            masks,
            known_masks,
            unsure,
            np.concatenate(labels),
            crop_of_symbol,
        )

    def _cut(self, random: np.random.Generator) -> tuple[Array, ...]:
        index = np.searchsorted(self._cumulative, random.random() * self._cumulative[-1])
        number = int(np.searchsorted(self._first, index, "right")) - 1
        page = self._pages[number]
        size = np.array(page["ink"].shape[::-1])
        centre = page["symbols"][index - self._first[number], :2] + random.uniform(-70, 70, 2)
        if random.random() < 0.06:  # margins and titles, where there is nothing to find
            centre = random.random(2) * size
        left, top = np.clip(centre - _SOURCE / 2, 0, size - _SOURCE).astype(int) // 2 * 2
        ink = page["ink"][top : top + _SOURCE, left : left + _SOURCE]
        area = np.s_[top // 2 : (top + _SOURCE) // 2, left // 2 : (left + _SOURCE) // 2]
        masks = page["masks"][area]
        bits = np.stack([masks, page["unsure"][area] if "unsure" in page else 0 * masks])
        turn, slant = random.normal(0, 0.018), random.normal(0, 0.015)
        zoom, widen = np.exp(random.normal(0, [0.06, 0.07]).clip(-0.15, 0.15))
        to_source = zoom * np.array([[widen, slant - turn], [turn, 1]])
        symbols = page["symbols"].copy()
        offsets = symbols[:, :2] - (left + _SOURCE / 2, top + _SOURCE / 2)
        symbols[:, :2] = offsets @ np.linalg.inv(to_source).T + CROP / 2
        reach = symbols[:, COLUMN["reach"]]
        reach[reach > 0] /= zoom
        inside = ((symbols[:, :2] >= 0) & (symbols[:, :2] < CROP)).all(1)
        return (
            ink,
            bits,
            page.get("known_masks", np.ones(len(MASKS), bool)),
            to_source,
            symbols[inside],
        )


def _unpacked(bits: Tensor, count: int) -> Tensor:
    return ((bits >> torch.arange(count, dtype=torch.short)[:, None, None]) & 1).float()


def joined(batches: Sequence[Batch]) -> Batch:
    firsts = np.cumsum([0] + [len(batch.ink) for batch in batches])
    return Batch(
        torch.cat([batch.ink for batch in batches]),
        torch.cat([batch.masks for batch in batches]),
        torch.cat([batch.known_masks for batch in batches]),
        torch.cat([batch.unsure for batch in batches]),
        np.concatenate([batch.symbols for batch in batches]),
        np.concatenate(
            [b.crop_of_symbol + first for b, first in zip(batches, firsts, strict=False)]
        ),
    )


def _uniform(size: int, low: float, high: float) -> Tensor:
    return torch.empty(size, 1, 1, 1).uniform_(low, high)


def _sometimes(size: int, share: float) -> Tensor:
    return (torch.rand(size, 1, 1, 1) < share).float()


def _field(size: int, channels: int, knots: int) -> Tensor:
    """Smooth noise with `knots` independent values along each side."""
    return F.interpolate(torch.randn(size, channels, knots, knots), CROP, mode="bilinear")


def _blurred(ink: Tensor, sigmas: Tensor) -> Tensor:
    size = len(ink)
    kernel = torch.softmax(-0.5 * (torch.arange(-2.0, 3.0) / sigmas) ** 2, -1)  # (n, 1, 1, 5)
    planes = F.conv2d(ink.transpose(0, 1), kernel, padding=(0, 2), groups=size)
    return F.conv2d(planes, kernel.transpose(2, 3), padding=(2, 0), groups=size).transpose(0, 1)


def _worn(ink: Tensor, wear: float) -> Tensor:
    """What printing, age, a scanner's threshold or a camera do to a page."""
    n = len(ink)
    ink = _blurred(ink, 0.2 + wear * _uniform(n, 0, 1) ** 2)
    grain, patches = _field(n, 1, 110), _field(n, 1, 7)
    level = 0.42 + wear * (_uniform(n, -0.2, 0.12) + patches * _uniform(n, 0, 0.07))
    rough = ink + grain * _uniform(n, 0, 0.2 * wear) * (ink + 0.15).sqrt()
    thresholded = (0.5 + (rough - level) * _uniform(n, 1.3, 3.0)).clamp(0, 1)
    ink = torch.lerp(ink, thresholded, _sometimes(n, 0.65 * wear))
    flecks = _field(n, 1, 70)
    ink = ink * (1 - _sometimes(n, 0.2 * wear) * (2 * (flecks + 0.3 * patches) - 3).clamp(0, 1))
    ink = torch.maximum(ink, _sometimes(n, 0.25) * (-3 * flecks - _uniform(n, 5.5, 8)).clamp(0, 1))
    behind = ink.roll(1, 0).flip(3) * _sometimes(n, 0.15) * _uniform(n, 0, 0.25)
    ink = torch.maximum(ink * (1 - _sometimes(n, 0.4) * _uniform(n, 0, 0.4)), behind)
    paper = _sometimes(n, 0.3) * (
        _uniform(n, 0, 0.1) + 0.03 * patches + _uniform(n, 0, 0.08) * grain
    )
    return (ink + paper).clamp(0, 1)
