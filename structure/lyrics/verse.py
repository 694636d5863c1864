"""A text as lines of words. In Chinese each character is a word, in its simplified form."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import pairwise

Verse = list[list[str]]
_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_WORD = re.compile(rf"[{_HAN}]|[^\W_{_HAN}]+")
_LINE_END = re.compile(rf"\n| //? |(?<=[{_HAN}])[，。；！？、,.;!?]")
_GRAM = 4  # letters


@cache
def _simplify() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("t2s").convert


def is_chinese(word: str) -> bool:
    return word >= "\u3400" and bool(re.match(f"[{_HAN}]", word))


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in _LINE_END.split(text) if _WORD.search(line)]


def words_of(line: str) -> list[str]:
    """Without case, accents or apostrophes, which collectors set down differently."""
    if not line.isascii():
        line = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", _simplify()(line)))
    return _WORD.findall(re.sub("['’]", "", line.casefold()))


def verse_of(text: str) -> Verse:
    return [words for line in lines_of(text) if (words := words_of(line))]


def word_terms(verse: Verse) -> list[str]:
    return [word for line in verse for word in line]


@cache
def _grams(word: str) -> tuple[str, ...]:
    padded = f" {word} "
    return tuple(padded[start : start + _GRAM] for start in range(max(1, len(padded) - _GRAM + 1)))


def gram_terms(verse: Verse) -> list[str]:
    """Pairs of words or line ends, and runs of letters, which survive changes of spelling."""
    pairs = [f"{first} {second}" for line in verse for first, second in pairwise(["|", *line, "|"])]
    return pairs + [gram for line in verse for word in line for gram in _grams(word)]
