"""What words mean that are no heading, name, chord symbol or verse."""

import re
from fractions import Fraction

from graphomr.decode.text.lines import TextLine, has_letters
from graphomr.decode.text.terms import is_dynamic, is_term, mended
from graphomr.graph import Node
from xunpu.score.repeats import jump_in

METRONOME_MARK = re.compile(r"([248])(\.?)=(\d{2,3})")
_LOST_STOPS = re.compile(r"(?i)^d ([cs])\b")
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


def jump_of(phrase: TextLine) -> str:
    """The jump that it asks for, as a `Direction`'s text; or ""."""
    if "to coda" in phrase.text.lower():  # perhaps after "2nd time"
        return jump_in(phrase.text) or "tocoda"
    return jump_in(_LOST_STOPS.sub(r"D.\1.", phrase.text))


def wording(phrase: TextLine, system: Node) -> str:
    """As a direction prints it; empty if it is none."""
    if jump_of(phrase):
        return " ".join(filter(has_letters, phrase.text.removesuffix("-").split()))
    words = [
        word
        for word in re.sub(r"\(?M\. ?M\.?|\($|\(\S?=\S*", "", phrase.text.removesuffix("-")).split()
        if _WORD.fullmatch(word) and not is_dynamic(word) and not _SIGNS.fullmatch(word)
    ]
    if any(map(is_term, words)):
        return " ".join(map(mended, words))
    is_plain = (
        any(len(word.strip(".,()")) > 3 for word in words)
        and phrase.chance > _SURELY_READ
        and phrase.box[1] < system.box[3]  # further down are footnotes and the printer's name
    )
    return " ".join(words) if is_plain else ""
