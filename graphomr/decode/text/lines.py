"""Words gathered into lines, and where those stand among the staves."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median

from graphomr.graph import Node, SymbolGraph
from graphomr.symbols import STAFF_SPACE, Box

_PHRASE_GAP = 1.1  # the widest space within a phrase, in heights of its letters
_LEVEL = 0.55  # the share of its height that a word has in common with its line
_OTHER_SIZE, _MOST_TALLER = 0.2, 2.4


@dataclass(frozen=True)
class TextLine:
    """Words that stand level with each other, from left to right."""

    words: tuple[Node, ...]

    @cached_property
    def text(self) -> str:
        return " ".join(word.best("text") for word in self.words)

    @cached_property
    def box(self) -> Box:
        lefts, tops, rights, bottoms = zip(*(word.box for word in self.words), strict=True)
        return min(lefts), median(tops), max(rights), median(bottoms)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.box[0] + self.box[2]) / 2, (self.box[1] + self.box[3]) / 2

    @property
    def height(self) -> float:
        return max(map(_height, self.words))

    @property
    def chance(self) -> float:
        return fmean(word.chance("text", word.best("text")) for word in self.words)

    def phrases(self, widest_gap: float = _PHRASE_GAP) -> list["TextLine"]:
        groups = [[self.words[0]]]
        for word in self.words[1:]:
            before = groups[-1][-1]
            if word.box[0] - before.box[2] > widest_gap * max(_height(word), _height(before)):
                groups.append([])
            groups[-1].append(word)
        return [TextLine(tuple(group)) for group in groups]


def _height(word: Node) -> float:
    return max(word.box[3] - word.box[1], 1)


def has_letters(text: str, count: int = 1) -> bool:
    """Whether so many letters follow each other."""
    return bool(re.search(rf"[^\W\d_]{{{count}}}", text))


def lines_of(words: Iterable[Node]) -> list[TextLine]:
    """Of one page, from the top."""
    lines: list[list[Node]] = []
    for word in sorted(words, key=lambda word: word.box[0]):
        fits = [(_levelness(word, line[-1]), line) for line in lines]
        fit, line = max(fits, key=lambda pair: pair[0], default=(0, []))
        if fit > _LEVEL:
            line.append(word)
        else:
            lines.append([word])
    return sorted((TextLine(tuple(line)) for line in lines), key=lambda line: line.centre[1])


def _levelness(word: Node, other: Node) -> float:
    shared = min(word.box[3], other.box[3]) - max(word.box[1], other.box[1])
    low, high = sorted((_height(word), _height(other)))
    return shared / low - _OTHER_SIZE * (1 - low / high) if high < _MOST_TALLER * low else 0


def words_beside(graph: SymbolGraph, staff: Node, is_below: bool) -> list[Node]:
    """All between a staff and the next one above or below it, or else the page's edge."""
    left, top, right, bottom = staff.box
    others = [
        other.centre[1]
        for other in graph.nodes("staff")
        if other.page == staff.page and other.box[0] < right and left < other.box[2]
    ]
    if is_below:
        first, last = bottom, min((y for y in others if y > bottom), default=float("inf"))
    else:
        first, last = max((y for y in others if y < top), default=0), top
    return [
        word
        for word in graph.nodes("text")
        if word.page == staff.page and first < word.centre[1] < last
        if left < word.box[2] and word.box[0] < right + STAFF_SPACE
    ]
