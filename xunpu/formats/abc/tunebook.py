"""An ABC file as tunes, and a tune as fields and lines of music."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from xunpu import limits
from xunpu.errors import InputError
from xunpu.formats.abc.tokens import tokens_of

MUSIC = ""
LONGEST_TUNE = 4_000_000  # characters

_FIELD = re.compile(r"([A-Za-z+]):(.*)")
_TYPESET_TEXT = re.compile(r"^%%begin(\w+).*?(?:^%%end\1.*?$\n?|\Z)", re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"(?<!\\)%.*")
_TUNE_START = re.compile(r"^[ \t]{0,99}X:", re.MULTILINE)
_FILE_HEADER_FIELDS = frozenset("CILMUm")


@dataclass(frozen=True)
class FieldLine:
    field: str  # its letter, or MUSIC; a %% directive is an "I"
    text: str


@dataclass(frozen=True)
class TuneText:
    lines: list[FieldLine]  # those of the file's header first
    notices: list[str]


def first_tune(text: str) -> TuneText:
    preamble, *tunes = _TUNE_START.split(_TYPESET_TEXT.sub("", text))
    tunes = [f"X:{tune}" for tune in tunes]
    if not tunes or (re.search("^K:", preamble, re.MULTILINE) and "|" in preamble):
        # X: is often left out; then a title after an empty line starts the next tune.
        preamble, tunes = "", [*re.split(r"(?<=[|\]])[ \t]*\n\s*\n(?=T:)", preamble), *tunes]
    limits.check(len(preamble), LONGEST_TUNE, "characters before its first tune")
    header = [line for line in _lines(preamble) if line and line.field in _FILE_HEADER_FIELDS]
    for written in tunes:
        limits.check(len(written), LONGEST_TUNE, "characters in one tune")
        tune = _tune(written, header)
        if any(line.field == MUSIC for line in tune.lines):
            if len(tunes) > 1:
                tune.notices.append(
                    f"The file holds {len(tunes)} tunes, and only the first was read. "
                    "To read another, put it in a file of its own."
                )
            return tune
    raise InputError("not ABC: it has no tune")


def _tune(text: str, header: list[FieldLine]) -> TuneText:
    """An empty line ends a tune, but music after one was surely meant to belong to it."""
    groups = groupby(_lines(text), lambda line: line is not None)
    blocks = [[line for line in group if line] for is_filled, group in groups if is_filled]
    with_music = [index for index, block in enumerate(blocks) if any(map(_is_music, block))]
    last = max(with_music, default=0)
    lines = [
        line
        for index, block in enumerate(blocks[: last + 1])
        for line in block
        if line.field != MUSIC or index == 0 or index in with_music
    ]
    key_at = next((index for index, line in enumerate(lines) if line.field == "K"), None)
    if key_at is None and not with_music:
        lines = []
    # In old files, a header's notes run on over lines that name no field.
    lines = [
        line
        for index, line in enumerate(lines)
        if line.field != MUSIC or index >= (key_at or 0) or _is_music(line)
    ]
    notices = ["The music after an empty line was read as part of the tune."]
    return TuneText(header + lines, notices if len(with_music) > 1 else [])


def _is_music(line: FieldLine) -> bool:
    if line.field != MUSIC:
        return False
    kinds = [token.lastgroup for token in tokens_of(line.text)]
    return "barline" in kinds and kinds.count("unknown") + kinds.count("shorthand") < len(kinds) / 3


def _lines(text: str) -> Iterator[FieldLine | None]:
    """None stands for an empty line. Comments are gone, and continued fields are joined."""
    lines: list[FieldLine | None] = []
    continued = -1  # the last field
    for written in map(str.strip, text.split("\n")):
        if not written:
            lines.append(None)
        elif written.startswith("%%"):
            lines.append(FieldLine("I", _COMMENT.sub("", written[2:]).strip()))
        elif plain := _COMMENT.sub("", written).strip():
            line, before = _line(plain), lines[continued] if continued >= 0 else None
            goes_on = before and before.field == line.field == "w" and before.text.endswith("\\")
            if before and (line.field == "+" or (goes_on and continued == len(lines) - 1)):
                opening = before.text.removesuffix("\\")
                lines[continued] = FieldLine(before.field, f"{opening} {line.text}")
            else:
                continued = continued if line.field == MUSIC else len(lines)
                lines.append(line)
    return iter(lines)


def _line(text: str) -> FieldLine:
    field = _FIELD.match(text)
    # "A:|" is a note and a repeat sign, though "w:|" skips a bar of words.
    if not field or (field[1] in "ABCDEFGabcdefgxzZ" and field[2].startswith(("|", ":"))):
        return FieldLine(MUSIC, text)
    return FieldLine(field[1], field[2].strip())
