"""Running the symbol network over a sheet."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil
from pathlib import Path

import cv2
import numpy as np

from graphomr.symbols import (
    ATTRIBUTES,
    CELL,
    COARSEST_CELL,
    FAMILIES,
    INKED,
    KINDS,
    MASK_CELL,
    MASKS,
    REACH_UNIT,
)
from xunpu.inference import Array, Network, Threads, load_network, softmax

WEIGHTS = Path(__file__).parents[1] / "weights"
IN_8_BITS = "8-bit/symbols.onnx"  # there; training goes on from the 16 bits of symbols.onnx
FAINTEST = 0.15  # weaker peaks are not even offered to the decoder
_BAND, _OVERLAP = 1280, 96  # the most rows that are read at once, which bounds the memory
_BLANK = 30  # of 255: paper, with its grain
_MARGIN = 2 * COARSEST_CELL  # of blank paper; the rest of it is not read
_FAMILY_NAMES = list(FAMILIES)
_FIRST_KIND = {family: KINDS.index((family, kinds[0])) for family, kinds in FAMILIES.items()}


@dataclass(frozen=True, eq=False)
class Detection:
    family: str
    x: float
    y: float
    strength: float
    chances: dict[str, Array]  # by attribute; `kind` runs over the family's own kinds
    reach: float  # pixels from a head to its stem's tip

    @cached_property
    def kind(self) -> str:
        return FAMILIES[self.family][int(self.chances["kind"].argmax())]

    def chance_of(self, *kinds: str) -> float:
        return float(sum(self.chances["kind"][FAMILIES[self.family].index(k)] for k in kinds))


@dataclass(frozen=True)
class Detected:
    ink: Array
    detections: list[Detection]
    masks: dict[str, Array]  # 0 to 255, at 1 / MASK_CELL of the sheet's size

    @cached_property
    def blots(self) -> tuple[Array, Array]:
        """Each pixel's patch of connected ink, and each patch's left, top, width, height, area."""
        _, labels, stats, _ = cv2.connectedComponentsWithStats((self.ink > INKED).astype(np.uint8))
        return labels, stats

    def along(self, mask: str, lines: list[tuple[float, float, float, float]]) -> Array:
        """A mask's values, 0 to 1, along neighbouring lines (x0, y0, x1, y1): the most of any."""
        values, ends = self.masks[mask], np.array(lines) / MASK_CELL
        starts, runs = ends[:, :2], ends[:, 2:] - ends[:, :2]
        count = max(2, int(max(map(abs, runs[0].tolist()))))
        shares = np.arange(count)[:, None, None] / (count - 1)
        xs, ys = (starts + shares * runs).astype(int).T
        return values.take(np.ravel_multi_index((ys, xs), values.shape, "clip")).max(0) / 255


def symbol_network() -> Network:
    return load_network(WEIGHTS / IN_8_BITS, Threads.ALL)


def detect(ink: Array, faintest: float = FAINTEST) -> Detected:
    height, width = ink.shape
    masks = np.zeros((len(MASKS), height // MASK_CELL, width // MASK_CELL), np.uint8)
    detections = []
    left, right = _printed(ink.max(0))
    across = slice(left // MASK_CELL, right // MASK_CELL)
    for top, bottom in _bands(ink):
        first = max(0, top - _OVERLAP)
        band = ink[None, None, first : bottom + _OVERLAP, left:right] * np.float32(1 / 255)
        answer = symbol_network()(ink=band, threshold=np.array(faintest, np.float32))
        own = slice((top - first) // MASK_CELL, (bottom - first) // MASK_CELL)
        masks[:, top // MASK_CELL : bottom // MASK_CELL, across] = answer["masks"][:, own]
        detections += [d for d in _detections(answer, left, first) if top <= d.y < bottom]
    return Detected(ink, detections, dict(zip(MASKS, masks, strict=True)))


def _printed(darkest: Array) -> tuple[int, int]:
    """Where the print starts and ends, given the darkest ink of each row or of each column."""
    inked = np.flatnonzero(darkest.reshape(-1, COARSEST_CELL).max(1) > _BLANK) * COARSEST_CELL
    if not len(inked):
        return 0, 0
    start, end = int(inked[0]) - _MARGIN, int(inked[-1]) + COARSEST_CELL + _MARGIN
    return max(start, 0), min(end, len(darkest))


def _bands(ink: Array) -> list[tuple[int, int]]:
    """The top and bottom of each."""
    top, bottom = _printed(ink.max(1))
    edges = np.linspace(top, bottom, ceil((bottom - top) / _BAND) + 1) // COARSEST_CELL
    return list(pairwise((COARSEST_CELL * edges.astype(int)).tolist()))


def _detections(answer: dict[str, Array], left: int, top: int) -> list[Detection]:
    *logits, measured = np.split(answer["attributes"], np.cumsum(list(ATTRIBUTES.values())), axis=1)
    chances = {name: softmax(values) for name, values in zip(ATTRIBUTES, logits, strict=True)}
    kinds = {
        family: softmax(logits[0][:, first : first + len(FAMILIES[family])])
        for family, first in _FIRST_KIND.items()
    }
    found = []
    for index, (number, row, column) in enumerate(answer["peaks"].tolist()):
        family, (dx, dy, reach) = _FAMILY_NAMES[number], measured[index].tolist()
        own = {name: values[index] for name, values in chances.items()}
        own["kind"] = kinds[family][index]
        x, y = (column + 0.5 + dx) * CELL + left, (row + 0.5 + dy) * CELL + top
        found.append(
            Detection(family, x, y, float(answer["strengths"][index]), own, reach * REACH_UNIT)
        )
    return found
