"""The library's messages, as they are said to someone who types no commands."""

import re
from collections.abc import Mapping
from typing import Any

# Advice for the command line -> what to do here.
_ADVICE = {
    r"--meter sets another": "Set another under Bars",
    r"take one part out with render, or rewrite one hand": "choose Rewrite for one hand or part",
    r"(?<=[.;:]) [^.]*(?:(?<!\S)--[a-z]|`xunpu )[^.]*\.?": "",
}
_FIELDS = {
    "bars": "The number of bars must be a whole number.",
    "valence": "Valence runs from -1 to 1.",
    "arousal": "Arousal runs from -1 to 1.",
}


def plain(message: str) -> str:
    for pattern, advice in _ADVICE.items():
        message = re.sub(pattern, advice, message)
    return message


def sentence(message: str) -> str:
    """With a capital, unless it opens with a file's name, and a full stop."""
    text = plain(message).rstrip(":;")
    if re.match(r"[a-z]+ (?!\(\d)", text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?")) else f"{text}."


def refusal_of(error: Mapping[str, Any]) -> str:
    """For a request that is not of the form asked for."""
    if error["type"] == "string_too_long":
        return f"That is too long: it may have {error['ctx']['max_length']} letters."
    return _FIELDS.get(error["loc"][-1], "The studio did not understand that. Reload the page.")
