"""The text in a MIDI file, which names no encoding.

A track's name is a word or two, too little for a detector's statistics. But each language's common
letters fill a compact range of its own encoding, so the reading with the most of them is taken.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

_ACCENTED = rb"[\x8a\x8c\x92\x9a\x9c\x9e\xa9\xb0\xb4\xba\xbf-\xff]"
# Accented letters are few, and stand among plain ones.
_WESTERN_WORD = re.compile(
    rb"%s|(?=[A-Za-z]|.*[A-Za-z]{2})(%s{0,2}[A-Za-z])*%s?" % (_ACCENTED, _ACCENTED, _ACCENTED)
)
_RUSSIAN_WORD = re.compile(rb"[\xc0-\xdf]?[\xe0-\xff\xb8]+|[\xc0-\xdf]")
# Encoding -> ranges of two-byte codes, and how usual their letters are. The first wins a tie.
_RANGES = {
    "gb18030": ((0xA1A1, 0xA3FE, 1.0), (0xB0A1, 0xD7F9, 1.0), (0xD8A1, 0xF7FE, 0.7)),
    "cp932": ((0x8140, 0x8396, 1.0), (0x889F, 0x9872, 1.0)),
    "cp950": ((0xA140, 0xC67E, 1.0),),
}
_HANGUL = re.compile(rb"(?:[\x00-\x7f]|[\xb0-\xc8][\xa1-\xfe])*")
_FEWEST_HANGUL_BYTES = 12  # a shorter text may as well be Chinese, whose codes include Korean's
_LEAST_USUAL = 0.5


def decoded(texts: Sequence[bytes]) -> list[str]:
    """All of one file's texts, which share an encoding."""
    encoding = _encoding_of(b"\n".join(dict.fromkeys(texts)))
    return [text.decode(encoding, "replace") for text in texts]


def _encoding_of(data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        data.decode()
        return "utf-8"
    words = [word for word in re.findall(rb"[A-Za-z\x80-\xff]+", data) if not word.isascii()]
    if all(map(_WESTERN_WORD.fullmatch, words)):
        return "cp1252"
    is_russian = all(map(_RUSSIAN_WORD.fullmatch, words)) and max(map(len, words)) > 2
    if is_russian and _usualness(data, "gb18030") < 1:
        return "cp1251"
    if _HANGUL.fullmatch(data) and sum(byte > 127 for byte in data) >= _FEWEST_HANGUL_BYTES:
        return "cp949"
    best = max(_RANGES, key=lambda encoding: _usualness(data, encoding))
    return best if _usualness(data, best) > _LEAST_USUAL else "cp1252"


def _usualness(data: bytes, encoding: str) -> float:
    letters = [letter for letter in data.decode(encoding, "replace") if not letter.isascii()]
    codes = [int.from_bytes(letter.encode(encoding, "replace"), "big") for letter in letters]
    # Big5 has codes in these ranges that end in a plain letter; GB2312 has none.
    usual = [code for code in codes if encoding != "gb18030" or code & 0xFF > 0xA0]
    weights = (w for code in usual for first, last, w in _RANGES[encoding] if first <= code <= last)
    return sum(weights) / len(codes)
