"""ABC's escapes, by which plain ASCII spells any text."""

import html
import re
import unicodedata

_ACCENTS = {"`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", "=": "\u0304",
            "u": "\u0306", ".": "\u0307", '"': "\u0308", "o": "\u030a", "H": "\u030b",
            "v": "\u030c", "c": "\u0327", ",": "\u0327", ";": "\u0328"}  # fmt: skip
_LETTERS = {"ss": "ß", "AE": "Æ", "ae": "æ", "OE": "Œ", "oe": "œ", "AA": "Å", "aa": "å",
            "/O": "Ø", "/o": "ø", "/L": "Ł", "/l": "ł", "/D": "Đ", "/d": "đ", "DH": "Ð",
            "dh": "ð", "TH": "Þ", "th": "þ"}  # fmt: skip
_ESCAPE = re.compile(
    r"\\(?:u(?P<hex>[0-9a-fA-F]{4})|U(?P<long>000[0-9a-fA-F]{5})|(?P<octal>[0-3][0-7]{2})"
    rf"|(?P<letter>{'|'.join(_LETTERS)})"
    rf"|(?P<accent>[{re.escape(''.join(_ACCENTS))}])"
    r"(?:(?<=[a-zH]) |(?P<brace>\{))?(?P<base>[A-Za-z])(?(brace)\})|(?P<itself>.))"
    r"|(?P<entity>&#?\w{1,10};)|(?P<font>\$[0-4])"
)


def unescaped(text: str) -> str:
    plain = _ESCAPE.sub(_meaning, text)
    return " ".join(plain.encode(errors="replace").decode().split())


def _meaning(escape: re.Match[str]) -> str:
    if code := escape["hex"] or escape["long"]:
        return chr(int(code, 16))
    if escape["octal"]:
        return chr(int(escape["octal"], 8))
    if escape["letter"]:
        return _LETTERS[escape["letter"]]
    if escape["accent"]:
        letter = unicodedata.normalize("NFC", escape["base"] + _ACCENTS[escape["accent"]])
        return letter if len(letter) == 1 else escape[0][1:]
    if escape["entity"]:
        return html.unescape(escape["entity"])
    return " " if escape["itself"] in ("n", "t") else escape["itself"] or ""
