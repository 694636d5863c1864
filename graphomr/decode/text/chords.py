"""Chord symbols: the lines over a staff that consist mostly of them."""

import re
from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from graphomr.decode.text.lines import TextLine, has_letters, lines_of, words_beside
from graphomr.graph import Node, Relation, SymbolGraph
from graphomr.symbols import STAFF_SPACE
from xunpu.errors import OptionError
from xunpu.score import Chord
from xunpu.score.repeats import jump_in

_HIGHEST = 9 * STAFF_SPACE  # over the staff, where a second row of them may stand
_SHORTEST_VERSE = 6  # phrases in a line
_NO_CHORD = re.compile(r"N\.?C\.?")
# What the reader takes a symbol's signs for, applied in this order.
_MISREADINGS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"^[1-3]\.?(?=[A-G])", ""),  # an ending's number
    (r"^[(\[]|[)\],.:]+$", ""),
    (r"^8", "B"),
    (r"^c(?=$|[m67/#+])", "C"),
    (r"^6(?=[m67/])", "G"),
    (r"(?<=/)[a-g]", lambda bass: bass[0].upper()),
    (r"(?<=[A-Gm])[?>’'”](?=$|/)", "7"),
    (r"(?<=[A-G])[hþ](?=$|[m\d/+])", "b"),
    (r"(?<=[A-G#b♯♭])0(?=7?$)", "o"),
    ("rn", "m"),
    ("[dD]i[mn]", "dim"),
    ("ma[ijJ]", "maj"),
    ("(?i:sus)", "sus"),
)
_MINOR_BY_A_DASH = re.compile(r"[A-G][#b♯♭]?-")  # after any other symbol, a dash means nothing
_NEXT_ROOT = re.compile(r"(?<=[^/(])(?=[A-G])")  # in symbols so close that they were read as one


class Symbol(NamedTuple):
    word: Node
    x: float
    chord: Chord | None  # None is "N.C."


def chord_symbols(
    graph: SymbolGraph, staves: Iterable[Node], taken: Container[Node]
) -> dict[Node, list[Symbol]]:
    """By staff. A score whose only candidates are letters in order has rehearsal marks."""
    found = {staff: _over(graph, staff, taken) for staff in staves}
    names = [symbol.word.best("text") for symbols in found.values() for symbol in symbols]
    is_lettering = all(len(name) == 1 for name in names) and _are_in_order(graph, found)
    is_stray = len(names) < max(2, len(graph.nodes("system")) / 2)
    return {} if is_lettering or is_stray else found


def _are_in_order(graph: SymbolGraph, found: dict[Node, list[Symbol]]) -> bool:
    """A full score repeats a system's letters over each choir of instruments."""
    rows = dict.fromkeys(
        (graph.targets(staff, Relation.IN_SYSTEM)[0], "".join(s.word.best("text") for s in symbols))
        for staff, symbols in found.items()
    )
    letters = [letter for _, row in rows for letter in row]
    return letters == sorted(set(letters))


def _over(graph: SymbolGraph, staff: Node, taken: Container[Node]) -> list[Symbol]:
    words = [word for word in words_beside(graph, staff, is_below=False) if word not in taken]
    found = []
    for line in lines_of(word for word in words if word.box[3] > staff.box[1] - _HIGHEST):
        jumps = _abbreviated_jumps(line)
        read = [_symbols(word) for word in line.words if word not in jumps]
        if 2 * sum(map(bool, read)) >= sum(has_letters(word.best("text")) for word in line.words):
            found += [symbol for symbols in read for symbol in symbols]
        elif len(phrases := line.phrases()) < _SHORTEST_VERSE:
            # Beside a tempo's words, but not the "A" or "Am" of a verse.
            alone = [phrase.words[0] for phrase in phrases if len(phrase.words) == 1]
            alone = [word for word in alone if word not in jumps and word.best("text")[-1] != "-"]
            found += [s for word in alone for s in _symbols(word)]
    return sorted(found, key=lambda symbol: symbol.x)


def _abbreviated_jumps(line: TextLine) -> list[Node]:
    """The words of "D.C." and "D. S.", whose letters are no chords."""
    jumps = (phrase for phrase in line.phrases() if jump_in(phrase.text))
    return [word for phrase in jumps for word in phrase.words if "." in word.best("text")]


def _symbols(word: Node) -> list[Symbol]:
    text, (left, _, right, _) = word.best("text"), word.box
    if _NO_CHORD.fullmatch(text):
        return [Symbol(word, left, None)]
    if chord := _chord(text):
        return [Symbol(word, left, chord)]
    names = _NEXT_ROOT.split(text)
    chords = [_chord(name) for name in names]
    if not all(chords) or (text.isupper() and text.isalpha()):
        return []
    shares = (len("".join(names[:index])) / len(text) for index in range(len(names)))
    return [Symbol(word, left + s * (right - left), c) for s, c in zip(shares, chords, strict=True)]


def _chord(text: str) -> Chord | None:
    if text in ("Do", "Go") or text.isdigit():
        return None
    for misread, right in _MISREADINGS:
        text = re.sub(misread, right, text)
    try:
        return Chord.parse(text if _MINOR_BY_A_DASH.fullmatch(text) else text.removesuffix("-"))
    except OptionError:
        return None
