"""The fonts of Verovio's text, unpacked so that PDF and PNG don't depend on the system's."""

import base64
import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

TEXT_FAMILY = "Liberation Serif"


@contextmanager
def font_folder() -> Iterator[str]:
    from fontTools.ttLib import woff2

    with tempfile.TemporaryDirectory() as folder:
        for name in ("Liberation", "Leipzig"):
            sheet = (files("verovio") / "data" / f"{name}.css").read_text()
            for number, packed in enumerate(re.findall(r"base64,([^)]+)\)", sheet)):
                woff2.decompress(
                    io.BytesIO(base64.b64decode(packed)), Path(folder, f"{name}{number}.ttf")
                )
        yield folder
