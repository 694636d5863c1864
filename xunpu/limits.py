"""The most that Xunpu takes on. Each limit lies far above real use, and is checked early."""

from xunpu.errors import InputError

FILE_BYTES = 500_000_000  # a scanned book
SCORE_BYTES = 60_000_000  # of a score, also when unpacked
MEASURES = 20_000
NOTES = 200_000
XML_TAGS = 4_000_000
PIXELS = 120_000_000  # of one page
PAGES = 1000
MINUTES = 60  # of audio that is played
RECORDING_MINUTES = 180  # of one that is segmented or followed
TEXTS = 100_000  # in a collection of lyrics


def check(count: float, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"it has more than {limit:,} {what}, which is the limit")
