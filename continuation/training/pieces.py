"""The training corpus: which files, how much each counts, and each piece as arrays."""

from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from continuation.encoding.ensemble import cast
from continuation.encoding.passage import passage_of
from continuation.encoding.plan import TEXTURES
from structure.evidence import gather_evidence
from xunpu.errors import InputError, XunpuError
from xunpu.files import Row, read_table
from xunpu.formats.corpora import piano_scores
from xunpu.formats.midi.events import read_events
from xunpu.formats.midi.reader import sketch_of
from xunpu.formats.reading import read
from xunpu.score import Score, Tone, tones_of
from xunpu.training.corpus import Arrays

# Source -> the share of its files that is used, and how often those are drawn.
_SOURCES = {
    "pop909": (0.2, 0.6), "emopia": (0.6, 0.5), "nottingham": (0.3, 0.6), "lieder": (0.5, 0.8),
    "polish-scores": (0.6, 0.9), "scriabin": (0.4, 0.5), "asap-scores": (0.6, 0.7),
    "chopin-first-editions": (0.7, 0.9), "mutopia": (1.0, 1.2),
}  # fmt: skip
_OTHER_SOURCES = (1.0, 1.4)
# Keyboard corpora of the `structure` folder whose works the `piano` folder mostly lacks.
_LABELLED = ("bach_en_fr", "cpe_bach", "jc_bach", "wf_bach", "grieg", "medtner", "schumann_kinder",
             "tchaikovsky", "scarlatti", "handel", "debussy", "rachmaninoff")  # fmt: skip
_MOODS = ("", "Q1", "Q2", "Q3", "Q4")


def training_files(data: Path, work: Path) -> list[Row]:
    random, rows = np.random.default_rng(0), []
    for row in piano_scores(data, work):
        share, weight = _SOURCES.get(row["archive"].removesuffix(".tar.xz"), _OTHER_SOURCES)
        is_licensed = row["use"] != "copyright" or row["kind"] == "pop"
        if random.random() < share and row["primary"] == "1" and is_licensed:
            rows.append(row | {"weight": str(weight)})
    for row in read_table(data / "structure/pieces.tsv"):
        if row["corpus"].startswith(_LABELLED):
            file = data / f"structure/scores/{row['corpus']}/{row['piece']}.mxl"
            rows.append(row | {"file": str(file), "kind": "solo", "mood": "", "weight": "1.6"})
    # Validation needs few pieces.
    return [
        r for r in rows if r["split"] == "train" or (r["split"] == "val" and random.random() < 0.25)
    ]


def prepare_pieces(rows: list[Row]) -> Arrays:
    """Many pieces in one set of arrays, each under its own prefix, less the unreadable ones."""
    arrays: Arrays = {}
    for index, row in enumerate(rows):
        try:
            versions = _versions(row)
        except XunpuError:
            continue
        for version, piece in enumerate(versions):
            arrays |= {f"{index}.{version}/{name}": values for name, values in piece.items()}
    return arrays


def _read(path: Path) -> tuple[Score, list[Tone]]:
    if path.suffix != ".mid":
        score = read(path)
        return score, tones_of(score.measures)
    events = read_events(path.read_bytes())
    # Some sources keep their chord labels in a track.
    tracks = [
        replace(t, program=0) for t in events.tracks if t.name.lower() not in ("chord", "chords")
    ]
    sketch = sketch_of(replace(events, tracks=tracks))
    if sketch.notices:
        raise InputError("its bars are a guess")
    return Score(sketch.parts, tuple(sketch.measures)), sketch.tones


def _versions(row: Row) -> list[Arrays]:
    """The keyboard part, and of a song or folk tune the melody as well."""
    score, tones = _read(Path(row["file"]))
    evidence, casting = gather_evidence(score, tones), cast(score, tones)
    texture = {"song": "accompaniment", "pop": "pop"}.get(row["kind"], casting.texture)
    versions = [(casting.tones, texture)]
    if row["kind"] in ("song", "folk"):
        versions.append(([tone for tone in tones if (tone.part, tone.staff) == (0, 1)], "melody"))
    pieces: list[Arrays] = []
    for played, texture in versions:
        passage = passage_of(score, played, evidence)
        said = {"texture": TEXTURES.index(texture), "mood": _MOODS.index(row["mood"])}
        pieces.append(
            {
                "steps": np.array([step for bar in passage.notes for step in bar], np.int16),
                "counts": np.array([len(bar) for bar in passage.notes], np.int16),
                "downbeats": np.array([bar.downbeat for bar in passage.bars], np.int32),
                "plans": np.array([astuple(replace(p, **said)) for p in passage.plans], np.int16),
                "weight": np.array(float(row["weight"])),
                "split": np.array(row["split"]),
            }
        )
    return [piece for piece in pieces if len(piece["steps"]) >= 32]
