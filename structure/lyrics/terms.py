"""What texts are matched by. A term is a digest, so that arrays can count them."""

from collections.abc import Iterable
from functools import cache
from hashlib import blake2b
from itertools import chain

import numpy as np

from structure.lyrics.verse import Verse
from xunpu.inference import Array

TEXT_BITS = 20  # of 64, that a term leaves free for the number of its text
_GRAM = 4  # letters
_LINE_END = ["|"]
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # large and odd, so that a pair's order counts


def terms_of(words: Iterable[str]) -> Array:
    return _digests(map(_digest, words)) >> TEXT_BITS


def word_terms(verse: Verse) -> Array:
    return terms_of(chain.from_iterable(verse))


def gram_terms(verse: Verse) -> Array:
    """Pairs of words or line ends, and runs of letters, which survive changes of spelling."""
    words = _digests(map(_digest, chain(_LINE_END, *(line + _LINE_END for line in verse))))
    runs = _digests(map(_runs_of_letters, chain.from_iterable(verse)))
    return np.concatenate([words[:-1] * _MIXER + words[1:], runs]) >> TEXT_BITS


def _digests(pieces: Iterable[bytes]) -> Array:
    return np.frombuffer(b"".join(pieces), np.uint64)


@cache
def _digest(word: str) -> bytes:
    return blake2b(word.encode(), digest_size=8).digest()


@cache
def _runs_of_letters(word: str) -> bytes:
    padded = f" {word} "
    starts = range(max(1, len(padded) - _GRAM + 1))
    return b"".join(_digest(padded[start : start + _GRAM]) for start in starts)
