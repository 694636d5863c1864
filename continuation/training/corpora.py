"""The training corpus: which files, and how much each counts."""

import zlib
from pathlib import Path

from structure.evaluation.labelled import WRONGLY_KEYED
from xunpu.corpora import piano_scores
from xunpu.files import Row, read_table

# Source -> how often its notes are drawn, beside others'. Clean scores of the kinds that users
# bring count most, and transcribed performances least.
_WEIGHTS = {
    "pop909": 0.3, "emopia": 0.25, "nottingham": 0.5, "scriabin": 0.5, "lieder": 0.9,
    "polish-scores": 0.9, "asap-scores": 0.7, "chopin-first-editions": 0.8, "mutopia": 1.2,
    "bach-chorales": 2.5, "leadsheets": 3.0, "bach_solo": 0.6,
    # These works come in two editions each.
    **dict.fromkeys(("mozart-sonatas", "beethoven-sonatas", "beethoven_piano_sonatas"), 0.8),
    **dict.fromkeys(("mozart_piano_sonatas", "chopin_mazurkas"), 0.8),
}  # fmt: skip
_USUAL_WEIGHT = 1.3
_ERAS = {
    "baroque": "bach handel scarlatti rameau couperin corelli purcell telemann",
    "classical": "mozart haydn beethoven clementi hummel czerny kuhlau diabelli tavern abc"
    " cpe_bach jc_bach wf_bach",
    "popular": "pop909 emopia joplin leadsheets",
    "folk": "nottingham traditional",
}
_MOODS = {"": "", "Q1": "happy", "Q2": "tense", "Q3": "sad", "Q4": "calm"}
_HELD_OUT_EVERY = 10  # lead sheets
# Editions number these mazurkas differently, so a held-out one could come in by another name.
_MISNUMBERED = "chopin/op41"


def training_files(data: Path, work: Path) -> list[Row]:
    """Those for training and for validation. No test piece is among them."""
    rows = []
    for row in piano_scores(data, work):
        is_licensed = row["use"] != "copyright" or row["kind"] == "pop"
        if row["primary"] == "1" and is_licensed and not row["work"].startswith(_MISNUMBERED):
            source = row["archive"].removesuffix(".tar.xz")
            rows.append(row | {"source": source, "mood": _MOODS[row["mood"]]})
    for row in read_table(data / "structure/pieces.tsv"):
        name = f"{row['corpus']}/{row['piece']}"
        labels = "" if name in WRONGLY_KEYED else str(data / f"structure/labels/{name}.tsv")
        file = str(data / f"structure/scores/{name}.mxl")
        rows.append(row | {"source": row["corpus"], "file": file, "labels": labels})
    for path in sorted(data.glob("leadsheets/train/*.mxl")):
        split = "train" if zlib.crc32(path.name.encode()) % _HELD_OUT_EVERY else "val"
        rows.append({"source": "leadsheets", "file": str(path), "work": "", "split": split})
    return [
        {"mood": "", "era": _era(row), "weight": str(_WEIGHTS.get(row["source"], _USUAL_WEIGHT))}
        | row
        for row in rows
        if row["split"] in ("train", "val")
    ]


def _era(row: Row) -> str:
    names = row["source"].lower(), row.get("composer", "").lower()
    eras = (e for e, own in _ERAS.items() if any(n.startswith(tuple(own.split())) for n in names))
    return next(eras, "romantic")
