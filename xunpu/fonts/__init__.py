"""The fonts of engraved text, so that PDF and PNG don't depend on the system's."""

from pathlib import Path

FOLDER = Path(__file__).parent
TEXT_FAMILY = "Liberation Serif"  # its letters are as wide as those of Times, which Verovio expects
