"""What the words on the page are: titles, lyrics, chord symbols or directions."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from graphomr.decode.layout import Bar, Place
from graphomr.graph import Node, SymbolGraph
from graphomr.symbols import STAFF_SPACE
from xunpu.score import Note

# Misread words are mended towards these, and a line that has one is no lyric.
_TERMS = """
accel. adagio agitato allegretto allegro andante andantino animato assai brio calando cantabile
capo coda cresc. crescendo decresc. dim. dimin. diminuendo dolce espress. espressivo forza grave
grazioso larghetto largo legato leggiero lento maestoso marcato meno menuetto moderato molto morendo
mosso pizz. arco poco presto rall. rinf. rit. ritard. riten. rubato sempre senza smorz. sostenuto
sotto staccato stretto tempo ten. tranquillo trio vivace
""".split()
_JUMPS = {
    r"d\.? ?c\b|da capo": "dacapo",
    r"d\.? ?s\b|dal segno": "dalsegno",
    r"^fine\.?$": "fine",
    "to coda": "tocoda",
}
# Only the commoner suffixes, since a misread word may pass for a rare one.
_CHORD_SYMBOL = re.compile(r"[A-G][#b]?(m?[679]?|maj7|dim7?|m7b5|aug|sus[24])(/[A-G][#b]?)?")
_WORD = re.compile(r"[^\W\d_]{3}")
_NOT_WORDS = re.compile(
    r"[\W\d]*([PLRS£]\w?[ec]d|[spfmrz]+|tr)[\W\d]*"
)  # signs with readers of their own


def heading(graph: SymbolGraph, bar: Bar) -> tuple[str, str]:
    """The title and composer printed over the system that `bar` opens."""
    left, top, right, _ = bar.system.box
    above = [
        system.box[3]
        for system in graph.nodes("system")
        if system.page == bar.node.page and system.box[3] < top and system.box[2] > left
    ]
    texts = [
        node
        for node in graph.nodes("text")
        if node.page == bar.node.page and re.search(r"[^\W\d_]{2}", node.best("text"))
        if max(above, default=0) < node.box[1] and node.box[3] < top - 2 * STAFF_SPACE
    ]

    def across(node: Node) -> float:
        return (node.centre[0] - left) / (right - left)

    words = [node for node in texts if _WORD.search(node.best("text"))]
    central = [n for n in words if 0.3 < across(n) < 0.65 and _height(n) > 1.9 * STAFF_SPACE]
    title = max(central, key=_height, default=None)
    flush_right = [n for n in words if across(n) > 0.7 and right - n.box[2] < 6 * STAFF_SPACE]
    composer = min(flush_right, key=lambda node: node.box[1], default=None)
    return _whole_line(title, texts), composer.best("text") if composer else ""


def _whole_line(word: Node | None, texts: list[Node]) -> str:
    """The words of a title are often set so far apart that each is found alone."""
    line = [word] if word else []
    for node in sorted(texts, key=lambda n: abs(n.centre[0] - line[0].centre[0])) if line else ():
        gap = min(max(node.box[0] - other.box[2], other.box[0] - node.box[2]) for other in line)
        is_level = abs(node.box[3] - line[0].box[3]) < 0.4 * _height(line[0]) < 0.7 * _height(node)
        line += [node] * (node not in line and is_level and gap < 2.5 * _height(line[0]))
    return " ".join(node.best("text") for node in sorted(line, key=lambda n: n.box[0])).rstrip(".")


def _height(node: Node) -> float:
    return node.box[3] - node.box[1]


def _mended(word: str) -> str:
    close = get_close_matches(word.lower(), _TERMS, 1, 0.8) if len(word) > 4 else []
    if not close or word.lower().rstrip(".,") == close[0].rstrip("."):
        return word
    return close[0].capitalize() if word[0].isupper() else close[0]


def _is_term(text: str) -> bool:
    return any(
        _mended(word).lower().rstrip(".,") in (t.rstrip(".") for t in _TERMS)
        for word in text.split()
    )


def lyric_nodes(bars: list[Bar], place: Place) -> list[Node]:
    """In one system's bars, the first line of words that runs under a singer's staff."""
    below = [n for bar in bars for n in bar.of_type(place, "text") if int(n.best("step")) < 0]
    below = [node for node in below if not _is_term(node.best("text"))]
    for first in sorted(below, key=lambda node: node.centre[1]):
        line = [node for node in below if abs(node.centre[1] - first.centre[1]) < STAFF_SPACE]
        if sum(len(re.findall(r"[^\W\d_]{2,}", node.best("text"))) for node in line) >= 3:
            return line
    return []


def syllables(line: list[Node], notes: dict[Node, Note]) -> Iterator[tuple[Note, str]]:
    """Each syllable with the note above it. A gap after a syllable's hyphen loses no hyphen."""
    found: list[tuple[float, str]] = []
    for node in sorted(line, key=lambda node: node.column):
        text, (left, _, right, _) = node.best("text"), node.box
        for part in re.finditer(r"([^\s\-_–]+)( ?[-–])?", text):
            middle = (part.start(1) + part.end(1)) / 2 / len(text)
            found.append((left + middle * (right - left), part[1] + "-" * bool(part[2])))
    free = sorted((head for head in notes if not notes[head].grace), key=lambda head: head.column)
    for x, syllable in found:
        head = min(free, key=lambda head: abs(head.centre[0] - x), default=None)
        if head and abs(head.centre[0] - x) < 3 * STAFF_SPACE and re.search(r"[^\W\d]", syllable):
            free = [later for later in free if later.column > head.column + 0.5]
            yield notes[head], syllable


def meanings(node: Node, system: Node) -> Iterator[tuple[str, str]]:
    """Directions, as kind and text, for words that are neither a heading nor a lyric."""
    text = node.best("text")
    symbol = text.replace(" ", "").replace("♭", "b").replace("♯", "#")
    if _CHORD_SYMBOL.fullmatch(symbol) and int(node.best("step")) > 8:
        yield "chord", symbol
    elif jump := next((j for words, j in _JUMPS.items() if re.search(words, text.lower())), None):
        yield "jump", jump
    elif _is_term(text):
        words = re.sub(r"\(.*|\S* ?=.*|^[pf]+ ", "", text).split()  # less metronome marks, dynamics
        yield "words", " ".join(map(_mended, words)) or text
    elif (
        re.search(r"[A-Za-z]{4}", text)
        and not _NOT_WORDS.fullmatch(text)
        and node.chance("text", text) > 0.95
        and node.box[1] < system.box[3]  # further down are footnotes and the printer's name
    ):
        yield "words", text
