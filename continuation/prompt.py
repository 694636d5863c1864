"""A request in English, as controls. Nothing is guessed: other words are handed back."""

import re
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any, get_args

from continuation.controls import Genre
from xunpu.errors import OptionError
from xunpu.score import Key
from xunpu.score.pitch import MODES

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
_NUMBERS += "thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_NUMBER_OF = {word: n for n, word in enumerate(_NUMBERS, 1)}
_NUMBER_OF |= {word: 10 * n for n, word in enumerate(_TENS, 2)}
_NUMBER = rf"(\d{{1,4}}|(?:(?:{'|'.join(_TENS)})[ -])?(?:{'|'.join(_NUMBER_OF)}))"
_KEPT = "(?:keep|same|change) (?:the |its )?(?:rhythm|style|pattern|feel|melody|motif)"
_CLOSE = "(?:clos(?:e|ing)|end(?:ing)?|finish(?:ing)?|stop(?:ping)?) on"
_WORDS: dict[tuple[str, str], str] = {
    ("energy", "up"): "energetic|energy|dramatic|drama|intense|intensity|louder|loud|stronger"
    "|bigger|build|exciting|powerful|livelier|lively",
    ("energy", "down"): "softer|soft|quieter|quiet|gentler|gentle|relaxed|fade|wind down|calm down",
    ("density", "denser"): "denser|dense|busier|busy|fuller|thicker|richer|florid|notes|movement",
    ("density", "sparser"): "sparser|sparse|simpler|simple|thinner|lighter|spacious|space|minimal",
    ("mood", "happy"): "happier|happy|cheerful|joyful|brighter|bright|hopeful|playful",
    ("mood", "sad"): "sadder|sad|melancholic|melancholy|darker|dark|mournful|wistful",
    ("mood", "tense"): "tenser|tense|angry|stormy|anxious|agitated|ominous",
    ("mood", "calm"): "calmer|calm|peaceful|serene|dreamy|tranquil",
    ("similarity", "high"): f"{_KEPT}|similar|very close|faithful",
    ("similarity", "low"): "different|contrasting|contrast|adventurous|exploratory|surprising",
    ("ending", "open"): f"{_CLOSE} (?:the )?dominant|open ending|open|half cadence|unresolved"
    "|unfinished",
    ("ending", "closed"): f"{_CLOSE} (?:the )?tonic|(?:perfect|authentic|full) (?:cadence|close)"
    "|closed ending|closed|close|conclusive|resolve|finish",
    ("pace", "faster"): "faster|fast|quicker|quick|speed up",
    ("pace", "slower"): "slower|slow down|slowly|slow",
}
_OPPOSITE_PAIRS = (
    ("up", "down"),
    ("denser", "sparser"),
    ("high", "low"),
    ("open", "closed"),
    ("happy", "sad"),
    ("tense", "calm"),
    ("faster", "slower"),
)
_OPPOSITE = dict(_OPPOSITE_PAIRS) | {b: a for a, b in _OPPOSITE_PAIRS}
_GENRE_WORDS = {"minuet": "m[ie]nuet(?:to)?", "jig": "(?:jig|gigue)", "rag": "rag(?:time)?",
                "study": "(?:study|[eé]tude)", "nocturne": "(?:nocturne|lullaby)"}  # fmt: skip
_FORMS = {
    "ternary|contrasting middle(?: section)?,? (?:and )?(?:then )?(?:the|a) return": "ABA",
    "rondo": "ABACA",
    "binary": "AB",
}
_CHORD = r"[A-G][\w#♯♭/+°ø()]*"
# Chords after the word "chords", or with barlines between them.
_CHART = re.compile(
    rf"\b[Cc]hords?:? +({_CHORD}(?:[ ,|]+{_CHORD})*)"
    rf"|\b((?:{_CHORD} +)*{_CHORD} *\| *{_CHORD}(?:[ |]+{_CHORD})*)"
)
_LESS = r"less|fewer|lower|reduce|not (?:so|as|too)"
_NOT = r"not|no|never|without|don'?t"
_REWRITING = r"\b(?:rewrite|redo|replace|anew|again)\b"
_ORDER_TO_REWRITE = (
    r"(?<!n't )(?<!not )\b(?:rewrite|redo|replace|anew|hand only|(?:only|write) the \w+[- ]hand)\b"
)
_GOING_ON = rf"\b(?:continue|extend|go on|{_NUMBER}[ -]?(?:more )?(?:bars?|measures?|sec\w*))\b"
_FILLER = """
a about add also an and any at bar bars be become bit but by can continue do end ending evolve for
get go going in into it its just let little long make me more much music new next of on over pattern
piece please slightly some something than that the then this to too up very with write you
accompaniment accompany again anew compose follow form harmonise harmonize like only redo replace
rewrite style these tune
""".split()
_CLAUSE = re.compile(r"[,;.!]|\b(?:but|and|then)\b")


@dataclass(frozen=True)
class Request:
    controls: dict[str, Any]  # fields of `Controls`
    pace: float  # what the tempo is to be multiplied by
    unknown: tuple[str, ...]
    bars: str = ""  # the printed numbers of those to rewrite, such as "11-12", or "last 4"
    hand: str = ""  # left or right
    style: str = ""  # of an accompaniment: piano or choir
    says_to_rewrite: bool = False  # in so many words, and not just by naming bars or a hand


def parse_prompt(text: str) -> Request:
    """ "Less busy" asks for the opposite of busy, and "not busier" for no change."""
    found: dict[str, Any] = {}
    unknown: list[str] = []
    where: dict[str, str] = {}
    text = _take_capitals(text.replace("’", "'"), found)
    for clause in _CLAUSE.split(_take_places(text.lower(), where)):
        clause = _take_amounts(clause, found)
        is_negated = False
        for (control, value), words in _WORDS.items():
            while match := re.search(rf"\b(?:{words})\b", clause):
                before, wanted = clause[: match.start()], value
                if match[0].startswith("change"):
                    wanted = _OPPOSITE[wanted]
                if re.search(rf"\b(?:{_LESS})\b", before):
                    wanted, is_negated = _OPPOSITE[wanted], True
                elif re.search(rf"\b(?:{_NOT})\b", before):
                    has_middle = control in ("energy", "density", "mood", "pace")
                    wanted, is_negated = "same" if has_middle else _OPPOSITE[wanted], True
                found[control], clause = wanted, before + clause[match.end() :]
        clause = re.sub(rf"\b(?:{_LESS}|{_NOT})\b", "", clause) if is_negated else clause
        unknown += [word for word in re.findall(r"[\w']+", clause) if word not in _FILLER]
    pace = {"faster": 1.2, "slower": 0.8}.get(found.pop("pace", ""), 1.0)
    is_order = re.search(_ORDER_TO_REWRITE, text, re.IGNORECASE) is not None
    return Request(found, pace, tuple(dict.fromkeys(unknown)), says_to_rewrite=is_order, **where)


def _take_capitals(text: str, found: dict[str, Any]) -> str:
    """A form and a chart, which capitals tell from words; what is left of the text."""
    if match := _CHART.search(text):
        found["chords"], text = (match[1] or match[2]).replace(",", " "), text.replace(match[0], "")
    if match := re.search(r"\bA[A-D]{1,11}\b", text):
        found["form"], text = match[0], text.replace(match[0], "")
    for words, form in _FORMS.items():
        if match := re.search(rf"\b(?:{words})\b", text, re.IGNORECASE):
            found["form"], text = found.get("form", form), text.replace(match[0], "")
    return text


def _take_places(text: str, where: dict[str, str]) -> str:
    """The bars and the hand to write, and for whom; what is left of the text.

    Bars and hands that a request to go on speaks of are not there to be written over.
    """
    if match := re.search(r"\b(?:choir|satb|four (?:voices|parts)|(piano))\b", text):
        where["style"], text = match[1] or "choir", text.replace(match[0], "")
    if re.search(_GOING_ON, text) and not re.search(_REWRITING, text):
        return text
    number = r"(\d{1,4}[a-z]?)\b"
    bars = rf"\b(?:bars?|measures?) {number}(?: ?([-–]|to|and|through) ?{number})?"
    if match := re.search(rf"(?<!like )(?<!after )(?<!as in )(?<!style of ){bars}", text):
        where["bars"], text = _stretch(match), text.replace(match[0], "")
    last = rf"\b(?:last|final) (?:{_NUMBER} )?(?:bars?|measures?)\b"
    if re.search(_REWRITING, text) and (match := re.search(last, text)):
        where["bars"], text = f"last {_amount(match[1] or 'one')}", text.replace(match[0], "")
    keep = r"keep(?:ing)?|leave|(?:don'?t|do not) (?:change|touch|rewrite)"
    kept = rf"\b(?:{keep}) (?:the|my) (?:(left|right)[- ]hand|melody(?=.*\bhand\b))(?: alone)?"
    if match := re.search(kept, text):
        where["hand"], text = "right" if match[1] == "left" else "left", text.replace(match[0], "")
    if match := re.search(r"\b(left|right)[- ]hand\b", text):
        where["hand"], text = match[1], text.replace(match[0], "")
    return text


def _stretch(bars: re.Match[str]) -> str:
    """ "Bars 3 and 7" does not give leave to write over those between."""
    first, link, last = bars.groups()
    is_a_list = link == "and" and not bars.string[: bars.start()].endswith("between ")
    if is_a_list and int(last.rstrip(ascii_lowercase)) > int(first.rstrip(ascii_lowercase)) + 1:
        raise OptionError(f"{bars[0]} lie apart: rewrite one at a time, or {first} to {last}")
    return f"{first}-{last}" if last else first


def _amount(text: str) -> int:
    return sum(_NUMBER_OF.get(word) or int(word) for word in re.split("[ -]", text))


def _take_amounts(clause: str, found: dict[str, Any]) -> str:
    """Lengths, tempo and key; what is left of the clause. A negated one is not understood."""
    units = {"bars": "bars?|measures?", "seconds": "seconds?|secs?", "to_tempo": "bpm"}
    if re.search(rf"\b(?:{_NOT})\b", clause):
        return clause
    for control, unit in units.items():
        if match := re.search(rf"(?<![\w-]){_NUMBER}[ -]?(?:more )?(?:{unit})\b", clause):
            found[control], clause = _amount(match[1]), clause.replace(match[0], "")
    for genre in get_args(Genre):
        if match := re.search(rf"\b{_GENRE_WORDS.get(genre, genre)}\b", clause):
            found["genre"], clause = genre, clause.replace(match[0], "")
    key = rf"[a-g](?:[#b♯♭]|[- ]flat|[- ]sharp)? (?:{'|'.join(MODES)})"
    any_key = r"a \w+ (?:key|mode)\b"  # "a minor key" is not A minor
    if match := re.search(rf"\b(?:modulate )?(?:to|in) (?!{any_key})({key})", clause):
        found["to_key"], clause = Key.parse(match[1]), clause.replace(match[0], "")
    return clause
