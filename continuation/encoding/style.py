"""What both models are told of the whole piece, and of each bar's place in its phrase."""

import re
from collections.abc import Sequence
from math import log2
from typing import NamedTuple

TEXTURES = ("", "piano", "song", "melody", "choir", "ensemble")
ERAS = ("", "baroque", "classical", "romantic", "popular", "folk")
MOODS = ("", "happy", "tense", "sad", "calm")
# Kind of piece -> the words for it in titles.
GENRES = {
    "": "", "waltz": "waltz|valse|walzer|walc|l[aä]ndler", "march": r"march|marsch|marsz|marcia",
    "minuet": "m[ie]nuet", "mazurka": "mazur|mazour|kujawiak|oberek", "polonaise": "polon[ae]",
    "polka": "polka|galop", "gavotte": "gavot|bourr[eé]", "sarabande": "saraband",
    "jig": r"gigue|giga|\bjigs?", "reel": r"\breels?|hornpipe|hpps", "rag": r"\brag|joplin",
    "nocturne": "nocturn|nokturn|berceuse|lullaby|wiegenlied", "study": r"[eé]tude|etiud|czerny",
}  # fmt: skip
CADENCES = ("", "none", "PAC", "IAC", "HC", "other")
CLOSINGS = ("", "goes on", "double bar", "the end")
LONGEST_PHRASE = 12  # bars; an end that is further off counts as this far


class Style(NamedTuple):
    """Indices into the lists above. 0 always means "not said"."""

    texture: int = 0
    era: int = 0
    genre: int = 0
    mood: int = 0


class Aim(NamedTuple):
    """Where a bar's phrase is going, and how fast and loud it is. 0 means "not said"."""

    bars_left: int = 0  # 1 in the bar that ends the phrase
    cadence: int = 0
    goal_key: int = 0  # 1 + the code of the key that the phrase ends in
    closing: int = 0
    tempo: int = 0
    level: int = 0  # 1 for ppp to 8 for fff


STYLE_SIZES = dict(zip(Style._fields, map(len, (TEXTURES, ERAS, GENRES, MOODS)), strict=True))
AIM_SIZES = dict(
    zip(Aim._fields, (LONGEST_PHRASE + 1, len(CADENCES), 25, len(CLOSINGS), 9, 9), strict=True)
)


class PhraseEnd(NamedTuple):
    bar: int  # an index
    cadence: str
    key: int  # its code, as `plan.key_code` gives it
    closing: str = "goes on"


def aimed(aims: Sequence[Aim], ends: Sequence[PhraseEnd]) -> list[Aim]:
    """The aims, each directed at the next of `ends`, which are in order."""
    result: list[Aim] = []
    for end in ends:
        goal = CADENCES.index(end.cadence), 1 + end.key, CLOSINGS.index(end.closing)
        result += [
            Aim(min(end.bar - index + 1, LONGEST_PHRASE), *goal, aim.tempo, aim.level)
            for index, aim in enumerate(aims[len(result) : end.bar + 1], len(result))
        ]
    return [*result, *aims[len(result) :]]


def tempo_class(quarters_a_minute: float) -> int:
    return min(max(round(3 * log2(quarters_a_minute / 40)) + 1, 1), 8)


def genre_of(title: str) -> int:
    found = (i for i, words in enumerate(GENRES.values()) if i and re.search(words, title.lower()))
    return next(found, 0)
