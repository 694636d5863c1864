"""A labelled score as arrays: the network's inputs, and a target for each output (-1: unknown)."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from structure.evaluation.labelled import PHRASE_ENDS, WRONGLY_KEYED
from structure.model.features import features_of
from structure.model.frames import Frames, Notes, frames_of, notes_of, ticks
from structure.model.vocabulary import CADENCES, CHORD_TYPES, SUSPENSIONS
from xunpu.files import Row, read_table
from xunpu.formats.reading import read
from xunpu.inference import Array
from xunpu.score.pitch import fifths_of
from xunpu.training.corpus import Arrays

MELODY = "melody_"  # the prefix of the arrays made from the top line alone
_DEGREES = ("I", "II", "III", "IV", "V", "VI", "VII")
_SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10))
_NEAREST_TYPE = {"mM7": "m", "+M7": "+"}


def prepare_piece(job: tuple[Path, Row, list[int]]) -> Arrays:
    """From the `structure` folder, a row of its table, and the measures that open sections."""
    folder, piece, sections = job
    name = f"{piece['corpus']}/{piece['piece']}"
    notes = notes_of(read(folder / f"scores/{name}.mxl"))
    labels = read_table(folder / f"labels/{name}.tsv")
    times = np.array(
        [notes.starts[int(r["measure"]) - 1] + ticks(Fraction(r["onset"])) for r in labels]
    )
    arrays = {column: np.array(piece[column]) for column in ("corpus", "work", "split")}
    for prefix, version in ("", notes), (MELODY, _top_line(notes)):
        frames = frames_of(version)
        found = {name: x.astype(np.float16) for name, x in features_of(version, frames).items()}
        found |= _harmony(labels if name not in WRONGLY_KEYED else [], times, frames)
        found |= _phrases(piece, labels, frames.at(times), frames, sections)
        found |= {"frame_measure": frames.measure, "frame_length": frames.end - frames.start}
        arrays |= {prefix + name: values for name, values in found.items()}
    return arrays


def _top_line(notes: Notes) -> Notes:
    upper = np.flatnonzero(notes.is_upper)
    top = upper[np.diff(notes.onset[upper], append=10**9) > 0]
    onset = notes.onset[top]
    end = np.minimum(notes.end[top], np.append(onset[1:], 10**9))
    kept = {name: getattr(notes, name)[top] for name in ("midi", "fifths", "is_upper", "marks")}
    return replace(notes, onset=onset, end=end, **kept)


def _pitch_class(name: str) -> int:
    return fifths_of(name) * 7 % 12


def _chord_targets(row: Row) -> list[int]:
    if not row["root"]:
        return [-1] * 5
    tonic, is_minor = _pitch_class(row["local_key"]), row["local_key"][0].islower()
    key = 2 * tonic + is_minor
    for degree in filter(None, reversed(row["relativeroot"].split("/"))):
        numeral = degree.lstrip("#b")
        tonic += (
            _SCALES[is_minor][_DEGREES.index(numeral.upper())]
            + degree.count("#")
            - degree.count("b")
        )
        is_minor = numeral.islower()
    kind = list(CHORD_TYPES).index(_NEAREST_TYPE.get(row["chord_type"], row["chord_type"]))
    suspension = SUSPENSIONS.index(row["changes"]) if row["changes"] in SUSPENSIONS else 0
    chord = _pitch_class(row["root"]) * len(CHORD_TYPES) + kind
    return [key, 2 * (tonic % 12) + is_minor, chord, _pitch_class(row["bass"]), suspension]


def _harmony(labels: list[Row], times: Array, frames: Frames) -> Arrays:
    chosen = [index for index, row in enumerate(labels) if row["chord"]]
    table = np.array([[-1] * 5] + [_chord_targets(labels[index]) for index in chosen])
    targets = table[np.searchsorted(times[chosen], frames.start + 2, "right")]
    changes = (np.diff(targets[:, 2:], axis=0, prepend=-2) != 0).any(1)
    names = ("key", "tonicised", "chord", "bass", "suspension")
    return dict(zip(names, targets.T, strict=True)) | {
        "change": np.where(targets[:, 0] < 0, -1, changes)
    }


def _phrases(
    piece: Row, labels: list[Row], at: Array, frames: Frames, sections: list[int]
) -> Arrays:
    frame_count, count = len(frames.start), frames.measure[-1] + 1
    has_cadences, style = int(piece["n_cadences"]) > 0, piece["phrase_style"]
    known = {
        "arrival": (frame_count, has_cadences),
        "cadence": (count, has_cadences),
        "goal": (frame_count, style != "none"),
        "boundary": (count, style != "none"),
        "opening": (count, style == "braces"),
        "section": (count, bool(sections)),
    }
    targets = {
        name: np.full(size, 0 if is_known else -1) for name, (size, is_known) in known.items()
    }
    for row, frame in zip(labels, at, strict=True):
        measure, cadence = int(row["measure"]) - 1, row["cadence"].split(".")[0]
        if cadence in CADENCES[1:]:
            targets["arrival"][frame] = targets["cadence"][measure] = CADENCES.index(cadence)
        if row["phraseend"] in PHRASE_ENDS:
            targets["goal"][frame] = targets["boundary"][measure] = 1
        if "{" in row["phraseend"]:
            targets["opening"][measure] = 1
    targets["section"][[start - 1 for start in sections if start <= count]] = 1
    return targets | {"is_sparse": np.array(style == "legacy")}
