"""An analysis in the formats of other tools."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction

from structure.model.vocabulary import CHORD_TYPES
from structure.report.text import as_data
from structure.report.webpage import as_html
from xunpu.score import Score
from xunpu.score.analysis import Analysis, Harmony
from xunpu.score.pitch import fifths_of

_TSV_COLUMNS = (
    "measure",
    "onset",
    "bar",
    "global_key",
    "local_key",
    "label",
    "chord",
    "root",
    "bass",
    "chord_type",
    "cadence",
    "phraseend",
)
_AUGMENTED_SIXTHS = {  # by inversion
    "Ger": ("Ger7", "Ger65", "Ger43", "Ger42"),
    "It": ("It53", "It6", "It64"),
    "Fr": ("Fr7", "Fr65", "Fr43", "Fr42"),
}


def as_tsv(score: Score, analysis: Analysis) -> str:
    """One row for each place with a label, in the columns of the DCML corpora."""
    rows: dict[tuple[int, Fraction], dict[str, str]] = defaultdict(dict)
    for chord in analysis.harmony:
        rows[chord.measure, chord.onset] |= {
            "local_key": str(chord.key),
            "chord": chord.numeral,
            "root": chord.root,
            "bass": chord.bass,
            "chord_type": chord.type,
        }
    for cadence in analysis.cadences:
        rows[cadence.measure, cadence.onset]["cadence"] = cadence.type
    arrivals = {cadence.measure: cadence.onset for cadence in analysis.cadences}
    for boundary in analysis.boundaries:
        rows[boundary.after, arrivals.get(boundary.after, Fraction(0))]["phraseend"] = "}"
    lines, key = ["\t".join(_TSV_COLUMNS)], str(analysis.key)
    for (measure, onset), said in sorted(rows.items()):
        row, key = defaultdict(str, said), said.get("local_key", key)
        row["label"] = row["chord"] + "|" * bool(row["cadence"]) + row["cadence"] + row["phraseend"]
        bar = re.sub(r"\W", "", score.measures[measure - 1].number)  # never a spreadsheet formula
        row |= {
            "measure": str(measure),
            "onset": str(onset),
            "bar": bar,
            "global_key": str(analysis.key),
            "local_key": key,
        }
        lines.append("\t".join(row[column] for column in _TSV_COLUMNS))
    return "\n".join(lines) + "\n"


def as_romantext(score: Score, analysis: Analysis) -> str:
    """RomanText counts whole bars, so the halves of a split bar share a line."""
    headers = {"Composer": score.composer, "Title": score.title, "Analyst": "Xunpu (automatic)"}
    headers |= {"Sixth Minor": "flat", "Seventh Minor": "flat"}  # degrees follow the natural minor
    lines = [f"{name}: {' '.join(text.split())}" for name, text in headers.items() if text]
    chords = defaultdict(list)
    for chord in analysis.harmony:
        chords[chord.measure].append(chord)
    number, metre, key = 0, None, None
    for index, measure in enumerate(score.measures):
        lead_in = score.lead_in(index)
        if not (lead_in and index) or measure.metre != metre:
            printed = int(measure.number) if measure.number.isdecimal() else 0
            number = max(printed, number + 1) if index or not lead_in else 0
            lines += [f"Time Signature: {measure.metre}"] * (measure.metre != metre) + [
                f"m{number}"
            ]
            metre, last_beat = measure.metre, 0.0
        for chord in chords[index + 1]:
            place = chord.onset + lead_in
            beat = float(1 + place * measure.metre.unit / (12 if measure.metre.is_compound else 4))
            if last_beat < beat and place < measure.metre.quarters:
                lines[-1] += (
                    f" b{beat:.3g}" * (beat > 1)
                    + f" {chord.key}:" * (chord.key != key)
                    + f" {_romantext(chord)}"
                )
                key, last_beat = chord.key, beat
    return "\n".join(line for line in lines if not re.fullmatch(r"m\d+", line)) + "\n"


def _romantext(chord: Harmony) -> str:
    figure, slash, tonicised = chord.numeral.partition("/")
    figure = "Cad64" if figure == "V(64)" else re.sub(r"\(\d+\)", "", figure).replace("%", "ø")
    if chord.type == "Mm7" and not re.match(r"V\d", figure):  # or it would take the scale's seventh
        figure = re.sub(r"(?=\d)", "d", figure, count=1)
    if figure in _AUGMENTED_SIXTHS and figure == chord.type:
        inversion = CHORD_TYPES[figure].index(fifths_of(chord.bass) - fifths_of(chord.root))
        figure = _AUGMENTED_SIXTHS[figure][inversion]
    return figure + slash + tonicised


EXPORTS: dict[str, Callable[[Score, Analysis], str]] = {
    ".html": as_html,
    ".json": lambda score, analysis: json.dumps(as_data(score, analysis), indent=1),
    ".rntxt": as_romantext,
    ".tsv": as_tsv,
}
