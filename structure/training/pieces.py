"""A piece as it is stored for training: its notes, and whatever is known of its analysis."""

from collections import defaultdict
from dataclasses import dataclass, fields
from fractions import Fraction
from pathlib import Path

import numpy as np

from structure.evaluation.labelled import PHRASE_ENDS, WRONGLY_KEYED
from structure.model.notes import Notes, notes_of, ticks
from structure.model.symbols import Symbols, printed_chords, type_of
from structure.model.vocabulary import CADENCES, SUSPENSIONS, chord_code, key_code
from xunpu.errors import XunpuError
from xunpu.files import Row, read_table
from xunpu.inference import Array
from xunpu.reading import read
from xunpu.score import Key
from xunpu.score.pitch import fifths_of
from xunpu.training.corpus import Arrays, load_prepared_pieces, stored_together

UNKNOWN = -1
HARMONY = ("key", "tonicised", "chord", "bass", "suspension")
_DEGREES = ("I", "II", "III", "IV", "V", "VI", "VII")
_NEAREST_TYPE = {"mM7": "m", "+M7": "+"}
_FEWEST_NOTES, _FEWEST_MEASURES = 24, 4
_AT_HOME = 0.85  # the share of the tones of five chords in a row that must lie in the scale


@dataclass(frozen=True)
class LabelledPiece:
    """Each table's rows start with a time in ticks. A table that is absent is unknown.

    `harmony` has the columns of HARMONY, and then the root and the bass on the line of fifths.
    `cadences` has an index into CADENCES. `ends`, `openings` and `sections` have only times.
    """

    notes: Notes
    tables: dict[str, Array]
    source: str  # "theorists", "lead sheets", "chorales" or "unlabelled"
    corpus: str
    work: str
    split: str
    phrase_style: str


_FACTS = ("source", "corpus", "work", "split", "phrase_style")


def prepare_pieces(rows: list[Row]) -> Arrays:
    """Many pieces in one set of arrays, each under its own prefix, less the unreadable ones."""
    pieces: list[Arrays] = []
    for row in rows:
        try:
            score = read(Path(row["file"]))
        except XunpuError:
            continue
        notes, tables = notes_of(score), {}
        if len(notes.midi) < _FEWEST_NOTES or len(score.measures) < _FEWEST_MEASURES:
            continue
        if row["source"] == "theorists":
            tables = _theorists_tables(row, notes)
        elif row["source"] == "lead sheets":
            tables = {"harmony": _printed_harmony(printed_chords(score), notes)}
        elif row["source"] == "chorales":
            tables = {"ends": np.unique(notes.onset[notes.marked("fermata")])[:, None]}
        facts = {name: np.array(row.get(name, "")) for name in _FACTS}
        pieces.append(vars(notes) | tables | facts)
    return stored_together(pieces)


def load_pieces(folder: Path) -> list[LabelledPiece]:
    pieces = []
    for arrays in load_prepared_pieces(folder):
        notes = Notes(*(arrays.pop(field.name) for field in fields(Notes)))
        facts = [str(arrays.pop(name)) for name in _FACTS]
        pieces.append(LabelledPiece(notes, arrays, *facts))
    return pieces


def _theorists_tables(piece: Row, notes: Notes) -> Arrays:
    rows = defaultdict(list)
    for label in read_table(Path(piece["labels"])):
        time = notes.starts[int(label["measure"]) - 1] + ticks(Fraction(label["onset"]))
        if label["chord"] and piece["name"] not in WRONGLY_KEYED:
            rows["harmony"].append([time, *_harmony_row(label)])
        if (cadence := label["cadence"].split(".")[0]) in CADENCES[1:]:
            rows["cadences"].append([time, CADENCES.index(cadence)])
        if label["phraseend"] in PHRASE_ENDS:
            rows["ends"].append([time])
        if "{" in label["phraseend"]:
            rows["openings"].append([time])
    for measure in map(int, piece["sections"].split()):
        rows["sections"].append([notes.starts[:measure][-1]])
    return {name: np.array(table) for name, table in rows.items()}


def _harmony_row(label: Row) -> list[int]:
    if not label["root"]:
        return [UNKNOWN] * len(HARMONY) + [0, 0]
    name = label["local_key"]
    key = tonicised = Key(fifths_of(name), "minor" if name[0].islower() else "major")
    for degree in filter(None, reversed(label["relativeroot"].split("/"))):
        numeral = degree.lstrip("#b")
        semitones = tonicised.scale[_DEGREES.index(numeral.upper())]
        semitones += degree.count("#") - degree.count("b")
        tonicised = Key(tonicised.tonic + 7 * semitones, "minor" if numeral.islower() else "major")
    root, bass = fifths_of(label["root"]), fifths_of(label["bass"])
    kind = _NEAREST_TYPE.get(label["chord_type"], label["chord_type"])
    suspension = SUSPENSIONS.index(label["changes"]) if label["changes"] in SUSPENSIONS else 0
    codes = chord_code(root, kind), bass * 7 % 12
    return [key_code(key), key_code(tonicised), *codes, suspension, root, bass]


def _printed_harmony(symbols: Symbols, notes: Notes) -> Array:
    """The key is known where the chords keep to the one that signature and close agree on."""
    chords = [(time, chord) for time, chord in symbols if chord]
    rows = [[0, *[UNKNOWN] * len(HARMONY), 0, 0]]
    for index, (time, chord) in enumerate(chords):
        last = chords[-1][1]
        home = Key(last.root, "minor" if type_of(last).startswith("m") else "major")
        scale = {*home.places, home.tonic + 5}
        near = [tone for _, own in chords[max(index - 2, 0) : index + 3] for tone in own.tones[:4]]
        is_at_home = np.mean([tone in scale for tone in near]) >= _AT_HOME
        is_known = is_at_home and (notes.signature == home.signature).all()
        key = key_code(home) if is_known else UNKNOWN
        codes = chord_code(chord.root, type_of(chord)), chord.lowest * 7 % 12
        rows.append([ticks(time), key, UNKNOWN, *codes, 0, chord.root, chord.lowest])
    return np.array(rows)
