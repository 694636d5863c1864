"""What a printed part name says: the instrument, and how far it sounds from what is written."""

import re
import unicodedata
from functools import lru_cache

from xunpu.formats.instruments import ON_TWO_STAVES, VOICE, program_named
from xunpu.formats.signs import interval_of

_ABBREVIATIONS = {
    "picc|kl ?fl|kleine floten?|p(eti)?te fl(ute)?": "piccolo", "fl|gr fl": "flute",
    "ob|hb|hob|htb": "oboe", "e ?hn?|engl? h[nr]|c ?i|c ingl?": "english horn",
    "b ?cl|bass ?cl|bassklarinette": "bass clarinet",
    "cl|clar|kl|klar": "clarinet", "cbsn|c ?fg|kfg": "contrabassoon",
    "s(op)? sax|sa(x|ss)[a-z]* sop[a-z]*": "soprano saxophone",
    "a sax|sa(x|ss)[a-z]* (contr)?alto": "alto saxophone",
    "t(en)? sax|sa(x|ss)[a-z]* ten[a-z]*": "tenor saxophone",
    "b(ari?)? sax|sa(x|ss)[a-z]* bar[a-z]*": "baritone saxophone",
    "bsn|bn|fg|fag|bon": "bassoon",
    "hn|hr|horner": "horn", "tpt|trp|tr|trb": "trumpet", "(b )?(tbn|trbn|pos|tromb)": "trombone",
    "tba|tb": "tuba", "timp|pk": "timpani", "hp|hrp": "harp", "pno|pf|pfte|klav": "piano",
    "org": "organ", "cemb|hpschd": "harpsichord", "gtr|git|guit": "guitar",
    "vl|vln|vn|vno|viol|v": "violin", "vla|va|br|vle": "viola", "vc|vcl|vlc|vcllo": "cello",
    "[cdk] ?b|d bass|bassi": "contrabass", "s|sop|sopr": "soprano", "a": "alto", "t|ten": "tenor",
    "b|bar": "bass", "chant|sing?st": "voice",
}  # fmt: skip
_KEYS = {
    "c": 0, "do": 0, "ut": 0, "db": 1, "des": 1, "d": 2, "re": 2, "eb": 3, "es": 3, "mib": 3,
    "e": 4, "mi": 4, "f": 5, "fa": 5, "g": 7, "sol": 7, "ab": 8, "as": 8, "lab": 8, "a": 9, "la": 9,
    "bb": 10, "b": 10, "sib": 10, "h": 11,
}  # fmt: skip
_KEY = "|".join(sorted(_KEYS, key=len, reverse=True))
# As in "Horn in F", "Clarinette Sib", "1st Bb Cornet", "F Horn" and "Es-Klarinette".
_NAMED_KEY = re.compile(
    rf"(?:\b(?:in|en) ?|\()({_KEY})\b|\b([be]b|sib|mib)\b"
    r"|^(?:\d\w* )?([ad]b|[acdefg](?= \w{3})|f(?= hn)) |^(b|es|[acdf])-(?=\w{3})"
)
_CONTRA = re.compile("[ck]ontr[aeo][bf]")
# What may follow the start by which a name is known. "Hornpipe" and "Violets" name no instrument.
_ENDING = re.compile(r"[aeio]?s?|e?n|n[io]|t[eio]|o?(ph|f)on[eio]?s?|forte|soprano")
_NUMBERING = re.compile(r"\b([ivl]{1,3}|\d+(st|nd|rd|mo|do|o)?|primo|secondo|solo|e|and|und)\b")
_QUALIFIERS = "english anglais inglese french double string electric acoustic".split()
_FLUTE, _CLARINET, _TRUMPET, _HORN = 73, 71, 56, 60
# Program -> semitones from written to sounding, where the name gives no key.
_USUAL = {72: 12, 43: -12, 33: -12, 24: -12, 27: -12, 69: -7, 64: -2, 65: -9, 66: -14, 67: -21,
          8: 12, 9: 24, 13: 12, _CLARINET: -2, _TRUMPET: -2, _HORN: -7}  # fmt: skip
_ALTOS = {_FLUTE: -5, _CLARINET: -9}
# Program -> the highest of the twelve transpositions in which it is built.
_HIGHEST = {_CLARINET: 5, _TRUMPET: 7, _HORN: 0}


def _plain(name: str) -> str:
    name = re.sub(r"(?i)[ -]?(♭|flat|bémol|bemolle)", "b", name)
    name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return " ".join(name.replace(".", " ").split())


@lru_cache(maxsize=1024)
def instrument_in(name: str) -> str:
    """The name in small letters and in full, without its key and number."""
    plain = _NAMED_KEY.sub(" ", _plain(name))
    core = " ".join(re.findall("[a-z]+", _NUMBERING.sub(" ", re.sub(r"(?=\d)", " ", plain))))
    for short, full in _ABBREVIATIONS.items():
        if re.fullmatch(short, core or plain.split(" ")[0]) or re.fullmatch(short, plain):
            return full
    return core


def program_of(name: str) -> int | None:
    return program_named(instrument_in(name))


def is_only_an_instrument(text: str) -> bool:
    """As a single part is headed, unlike "Piano Sonata" or "Concerto for Horn"."""
    words = instrument_in(text).split()
    is_each = all(_names_an_instrument(word) or word in _QUALIFIERS for word in words)
    return bool(words) and len(_plain(text)) > 3 and is_each and program_of(text) is not None


def _names_an_instrument(word: str) -> bool:
    program = program_named(word)
    known_from = next(n for n in range(len(word) + 1) if program_named(word[:n]) == program)
    return program is not None and bool(_ENDING.fullmatch(word[known_from:]))


def is_keyboard(name: str) -> bool:
    """Or has one among them, as the list before a vocal score's accompaniment does."""
    return any(program_of(word) in ON_TWO_STAVES for word in (name, *name.split()))


def is_tenor(name: str) -> bool:
    return program_of(name) == VOICE and instrument_in(name).startswith("tenor")


def transposition_of(name: str, sharps_more: int | None) -> tuple[int, int]:
    """Steps and semitones from written to sounding.

    `sharps_more` is by how much the part's key signature exceeds the others', if it has one.
    """
    program, instrument = program_of(name), instrument_in(name)
    if program in _ALTOS and re.search(r"\balto?\b", instrument):
        return interval_of(_ALTOS[program])
    semitones = _USUAL.get(program or 0, -12 * bool(_CONTRA.match(instrument)))
    if program in _HIGHEST:
        key = _NAMED_KEY.search(_plain(name))
        if key:
            semitones = _KEYS[next(filter(None, key.groups()))]
        elif sharps_more is not None:
            semitones = -7 * sharps_more
        semitones = _HIGHEST[program] - (_HIGHEST[program] - semitones) % 12
        semitones -= 12 * (program == _CLARINET and "bass" in instrument)
    return interval_of(semitones)
