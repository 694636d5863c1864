"""Verses: the lines under a staff whose syllables stand under its notes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphomr.decode.text.lines import TextLine, has_letters, lines_of
from graphomr.decode.text.terms import is_dynamic, is_term
from graphomr.graph import Node
from graphomr.pairing import pair_in_order
from graphomr.symbols import STAFF_SPACE
from xunpu.score.repeats import jump_in

_FIRST_WITHIN = 7.5 * STAFF_SPACE  # under the staff
_NEXT_WITHIN = 4 * STAFF_SPACE  # from one verse's middle to the next's
_FURTHEST_NOTE = 3.2 * STAFF_SPACE
_SYLLABLE = re.compile(r"([^\s\-_–—]+)( ?[-–—]|_(?=\w))?")
_IMPRINT = re.compile(r"(?i)©|copyright|www\.|\d{4}")
_VERSE_NUMBER = re.compile(r"^\(?\d+[.)]\s*")
_MOSTLY_SUNG, _FEW_TERMS = 0.7, 0.3  # shares of a line that is a verse
_ELIDED_WITHIN = 1.2 * STAFF_SPACE


class Syllable(NamedTuple):
    text: str  # ends in "-" if its word goes on
    left: float
    right: float
    is_hyphenated: bool  # a low line may instead join two words on one note


class LyricLine(NamedTuple):
    line: TextLine
    sung: dict[Node, str]  # by head


def verses_under(
    staff: Node, words: list[Node], heads: Sequence[Node], fewest: int
) -> list[LyricLine]:
    """From the top. `heads` may take a syllable each; the first verse has `fewest` or more."""
    verses: list[LyricLine] = []
    reach = staff.box[3] + _FIRST_WITHIN
    for line in lines_of(word for word in words if not is_dynamic(word.best("text"))):
        if line.centre[1] > reach:
            break
        syllables = [] if _IMPRINT.search(line.text) or _is_a_jump(line) else _syllables(line)
        sung = _sung(syllables, heads)
        terms = sum(is_term(word.best("text")) for word in line.words)
        long = sum(has_letters(text, 2) or not text.isascii() for text in sung.values())
        is_enough = long >= (1 if verses else fewest)
        if (
            is_enough
            and len(sung) > _MOSTLY_SUNG * len(syllables)
            and terms < _FEW_TERMS * len(line.words)
        ):
            verses.append(LyricLine(line, sung))
            reach = line.centre[1] + _NEXT_WITHIN
    return verses


def _is_a_jump(line: TextLine) -> bool:
    """Such as "Fine" or "Da Capo", which may stand where a further verse would."""
    return line.text[0].isupper() and bool(jump_in(line.text)) and len(line.phrases()) == 1


def _syllables(line: TextLine) -> list[Syllable]:
    found: list[Syllable] = []
    for word in line.words:
        text, (left, _, right, _) = word.best("text"), word.box
        if text[0] in "-–—" and found and found[-1].text[-1].isalpha():
            found[-1] = found[-1]._replace(text=found[-1].text + "-", is_hyphenated=True)
        # A hyphen that was seen further on is no part of the word's box.
        width = (right - left) / max(len(text.removesuffix("-")), 1)
        for part in _SYLLABLE.finditer(text):
            said = _VERSE_NUMBER.sub("", part[1])
            if has_letters(said):
                start, end = (left + width * at for at in (part.end(1) - len(said), part.end(1)))
                found.append(
                    Syllable(said + "-" * bool(part[2]), start, end, part[2] not in (None, "_"))
                )
    return found


def _sung(syllables: list[Syllable], heads: Sequence[Node]) -> dict[Node, str]:
    """A syllable is centred under its note, or starts there if it is held over several."""
    if not syllables or not heads:
        return {}
    xs = np.array([head.centre[0] for head in heads])
    lefts, rights = (np.array([[s.left, s.right] for s in syllables]).T)[:, :, None]
    apart = np.minimum(np.abs((lefts + rights) / 2 - xs), np.abs(lefts + STAFF_SPACE - xs) + 3)
    fits = np.maximum(1 - apart / _FURTHEST_NOTE, 0)
    owners = {row: column for row, column in pair_in_order(fits) if fits[row, column] > 0}
    sung: dict[Node, str] = {}
    for row, syllable in enumerate(syllables):
        if row in owners:
            head = heads[owners[row]]
        elif (partner := _elided_with(row, syllables, owners)) is not None:
            head = heads[owners[partner]]
        else:
            continue
        sung[head] = f"{sung[head].rstrip('-')} {syllable.text}" if head in sung else syllable.text
    return sung


def _elided_with(row: int, syllables: list[Syllable], owners: dict[int, int]) -> int | None:
    """Two words may share a note. The closer neighbour that has one, if it is close."""
    gaps = {
        other: max(syllables[other].left, syllables[row].left)
        - min(syllables[other].right, syllables[row].right)
        for other in (row - 1, row + 1)
        if other in owners and not syllables[min(row, other)].is_hyphenated
    }
    nearest = min(gaps, key=lambda other: gaps[other], default=None)
    return nearest if nearest is not None and gaps[nearest] < _ELIDED_WITHIN else None
