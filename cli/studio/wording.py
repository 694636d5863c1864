"""The library's messages, as they are said to someone who types no commands."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from xunpu import XunpuError
from xunpu.advice import Advised, Topic

_ADVICE: dict[Topic | None, str] = {
    "unread metre": "Set another under Bars.",
    "not a tune": "choose Rewrite for one hand or part",
}
_FIELDS = {
    "bars": "The number of bars must be a whole number.",
    "valence": "Valence runs from -1 to 1.",
    "arousal": "Arousal runs from -1 to 1.",
}


class Notice(NamedTuple):
    """A message of the library, without its advice for the command line."""

    finding: str
    topic: Topic | None = None

    @classmethod
    def of(cls, message: str) -> "Notice":
        return cls(message.finding, message.topic) if isinstance(message, Advised) else cls(message)

    def __str__(self) -> str:
        return f"{self.finding} {_ADVICE.get(self.topic, '')}".rstrip()


def explained(error: XunpuError) -> str:
    return str(Notice.of(error.args[0]))


def sentence(text: str) -> str:
    """With a capital, unless it opens with a file's name, and a full stop."""
    if re.match(r"[a-z]+ (?!\(\d)", text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?")) else f"{text}."


def refusal_of(error: Mapping[str, Any]) -> str:
    """For a request that is not of the form asked for."""
    if error["type"] == "string_too_long":
        return f"That is too long: it may have {error['ctx']['max_length']} letters."
    return _FIELDS.get(error["loc"][-1], "The studio did not understand that. Reload the page.")
