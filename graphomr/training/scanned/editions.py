"""The scanned pages that have transcriptions, and which editions are kept for validation."""

import re
from dataclasses import dataclass
from pathlib import Path

from graphomr.page.images import load_pages
from graphomr.training.scanned.alignment import Written, written_bars
from xunpu.files import read_table
from xunpu.inference import Array
from xunpu.reading import read

_VALIDATION_EDITIONS = ("chopin", "tchaikovsky")
_MEASURED_WORKS = ("op26n01", "op35n01", "op37a01")  # of which `omr/broad` has pages


@dataclass(frozen=True)
class Scan:
    pdf: Path
    page: int
    transcriptions: tuple[Path, ...]  # of the works in the PDF
    withheld: tuple[Path, ...] = ()  # those of them whose pages must not be learned from

    def __str__(self) -> str:
        return f"{self.pdf.stem} {self.page}"

    @property
    def is_for_validation(self) -> bool:
        return self.pdf.name.startswith(_VALIDATION_EDITIONS)

    def picture(self) -> Array:
        return next(page.grey for _, page in load_pages(self.pdf, [self.page]) if page)

    def written(self) -> list[Written]:
        """The bars of all its works."""
        return [
            bar
            for path in self.transcriptions
            for bar in written_bars(read(path), is_withheld=path in self.withheld)
        ]


def scans_in(data: Path) -> list[Scan]:
    folder = data / "omr/train"
    scans = [
        Scan(folder / f"{row['work']}.pdf", int(row["pdf_page"]), (folder / f"{row['work']}.krn",))
        for row in read_table(folder / "pages.tsv")
    ]
    for pdf in sorted(data.glob("omr/unaligned/*.pdf")):
        works = _works_in(pdf, data)
        withheld = tuple(path for path, is_withheld in works.items() if is_withheld)
        numbers = [number for number, _ in load_pages(pdf, wanted=())] if works else []
        scans += [Scan(pdf, number, tuple(works), withheld) for number in numbers]
    return scans


def _works_in(pdf: Path, data: Path) -> dict[Path, bool]:
    """The transcriptions of a volume, by its composer and opus, and whether each is withheld."""
    composer, opus = pdf.stem.split("-")[0], re.search(r"op(\d+)", pdf.stem)
    start = f"op{int(opus[1]):02}" if opus else "op37a"  # The Seasons
    return {
        data / f"structure/scores/{row['corpus']}/{row['piece']}.mxl": (
            row["piece"] in _MEASURED_WORKS or row["split"] == "test"
        )
        for row in read_table(data / "structure/pieces.tsv")
        if row["corpus"].startswith(composer) and row["piece"].startswith(start)
    }
