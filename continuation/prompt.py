"""A request in English, as controls. Nothing is guessed: other words are handed back."""

import re
from dataclasses import dataclass
from typing import Any

from xunpu.score import Key

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
_NUMBER_OF = {word: n for n, word in enumerate(_NUMBERS, 1)} | {
    "sixteen": 16,
    "twenty": 20,
    "thirty": 30,
}
_NUMBER = rf"(\d{{1,4}}|{'|'.join(_NUMBER_OF)})"
_KEPT = "(?:keep|same|change) (?:the |its )?(?:rhythm|style|pattern|feel|melody|motif)"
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
    ("ending", "open"): "open ending|open|half cadence|unresolved|unfinished",
    ("ending", "closed"): "closed ending|closed|conclusive|resolve|finish|end on the tonic",
    ("pace", "faster"): "faster|quicker|speed up",
    ("pace", "slower"): "slower|slow down",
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
_LESS = r"less|fewer|lower|reduce|not (?:so|as|too)"
_NOT = r"not|no|never|without|don'?t"
_FILLER = """
a about add also an and any at bar bars be become bit but by can continue do end ending evolve for
get go going in into it its just let little long make me more much music new next of on over pattern
piece please slightly some something than that the then this to too up very with write you
""".split()
_CLAUSE = re.compile(r"[,;.!]|\b(?:but|and|then)\b")


@dataclass(frozen=True)
class Request:
    controls: dict[str, Any]  # fields of `Controls`
    pace: float  # what the tempo is to be multiplied by
    unknown: tuple[str, ...]


def parse_prompt(text: str) -> Request:
    """ "Less busy" asks for the opposite of busy, and "not busier" for no change."""
    found: dict[str, Any] = {}
    unknown: list[str] = []
    for clause in _CLAUSE.split(text.lower().replace("’", "'")):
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
    return Request(found, pace, tuple(dict.fromkeys(unknown)))


def _take_amounts(clause: str, found: dict[str, Any]) -> str:
    """Lengths, tempo and key; what is left of the clause. A negated one is not understood."""
    units = {"bars": "bars?|measures?", "seconds": "seconds?|secs?", "to_tempo": "bpm"}
    if re.search(rf"\b(?:{_NOT})\b", clause):
        return clause
    for control, unit in units.items():
        if match := re.search(rf"(?<![\w-]){_NUMBER}[ -]?(?:more )?(?:{unit})\b", clause):
            found[control], clause = (
                _NUMBER_OF.get(match[1]) or int(match[1]),
                clause.replace(match[0], ""),
            )
    if match := re.search(
        r"\b(?:modulate )?(?:to|in) ([a-g](?:[#b♯♭]|[- ]flat|[- ]sharp)? (?:major|minor))", clause
    ):
        found["to_key"], clause = Key.parse(match[1]), clause.replace(match[0], "")
    return clause
