"""Which pieces are learned from, and which are held out."""

import zlib
from collections import defaultdict
from pathlib import Path

from structure.evaluation.labelled import UNSEEN_CORPORA
from xunpu.corpora import piano_scores
from xunpu.files import Row, read_table

_UNSEEN_COMPOSERS = ("Rachmaninoff", "Schumann, Clara", "Tchaikovsky")  # as that corpus names them
_MOST_UNLABELLED = 800  # files of an archive, so that the large ones do not drown the others
# Editions number these mazurkas differently, so a held-out one could come in by another name.
_MISNUMBERED = "chopin/op41"


def labelled_rows(data: Path) -> list[Row]:
    """The theorists' pieces, each with the measures that open its sections, if those are known."""
    folder, starts, rows = data / "structure", _section_starts(data / "structure/form"), []
    for row in read_table(folder / "pieces.tsv"):
        name = f"{row['corpus']}/{row['piece']}"
        files = {"file": f"scores/{name}.mxl", "labels": f"labels/{name}.tsv"}
        row |= {column: str(folder / path) for column, path in files.items()}
        rows.append(row | {"source": "theorists", "name": name, "sections": " ".join(starts[name])})
    return rows


def training_rows(data: Path, work: Path) -> list[Row]:
    """No test piece is among them. The pieces of some composers all have the split "unseen"."""
    rows = [
        row | {"split": "unseen"} if row["corpus"] in UNSEEN_CORPORA else row
        for row in labelled_rows(data)
        if row["split"] != "test"
    ]
    for path in sorted(data.glob("leadsheets/train/*.mxl")):
        rows.append({"source": "lead sheets", "file": str(path), "split": "train"})
    archives = defaultdict(list)
    for row in filter(_is_usable, piano_scores(data, work)):
        source = "chorales" if row["kind"] == "chorale" else "unlabelled"
        archives[row["archive"]].append(row | {"source": source, "corpus": row["archive"]})
    for archive in archives.values():
        archive.sort(key=lambda row: zlib.crc32(row["path"].encode()))
        rows += archive if archive[0]["source"] == "chorales" else archive[:_MOST_UNLABELLED]
    return rows


def _is_usable(row: Row) -> bool:
    return (
        (row["split"], row["primary"], row["timing"]) == ("train", "1", "notated")
        and row["use"] != "copyright"
        and row["composer"] not in _UNSEEN_COMPOSERS
        and not row["work"].startswith(_MISNUMBERED)
    )


def _section_starts(folder: Path) -> dict[str, list[str]]:
    """Of each piece, from one source: its large parts, and its second subjects."""
    starts: dict[str, list[str]] = defaultdict(list)
    for table in sorted(folder.glob("*.tsv")):
        own = defaultdict(list)
        for row in read_table(table):
            if row["level"] == "1" or row["label"].lower().startswith(("2nd", "second")):
                own[f"{row['corpus']}/{row['piece']}"].append(row["measure"])
        # When in Rome has only a few of the sections of Beethoven's movements.
        for name, measures in own.items():
            if name not in starts or name.startswith("mozart"):
                starts[name] = measures
    return starts
