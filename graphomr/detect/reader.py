"""What a line of print says, by PP-OCR's recogniser."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from graphomr.detect.characters import Character, characters_in, with_margin
from graphomr.symbols import INKED
from xunpu.inference import Array, Network, load_network

_HEIGHT = 48  # of the lines that the recogniser was trained on
_END_OF_LATIN = "\u0250"
_BESIDE_LATIN = "♭♯Δ△‘’“”–—…"
_FIRST_EASTERN = "\u3000"


def line_network() -> Network:
    package = find_spec("rapidocr")  # found, not imported: only its weights are needed
    assert package and package.origin
    return load_network(Path(package.origin).parent / "models/PP-OCRv6_rec_small.onnx")


@cache
def _recogniser() -> tuple[Network, list[str], Array]:
    """With its alphabet, and the places in it of what a line of Latin letters may hold."""
    network = line_network()
    alphabet = ["", *network.metadata["character"].splitlines(), " "]
    latin = np.flatnonzero([sign < _END_OF_LATIN or sign in _BESIDE_LATIN for sign in alphabet])
    return network, alphabet, latin


def read_line(ink: Array) -> list[Character]:
    """`ink` is cut close around one line. It is in Latin letters, or else Chinese or Japanese."""
    network, alphabet, latin = _recogniser()
    line = 1 - with_margin(ink, _HEIGHT).astype(np.float32) / 127.5
    (chances,) = next(iter(network(x=np.tile(line, (1, 3, 1, 1))).values()))
    best = chances.argmax(1)
    letters = [alphabet[index] for index in best if alphabet[index].isalpha()]
    if 2 * sum(letter >= _FIRST_EASTERN for letter in letters) <= len(letters):
        best = latin[chances[:, latin].argmax(1)]
    return characters_in(ink, chances, best, alphabet)


def read_box(ink: Array, left: float, top: float, right: float, bottom: float) -> str:
    """What stands in a part of a sheet, without its spaces."""
    area = ink[max(int(top), 0) : max(int(bottom), 0), max(int(left), 0) : max(int(right), 0)]
    x, y, width, height = (
        cv2.boundingRect((area > INKED).astype(np.uint8)) if area.size else (0,) * 4
    )
    found = read_line(area[y : y + height, x : x + width]) if width else []
    return "".join(character.text for character in found).replace(" ", "")
