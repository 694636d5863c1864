"""The music that synthetic pages show."""

from collections import Counter
from pathlib import Path

import numpy as np

from xunpu.corpora import piano_scores
from xunpu.files import read_table

# Archive of the piano corpus, or folder -> pages drawn from it.
_PAGES = {
    "polish-scores": 560, "lieder": 620, "chopin-first-editions": 110, "mozart-sonatas": 120,
    "beethoven-sonatas": 150, "haydn-sonatas": 70, "scarlatti-sonatas": 70, "joplin": 60,
    "bach-chorales": 110, "scriabin": 140, "asap-scores": 120, "tavern": 60, "hummel-preludes": 20,
    "leadsheets/train": 330, "orchestra": 460,
}  # fmt: skip
_PAGES_A_FILE = 2  # at least, since reading a file takes a while
# The songs of which `omr/broad` has pages, by part of their names in the piano corpus.
_MEASURED_SONGS = (
    *("ferne-geliebte", "wie-melodien", "debussy-claude/mandoline", "apres-un-reve"),
    *("die-zwei-blauen-augen", "das-veilchen", "ave-maria", "der-muller-und-der-bach"),
)


def pages_wanted(data: Path, work: Path) -> Counter[Path]:
    """Of each file. No work that is measured on is among them."""
    measured = {row["work"] for row in read_table(data / "omr/dev/index.tsv")}
    rows = [
        row
        for row in piano_scores(data, work)
        if row["split"] != "test" and row["use"] != "copyright" and row["work"] not in measured
        if not any(song in row["work"] for song in _MEASURED_SONGS)
    ]
    random, wanted = np.random.default_rng(0), Counter[Path]()
    for source, count in _PAGES.items():
        files = [Path(row["file"]) for row in rows if row["archive"].startswith(source)]
        if files := files or sorted(data.glob(f"{source}/*.mxl")):
            chosen = random.permutation(len(files))[: count // _PAGES_A_FILE]
            wanted.update(files[index] for index in np.resize(chosen, count))
    return wanted
