"""What words mean that are no heading, name, chord symbol or verse."""

import re
from collections.abc import Iterator
from fractions import Fraction

from graphomr.decode.text.lines import TextLine
from graphomr.decode.text.terms import is_dynamic, is_term, mended
from graphomr.graph import Node

METRONOME_MARK = re.compile(r"([248])(\.?)=(\d{2,3})")
_JUMPS = {
    r"^d\.? ?c\b|da capo": "dacapo",
    r"^d\.? ?s\b|dal segno": "dalsegno",
    r"^fine\.?$": "fine",
    "to coda": "tocoda",
}
_SIGNS = re.compile(r"[\W\d]*([PLRS£]\w?[ec]d|[spfmrz]+|tr)[\W\d]*")  # have readers of their own
_WORD = re.compile(r"\(?([^\W\d_][a-zß-ÿа-я'’-]*|[A-ZÀ-ÞА-Я]+)[.,:;!)]*")
_PLAYABLE = range(20, 321)  # beats a minute
_SURELY_READ = 0.95


def metronome_rate(word: Node) -> float | None:
    """In quarters a minute, if the word is a metronome mark."""
    mark = METRONOME_MARK.fullmatch(word.best("text"))
    if not mark or int(mark[3]) not in _PLAYABLE:
        return None
    return float(Fraction(4, int(mark[1])) * Fraction(3 if mark[2] else 2, 2) * int(mark[3]))


def meanings(phrase: TextLine, system: Node) -> Iterator[tuple[str, str]]:
    """Directions, as kind and text."""
    words = [
        word
        for word in re.sub(r"\(?M\. ?M\.?|\($|\(\S?=\S*", "", phrase.text.removesuffix("-")).split()
        if _WORD.fullmatch(word) and not is_dynamic(word) and not _SIGNS.fullmatch(word)
    ]
    if jump := next((j for said, j in _JUMPS.items() if re.search(said, phrase.text.lower())), ""):
        yield "jump", jump
    elif any(map(is_term, words)):
        yield "words", " ".join(map(mended, words))
    elif (
        any(len(word.strip(".,()")) > 3 for word in words)
        and phrase.chance > _SURELY_READ
        and phrase.box[1] < system.box[3]  # further down are footnotes and the printer's name
    ):
        yield "words", " ".join(words)
