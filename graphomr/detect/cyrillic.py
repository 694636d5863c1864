"""Cyrillic words, which PP-OCR's recogniser doesn't know, by a small reader of our own."""

from itertools import pairwise
from statistics import fmean
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from graphomr.detect.characters import Character, characters_in, with_margin
from graphomr.detect.network import WEIGHTS
from graphomr.detect.reader import read_line
from xunpu.inference import Array, load_network, softmax

HEIGHT = 32  # of the lines that it was trained on
_SMALL = "абвгдеёжзийклмнопрстуфхцчшщъыьэюяіїєґўјљњћџђ"
# Latin letters are of any case and accent: it need only tell them from Cyrillic ones.
ALPHABET = ("", *_SMALL, *_SMALL.upper(), *ascii_lowercase, *"0123456789.,-!?:;()'", " ")
_IS_LATIN = np.isin(ALPHABET, list(ascii_lowercase))
_ONLY_CYRILLIC = set(_SMALL + _SMALL.upper()) - set("аеёорсухіїјАВЕЁКМНОРСТХУІЇЈ")
_ONLY_LATIN = set(ascii_lowercase) - set("abcehijkmoptxy")
_SURE = 0.9  # the mean chance of a word's letters
_FEWEST_LETTERS = 2  # that only Cyrillic has, for a line to hold any


class _Word(NamedTuple):
    left: float
    right: float
    as_either: list[Character]
    as_cyrillic: list[Character]

    def count(self, letters: set[str]) -> int:
        return sum(character.text in letters for character in self.as_either)

    @property
    def leaning(self) -> int:
        """Above 0 towards Cyrillic, and below 0 towards Latin."""
        return self.count(_ONLY_CYRILLIC) - 2 * self.count(_ONLY_LATIN)


def read_either_script(ink: Array) -> list[Character]:
    """Like `read_line`. A word that both scripts can spell is in the script of its line."""
    words = _words(ink)
    sure = [word for word in words if fmean(c.chance for c in word.as_either) > _SURE]
    evidence = sum(max(word.leaning, 0) for word in sure)
    if evidence < max(_FEWEST_LETTERS, sum(word.count(_ONLY_LATIN) for word in words) / 2):
        return read_line(ink)
    is_mixed = any(word.leaning < -2 for word in words)
    cyrillic = [
        word
        for word in words
        if word.leaning > 0 or (not is_mixed and word.count(set(_SMALL + _SMALL.upper())))
    ]
    rest, found = ink.copy(), []
    for left, right, _, letters in cyrillic:
        rest[:, max(round(left), 0) : round(right)] = 0
        found += [Character(" ", left, 1.0), *letters, Character(" ", right, 1.0)]
    if len(cyrillic) < len(words):
        others = read_line(rest)
        found += [c for c in others if not any(w.left < c.x < w.right for w in cyrillic)]
    return sorted(found, key=lambda character: character.x)


def _words(ink: Array) -> list[_Word]:
    line = with_margin(ink, HEIGHT).astype(np.float32) / 255
    logits = load_network(WEIGHTS / "cyrillic/reader.onnx")(ink=line[None, None])["logits"][0]
    either, cyrillic = (
        characters_in(ink, chances, chances.argmax(1), ALPHABET)
        for chances in (softmax(logits), softmax(np.where(_IS_LATIN, -np.inf, logits)))
    )
    gaps = [-len(ink), *(c.x for c in either if c.text == " "), ink.shape[1] + len(ink)]
    words = (
        _Word(left, right, *(_between(left, right, own) for own in (either, cyrillic)))
        for left, right in pairwise(gaps)
    )
    return [word for word in words if word.as_either]


def _between(left: float, right: float, characters: list[Character]) -> list[Character]:
    return [c for c in characters if left < c.x < right and c.text != " "]
