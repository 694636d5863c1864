"""Training batches: crops of labelled pages, warped and worn as they are drawn."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from graphomr.symbols import CELL, FAMILIES, KINDS, MASK_CELL, MASKS
from graphomr.training.labels import COLUMN
from graphomr.training.wear import smooth_noise, uniform, worn
from xunpu.inference import Array
from xunpu.training.corpus import Arrays
from xunpu.training.loop import DEVICE

CROP = 256  # both staves of a piano system
_SOURCE = 360  # the square that a crop is cut from, with room to shrink and turn
_OPEN_PAGES = 150  # thousands would not fit in memory, and one takes long to unpack
_CROPS_A_PAGE = 4  # on average, while it is open
_EVENING = 0.45  # a symbol of a kind half as common is drawn 2 ** this times as often
_ANYWHERE = 0.05  # the share of crops that may fall on margins and titles
_TURN, _SLANT = 0.018, 0.015  # spreads, in radians
_RAREST = 50.0  # a kind counts as at least this common
_OFF_CENTRE = 0.38  # of a crop's side, by which its symbol may lie aside


@dataclass(frozen=True)
class Batch:
    ink: Tensor  # (n, 1, CROP, CROP)
    masks: Tensor  # (n, masks, CROP / 2, CROP / 2)
    known_masks: Tensor  # (n, masks)
    unsure: Tensor  # (n, families, CROP / 4, CROP / 4)
    symbols: Array  # label rows, in the crops' coordinates
    crop_of_symbol: Array


class _Cut(NamedTuple):
    """A square of a page, and the labels of the crop that `to_source` takes from it."""

    ink: Array
    bits: Array  # of the masks, and of the unsure families
    known_masks: Array
    to_source: Array
    symbols: Array


class Pages:
    """Draws crops around symbols, rare kinds more often than their share."""

    def __init__(self, files: Sequence[Path], wear: float) -> None:
        self._wear, self._open = wear, deque[Arrays](maxlen=_OPEN_PAGES)
        self._pages: list[tuple[Path, str]] = []
        kinds = []
        for file in files:
            with np.load(file) as arrays:
                for name in (name for name in arrays if name.endswith("/symbols")):
                    self._pages.append((file, name.removesuffix("symbols")))
                    kinds.append(_kinds(arrays[name]))
        counts = np.bincount(np.concatenate(kinds), minlength=len(KINDS))
        self._interest = (counts + _RAREST) ** -_EVENING
        self._chances = np.array([self._interest[own].sum() for own in kinds])
        self._chances /= self._chances.sum()

    def batch(self, size: int, random: np.random.Generator) -> Batch:
        first_pages = min(_OPEN_PAGES, len(self._pages))
        for _ in range(max(size // _CROPS_A_PAGE, 1) if self._open else first_pages):
            file, prefix = self._pages[random.choice(len(self._pages), p=self._chances)]
            with np.load(file) as arrays:
                own = (name for name in arrays if name.startswith(prefix))
                self._open.append({name.removeprefix(prefix): arrays[name] for name in own})
        chosen = random.integers(len(self._open), size=size)
        return _warped([self._cut(self._open[index], random) for index in chosen], self._wear)

    def _cut(self, page: Arrays, random: np.random.Generator) -> _Cut:
        size, interest = np.array(page["ink"].shape[::-1]), self._interest[_kinds(page["symbols"])]
        centre = random.choice(page["symbols"], p=interest / interest.sum())[:2]
        centre = centre + random.uniform(-_OFF_CENTRE, _OFF_CENTRE, 2) * CROP
        if random.random() < _ANYWHERE:
            centre = random.random(2) * size
        left, top = np.clip(centre - _SOURCE / 2, 0, size - _SOURCE).astype(int) // 2 * 2
        area = np.s_[top // 2 : (top + _SOURCE) // 2, left // 2 : (left + _SOURCE) // 2]
        masks = page["masks"][area]
        turn, slant = random.normal(0, _TURN), random.normal(0, _SLANT)
        zoom, widen = np.exp(random.normal(0, [0.06, 0.08]).clip(-0.15, 0.15))
        to_source = zoom * np.array([[widen, slant - turn], [turn, 1]])
        symbols = page["symbols"].copy()
        offsets = symbols[:, :2] - (left + _SOURCE / 2, top + _SOURCE / 2)
        symbols[:, :2] = offsets @ np.linalg.inv(to_source).T + CROP / 2
        reach = symbols[:, COLUMN["reach"]]
        reach[reach > 0] /= zoom
        return _Cut(
            page["ink"][top : top + _SOURCE, left : left + _SOURCE],
            np.stack([masks, page["unsure"][area] if "unsure" in page else 0 * masks]),
            page.get("known_masks", np.ones(len(MASKS), bool)),
            to_source,
            symbols[((symbols[:, :2] >= 0) & (symbols[:, :2] < CROP)).all(1)],
        )


def _kinds(symbols: Array) -> Array:
    return symbols[:, COLUMN["kind"]].astype(int)


def _warped(cuts: Sequence[_Cut], wear: float) -> Batch:
    ink, bits, known_masks, to_source = (
        torch.tensor(np.stack(arrays, dtype=np.float32), device=DEVICE)
        for arrays in zip(*(cut[:4] for cut in cuts), strict=True)
    )
    matrices = F.pad(to_source * CROP / _SOURCE, (0, 1))

    def grid(side: int) -> Tensor:
        return F.affine_grid(matrices, [len(cuts), 1, side, side], align_corners=False)

    places = grid(CROP).permute(0, 3, 1, 2)
    places = places + smooth_noise(places, 10) * uniform(places, 0, 0.9 * wear / _SOURCE)
    ink = F.grid_sample(ink[:, None] / 255, places.permute(0, 2, 3, 1), align_corners=False)
    bits = F.grid_sample(bits, grid(CROP // MASK_CELL), "nearest", align_corners=False).short()
    step = CELL // MASK_CELL
    return Batch(
        worn(ink, wear) if wear else ink,
        _unpacked(bits[:, :1], len(MASKS)),
        known_masks,
        _unpacked(bits[:, 1:, ::step, ::step], len(FAMILIES)),
        np.concatenate([cut.symbols for cut in cuts]),
        np.repeat(np.arange(len(cuts)), [len(cut.symbols) for cut in cuts]),
    )


def _unpacked(bits: Tensor, count: int) -> Tensor:
    places = torch.arange(count, dtype=torch.short, device=bits.device)[:, None, None]
    return ((bits >> places) & 1).float()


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
