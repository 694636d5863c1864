"""A text as lines of words. In Chinese each character is a word, in its simplified form."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

Verse = list[list[str]]
_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_CHINESE = re.compile(f"[{_HAN}]")
_UNSOUNDED = re.compile("[\u0300-\u036f'’]")
_LETTER, _PUNCTUATION = re.compile(r"[^\W_]"), re.compile(r"[^\w\s]")
_LINE_END = re.compile(rf"\n| //? |[，。；！？、,.;!?](?<=[{_HAN}].)")


@cache
def _simplify() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("t2s").convert


def is_chinese(word: str) -> bool:
    return bool(_CHINESE.match(word))


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in _LINE_END.split(text) if _LETTER.search(line)]


def verse_of(text: str) -> Verse:
    """Without case, accents or apostrophes, which collectors set down differently."""
    text = "\n".join(_LINE_END.split(text))
    text = _UNSOUNDED.sub("", unicodedata.normalize("NFKD", text)).casefold()
    if _CHINESE.search(text):
        text = _CHINESE.sub(r" \g<0> ", _simplify()(text))
    lines = _PUNCTUATION.sub(" ", text).replace("_", " ").split("\n")
    return list(filter(None, map(str.split, lines)))
