"""Getting a score in, from a file of notation or from printed pages."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from xunpu import Hints, Key, Metre, Score, read
from xunpu.reading import MIDI_SUFFIXES
from xunpu.score.hints import NO_HINTS

if TYPE_CHECKING:
    from graphomr import Recognition

PAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".heic", ".heif"),
    *(".webp", ".avif", ".bmp", ".gif", ".pdf"),
)


class Source(NamedTuple):
    score: Score
    scan: "Recognition | None"  # if it was read from pages


def is_page(path: Path) -> bool:
    return path.suffix.lower() in PAGE_SUFFIXES


def takes_hints(path: Path) -> bool:
    """Whether it may leave its metre and key open, as a file of notation does not."""
    return is_page(path) or path.suffix.lower() in MIDI_SUFFIXES


def read_source(
    *paths: Path, hints: Hints = NO_HINTS, progress: Callable[[str], None] = lambda page: None
) -> Source:
    """One file of notation, or the pages of one score."""
    if not is_page(paths[0]):
        return Source(read(paths[0], hints), None)
    from graphomr import recognize

    scan = recognize(*paths, hints=hints, progress=progress)
    return Source(scan.score, scan)


def load_score(path: Path, hints: Hints = NO_HINTS) -> Score:
    """The doubts about a page join the score's notices."""
    score, scan = read_source(path, hints=hints)
    if not (scan and scan.doubts):
        return score
    bars = ", ".join(dict.fromkeys(doubt.bar for doubt in scan.doubts))
    return score.noting(f"These bars may be misread: {bars}. `xunpu omr --overlay` shows why.")


def hints_from(
    meter: str | None, tempo: float | None, key: str | None, pickup: float | None = None
) -> Hints:
    upbeat = None if pickup is None else Fraction(pickup).limit_denominator(12)
    return Hints(
        Metre.parse(meter) if meter else None, tempo, Key.parse(key) if key else None, upbeat
    )
