"""The files of the piano corpus that `piano/index.tsv` lists, unpacked when first needed."""

import tarfile
from pathlib import Path

from xunpu.files import Row, read_table

# These sources' terms forbid training, or they state none for music that is in copyright.
FORBIDDEN_ARCHIVES = ("pop1k7", "vgmidi", "bach-wtc", "piano-midi-de")


def piano_scores(data: Path, work: Path) -> list[Row]:
    """The rows that may be used, each with its unpacked `file`."""
    rows = read_table(data / "piano/index.tsv")
    allowed = [row for row in rows if not row["archive"].startswith(FORBIDDEN_ARCHIVES)]
    return _unpacked([row for row in allowed if row["kind"] != "performance"], data, work)


def performances(data: Path, work: Path) -> list[Row]:
    rows = read_table(data / "piano/index.tsv")
    return _unpacked([row for row in rows if row["format"] == "match"], data, work)


def _unpacked(rows: list[Row], data: Path, work: Path) -> list[Row]:
    folder = work / "piano"
    for archive in sorted({row["archive"] for row in rows}):
        done = folder / f"{archive}.unpacked"
        if not done.exists():
            with tarfile.open(data / "piano" / archive) as members:
                members.extractall(folder, filter="data")
            done.touch()
    return [row | {"file": str(folder / row["path"])} for row in rows]
