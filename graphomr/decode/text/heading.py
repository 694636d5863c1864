"""The title and the composer. What might be either is left empty."""

import re
import unicodedata
from dataclasses import dataclass

from graphomr.decode.instruments import is_only_an_instrument
from graphomr.decode.text.directions import METRONOME_MARK
from graphomr.decode.text.lines import TextLine, has_letters, lines_of, words_beside
from graphomr.decode.text.terms import is_term
from graphomr.graph import Node, Relation, SymbolGraph
from graphomr.symbols import STAFF_SPACE

_SMALLEST_TITLE = 1.9 * STAFF_SPACE  # a running head is smaller
_LOWEST = 2.5 * STAFF_SPACE  # above the staff
_HIGHEST_TEMPO = 6.5 * STAFF_SPACE
_HIGH_UP = 7 * STAFF_SPACE  # under a title, such words are a subtitle or a dedication
# Of the music's width. A word or two off the centre are likely a scrap of a longer line.
_OFF_CENTRE, _LINE_OFF_CENTRE = 0.09, 0.15
_TITLE_GAP = 2.5  # between its words, in heights of its letters
_SURELY_READ = 0.9
# A name in the middle of the page looks like a title, unless it has initials or is one of these.
_SURNAMES = """
albeniz bach bartok beethoven berlioz bizet brahms bruckner burgmuller chopin clementi corelli
couperin czerny debussy diabelli dvorak elgar faure franck grieg handel haendel haydn joplin kuhlau
liszt mahler mendelssohn mozart mussorgsky paganini pergolesi poulenc purcell rachmaninoff rameau
ravel rossini satie scarlatti schubert schumann scriabin strauss tchaikovsky telemann verdi vivaldi
wagner weber
""".split()
_PARTICLES = "van von de der di du la le da del y and und et".split()
_INITIALS = re.compile(r"([A-ZÀ-ÞА-Я][a-z]{0,2}\. ?-?)+[A-ZÀ-ÞА-Я][\w'’-]{2,}")
_CREDIT = re.compile(
    r"(?i)^((words|lyrics|text|worte|paroles|parole|testo|letra|слова) (and|&|und|et|e|y|и) )?"
    r"(music|musik|musique|musica|música|composed|муз\w*\.?)( (and|&|und) (words|lyrics|text))?"
    r"( by| von| de| di)?:? |^(by|von|par) "
)
_NO_COMPOSER = re.compile(
    r"(?i)\b(arr|arranged|bearb\w*|edited|ed|rev|revised|transcr\w*|words|lyrics?|text|poem|"
    r"paroles|letra|fingered|no|nr|vol|book|page|copyright|compo\w+|слова)\b|^(à|to|a) "
)
_CATALOGUE = re.compile(
    r"(?i)[,.]? ?\b([o0]p|opus|bwv|kv?|woo|hob|d)\b[. ]*\d.*|[(\[].*|,? \d{4} ?[-–].*"
)
_DEDICATION = re.compile(
    r"(?i)dedica|gewidmet|zugeeignet|d[ée]di[ée]"
    r"|^(à|a) (m\.|mr|mme|mlle|mon(s|\b)|mad[ae.]|la co[mn]t)"
    r"|посвящ|(ской|[ое]вой|иной|скому|[ое]ву|ину)\.?$"  # a name in the dative
)
_NUMBER_SIGN = re.compile(r"\bN[:?°º.o]{1,2} ?(?=\d)")
_LIFE_DATES = re.compile(r"\d{4} ?[-–] ?\d{4}")
_JUMBLED = re.compile(
    r"[a-z](?<!\bMc)(?<!\bMac)[A-Z]{2}|[A-Z]{2}[a-z]{2}|[^\W\d]\d[^\W\d]|[a-z]{2}[A-Z]\b"
)
# A capital apart from its word, unlike a key's or one after an apostrophe.
_SPACED_OUT = re.compile(r"(?<![Ii][Nn] )(?<!['’])\b[B-HJ-NP-Z] [A-Z]{2}")
_ROMAN = re.compile(r"[IVXLC]+\.?")
_RIGHT_OF_CENTRE, _FLUSH = 0.65, 8 * STAFF_SPACE  # a share of the page's width
_LEAST_INDENT = 2 * STAFF_SPACE
_PROSE = re.compile(r" [a-zà-ÿа-я]{3,} ")  # which a row of chord symbols is not
_LEFT_OF_CENTRE = 0.3
_CLEARLY_LARGER = 1.1
_LONGEST_NAME = 6  # words


@dataclass(frozen=True)
class Heading:
    title: str
    composer: str
    instrument: str  # of a single part, which prints its name here
    words: frozenset[Node]  # all that stand in the heading, whatever they mean


def heading(graph: SymbolGraph, system: Node) -> Heading:
    above = _Above(graph, system)
    named = [phrase for phrase in above.flush_right if _name(phrase.text)]
    known = [phrase for phrase in (*named, *above.central) if _is_surely_a_name(phrase.text)]
    composer = next(iter([*known, *named]), None)
    instrument = None
    if len(graph.sources(system, Relation.IN_SYSTEM, "staff")) == 1:
        instrument = next((p for p in above.legible if is_only_an_instrument(p.text)), None)
    title = above.title(excluded=[*known, instrument])
    credits = [phrase for phrase in (title, composer, instrument) if phrase]
    beside = [*(above.under_a_title() if title else ()), *(above.flush_right if composer else ())]
    credits += [phrase for phrase in beside if not _has_term(phrase.text)]
    return Heading(
        _NUMBER_SIGN.sub("No. ", title.text).rstrip(".") if title else "",
        _name(composer.text) if composer else "",
        instrument.text.rstrip(".") if instrument else "",
        frozenset(word for phrase in credits for word in phrase.words),
    )


def left_margin(graph: SymbolGraph, system: Node) -> float:
    """Where the systems of its page start, or those of its side of a spread."""
    on_page = (other for other in graph.nodes("system") if other.page == system.page)
    return min(other.box[0] for other in on_page if other.box[2] > system.box[0])


class _Above:
    """The phrases over a piece's first system, by where they stand."""

    def __init__(self, graph: SymbolGraph, system: Node) -> None:
        self._indent, self._top, self._right, _ = system.box
        # A first system is indented, and its heading is centred over the others.
        self._left = left_margin(graph, system)
        staff = graph.sources(system, Relation.IN_SYSTEM, "staff")[0]
        words = [
            word
            for word in words_beside(graph, staff, is_below=False)
            if word.box[3] < self._top - _LOWEST and not METRONOME_MARK.fullmatch(word.best("text"))
        ]
        self._all = [phrase for line in lines_of(words) for phrase in line.phrases(_TITLE_GAP)]
        self.legible = [p for p in self._all if p.chance > _SURELY_READ and _is_spelled(p.text)]
        self.central = list(filter(self._is_central, self.legible))
        self.flush_right = list(filter(self._is_flush_right, self.legible))

    def under_a_title(self) -> list[TextLine]:
        """Subtitles, dedications and poets. A tempo stands lower, and over the first notes."""
        is_indented = self._indent > self._left + _LEAST_INDENT
        return [
            phrase
            for phrase in self._all
            if phrase.box[3] < self._top - _HIGH_UP
            or (is_indented and phrase.box[0] < self._indent)
            or (phrase in self.central and _PROSE.search(phrase.text))
        ]

    def title(self, excluded: list[TextLine | None]) -> TextLine | None:
        fitting = [p for p in self.central if p not in excluded and self._may_be_a_title(p)]
        title = max(fitting, key=lambda phrase: phrase.height, default=None)
        # If the largest words could not be read, the next largest are still no title.
        unread = [p for p in self._all if p not in self.legible and has_letters(p.text, 3)]
        heights = [p.height for p in unread if _LEFT_OF_CENTRE < self._across(p) < _RIGHT_OF_CENTRE]
        return None if title and max(heights, default=0) > _CLEARLY_LARGER * title.height else title

    def _across(self, phrase: TextLine) -> float:
        return (phrase.centre[0] - self._left) / (self._right - self._left)

    def _is_central(self, phrase: TextLine) -> bool:
        slack = _LINE_OFF_CENTRE if len(phrase.words) > 2 else _OFF_CENTRE
        return abs(self._across(phrase) - 0.5) < slack and not _DEDICATION.search(phrase.text)

    def _is_flush_right(self, phrase: TextLine) -> bool:
        return self._across(phrase) > _RIGHT_OF_CENTRE and self._right - phrase.box[2] < _FLUSH

    def _may_be_a_title(self, phrase: TextLine) -> bool:
        is_numbers = _ROMAN.fullmatch(phrase.text) or _LIFE_DATES.search(phrase.text)
        is_tempo = phrase.box[3] >= self._top - _HIGHEST_TEMPO and _has_term(phrase.text)
        return phrase.height > _SMALLEST_TITLE and not is_numbers and not is_tempo


def _has_term(text: str) -> bool:
    return any(map(is_term, text.split()))


def _is_spelled(text: str) -> bool:
    """Letters that the reader doesn't know come out as a jumble of cases and digits."""
    is_eastern = any(unicodedata.east_asian_width(letter) == "W" for letter in text)
    is_garbled = _JUMBLED.search(text) or _SPACED_OUT.search(text)
    return (has_letters(text, 3) or is_eastern) and not is_garbled


def _name(text: str) -> str:
    """Without "Music by", an opus number and dates; empty if that leaves no person's name."""
    name = _CATALOGUE.sub("", _CREDIT.sub("", text)).strip(" .,")
    words = [word for word in name.split() if word not in _PARTICLES]
    is_folk = name.lower().startswith(("trad", "anon"))
    is_capitalised = 0 < len(words) <= _LONGEST_NAME and all(word[0].isupper() for word in words)
    is_other = _NO_COMPOSER.search(name) or re.search(r"\d", name) or is_only_an_instrument(name)
    is_name = is_capitalised and has_letters(name, 3) and not is_other and not _has_term(name)
    return name if is_folk or is_name else ""


def _is_surely_a_name(text: str) -> bool:
    name = _name(text)
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    is_famous = re.split(r"[ .]", plain.split(",")[0])[-1] in _SURNAMES
    has_initials = _INITIALS.fullmatch(name) and not name.startswith(("St.", "Mr.", "Mrs.", "Dr."))
    return bool(name and (is_famous or has_initials or _CREDIT.match(text)))
