"""The text of a score that is saved as plain text."""

import re
from contextlib import suppress

_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030", "big5"]
_OPENING_BYTES = 16
_ABC_CHARSET = re.compile(rb"abc-charset +(iso-8859-(?:10|[1-9]))\b", re.IGNORECASE)


def decoded(data: bytes) -> str:
    """With its lines ending in "\\n"."""
    return re.sub(r"\r\n?", "\n", _characters(data).lstrip("\ufeff").replace("\0", ""))


def _characters(data: bytes) -> str:
    if b"\0" not in data[:_OPENING_BYTES]:  # as it is in UTF-16
        with suppress(UnicodeDecodeError):
            return data.decode()
    from charset_normalizer import from_bytes

    declared = _ABC_CHARSET.search(data)
    encodings = [declared[1].decode()] if declared else _ENCODINGS
    # Notes look like no language, so none may be ruled out as gibberish.
    found = from_bytes(data, cp_isolation=encodings, threshold=1).best()
    return str(found) if found else data.decode(errors="replace")
