"""Macros (m:), which stand for longer runs of music."""

import re
from functools import partial

from xunpu import limits
from xunpu.formats.abc.tokens import PITCH, diatonic_of
from xunpu.formats.abc.tunebook import LONGEST_TUNE
from xunpu.score.pitch import LETTERS

_MOST_MACROS = 100
_TEXT = r'"[^"]*"|![^!\s|]*!|\[[A-Za-z]:[^\]]*\]'  # in which nothing is replaced


class Macros:
    def __init__(self) -> None:
        self._meanings: dict[str, str] = {}
        self._added = 0  # characters

    def define(self, text: str) -> None:
        target, _, meaning = map(str.strip, text.partition("="))
        if target and meaning:
            self._meanings[target] = meaning
            limits.check(len(self._meanings), _MOST_MACROS, "macros")

    def expanded(self, line: str) -> str:
        """In a target, `n` is any note; in its meaning, `h` to `z` are notes around that one."""
        for target in sorted(self._meanings, key=len, reverse=True):
            pattern = re.escape(target).replace("n", f"(?P<pitch>{PITCH})", 1)
            line = re.sub(
                rf"(?P<use>{pattern})(?![\d/,'])|{_TEXT}",
                partial(self._meaning, self._meanings[target]),
                line,
            )
        return line

    def _meaning(self, meaning: str, found: re.Match[str]) -> str:
        if not found["use"]:
            return found[0]
        self._added += len(meaning)
        limits.check(self._added, LONGEST_TUNE, "characters in one tune")
        if not (pitch := found.groupdict().get("pitch")):
            return meaning
        step_of_n = diatonic_of(pitch)
        return re.sub(
            f"{_TEXT}|([h-z])",
            lambda sign: _written(step_of_n + ord(sign[1]) - ord("n")) if sign[1] else sign[0],
            meaning,
        )


def _written(diatonic: int) -> str:
    octave, step = divmod(diatonic, 7)
    return LETTERS[step] + "'" * (octave - 4) + "," * (4 - octave)
