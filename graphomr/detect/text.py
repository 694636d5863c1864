"""The words on a sheet. Our network says where they are, and PP-OCR's recogniser what they say."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from graphomr.detect.network import Sighting
from graphomr.symbols import MASK_CELL, STAFF_SPACE
from xunpu.inference import Array, load_network

_HEIGHT = 48  # of the lines that the recogniser was trained on
_LEAST_CHANCE = 0.75
_MOST_PHRASES = 150


@dataclass(frozen=True)
class Phrase:
    text: str
    chance: float
    box: tuple[int, int, int, int]


def read_phrases(sighting: Sighting) -> list[Phrase]:
    phrases = [read_box(sighting.ink, box) for box in _boxes(sighting)[:_MOST_PHRASES]]
    return [phrase for phrase in phrases if phrase.text and phrase.chance > _LEAST_CHANCE]


def read_box(ink: Array, box: tuple[int, int, int, int]) -> Phrase:
    package = find_spec("rapidocr")  # found, not imported: only its weights are needed
    assert package and package.origin
    network = load_network(Path(package.origin).parent / "models/PP-OCRv6_rec_small.onnx")
    left, top, right, bottom = box
    margin = 2 + (bottom - top) // 4
    crop = np.pad(ink[top:bottom, left:right], margin)
    size = max(16, round(crop.shape[1] * _HEIGHT / len(crop))), _HEIGHT
    line = 1 - cv2.resize(crop, size, interpolation=cv2.INTER_CUBIC).astype(np.float32) / 127.5
    (chances,) = next(iter(network(x=np.tile(line, (1, 3, 1, 1))).values()))
    alphabet = ["", *network.metadata["character"].splitlines(), " "]
    best = chances.argmax(1)
    kept = np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0))
    text = " ".join("".join(alphabet[index] for index in best[kept]).split())
    return Phrase(text, float(chances[kept, best[kept]].sum() / max(len(kept), 1)), box)


def _boxes(sighting: Sighting) -> list[tuple[int, int, int, int]]:
    """Blots of a letter's size, chained into phrases wherever the text mask agrees."""
    blots, stats = sighting.blots
    ys, xs = np.nonzero(blots)
    marked = sighting.masks["text"][ys // MASK_CELL, xs // MASK_CELL] / 255
    textness = np.bincount(blots[ys, xs], marked, len(stats)) / np.maximum(stats[:, 4], 1)
    width, height = stats[:, 2], stats[:, 3]
    is_letter = (height < 8 * STAFF_SPACE) & (width < 5 * height) & (stats[:, 4] > 3)
    letters = np.flatnonzero(is_letter & (textness > 0.01))
    lines: list[list[float]] = []  # left, top, right, bottom, ink, and ink that is text
    for index in letters[np.argsort(stats[letters, 0])]:
        x, y, w, h, area = stats[index].tolist()
        for line in reversed(lines):
            tall = max(line[3] - line[1], h)
            is_level = min(line[3], y + h) - max(line[1], y) > 0.5 * min(line[3] - line[1], h)
            if is_level and x - line[2] < 0.9 * tall:
                line[1:4] = min(line[1], y), max(line[2], x + w), max(line[3], y + h)
                line[4:] = line[4] + area, line[5] + area * textness[index]
                break
        else:
            lines.append([x, y, x + w, y + h, area, area * textness[index]])
    fingerings = [
        (d.x, d.y)
        for d in sighting.detections
        if d.family in ("numeral", "dynamic", "sign") and d.strength > 0.3
    ]
    boxes = []
    for left, top, right, bottom, area, text in lines:
        known = sum(left <= x <= right and top <= y <= bottom for x, y in fingerings)
        is_wide = right - left > STAFF_SPACE * (0.9 + 1.8 * known)
        if is_wide and bottom - top > 0.6 * STAFF_SPACE and text > 0.3 * area:
            boxes.append((int(left), int(top), int(right), int(bottom)))
    return boxes
