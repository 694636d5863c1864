"""An analysis as a table of DCML harmony labels, which ms3 and music21 read."""

import re
from bisect import bisect_right
from collections import defaultdict
from fractions import Fraction
from itertools import pairwise

from structure.harmony.numerals import degree
from structure.report.bars import counted_bars
from xunpu.score import Score
from xunpu.score.analysis import Analysis, Harmony
from xunpu.score.pitch import fifths_of

# DCML's columns, whose onsets are in whole notes and whose notes are fifths above the local tonic.
_DCML = """mc mn quarterbeats mc_onset mn_onset timesig staff voice volta label globalkey localkey
    pedal chord special numeral form figbass changes relativeroot cadence phraseend chord_type
    globalkey_is_minor localkey_is_minor root bass_note""".split()
_IN_PLAIN_WORDS = "measure onset bar global_key local_key root_name bass".split()
_NUMERAL = re.compile(
    r"(?P<numeral>[#b]*[IViv]+)(?P<form>[o%+M]?)(?P<figbass>\d*)"
    r"(\((?P<changes>.*)\))?(/(?P<relativeroot>.*))?"
)
_EXPANSIONS = {"Ger": "viio65(b3)/V", "It": "viio6(b3)/V", "Fr": "V43(b5)/V"}
_Place = tuple[int, Fraction]


def as_tsv(score: Score, analysis: Analysis) -> str:
    """A row for each chord. One that goes on is stated again where a phrase ends on it."""
    said, bars, starts = _marks(score, analysis), counted_bars(score), score.starts()
    places = [(chord.measure, chord.onset) for chord in analysis.harmony]
    home = analysis.key.plain
    key = degree(home.tonic, home, home.is_minor)
    lines = ["\t".join([*_DCML, *_IN_PLAIN_WORDS])]
    for position, onset in sorted({*places, *said}):
        chord = analysis.harmony[max(bisect_right(places, (position, onset)) - 1, 0)]
        measure, bar, marks = (
            score.measures[position - 1],
            bars[position - 1],
            said[position, onset],
        )
        local = degree(chord.key.tonic, home, chord.key.is_minor)
        label = f"{home}." * (len(lines) == 1) + f"{local}." * (local != key)
        label += chord.numeral + "|" * ("cadence" in marks) + marks.get("cadence", "")
        key = local
        row: dict[str, object] = {
            "mc": position,
            "mn": bar.number,
            "quarterbeats": starts[position - 1] + onset,
            "mc_onset": onset / 4,
            "mn_onset": (onset + bar.lead_in) / 4,
            "timesig": measure.metre,
            "staff": sum(part.staves for part in score.parts),
            "voice": 1,
            "volta": bar.volta or "",
            "label": label + marks.get("phraseend", ""),
            "globalkey": home,
            "localkey": local,
            "globalkey_is_minor": int(home.is_minor),
            "measure": position,
            "onset": onset,
            "bar": re.sub(r"\W", "", measure.number),  # never a spreadsheet formula
            "global_key": analysis.key,
        }
        row |= _of_chord(chord) | marks
        lines.append("\t".join(str(row.get(name, "")) for name in (*_DCML, *_IN_PLAIN_WORDS)))
    return "\n".join(lines) + "\n"


def _marks(score: Score, analysis: Analysis) -> dict[_Place, dict[str, str]]:
    marks: dict[_Place, dict[str, str]] = defaultdict(dict)
    arrivals = {cadence.measure: cadence.onset for cadence in analysis.cadences}
    for cadence in analysis.cadences:
        marks[cadence.measure, cadence.onset]["cadence"] = cadence.type
    for boundary in analysis.boundaries:
        marks[boundary.after, arrivals.get(boundary.after, Fraction(0))]["phraseend"] = "}"
    # music21 notices a new metre or an ending only if that bar and the one before have a row.
    for position, (before, measure) in enumerate(pairwise(score.measures), 2):
        if (before.metre, before.ending) != (measure.metre, measure.ending):
            for own in (position - 1, position):
                marks.setdefault((own, Fraction(0)), {})
    return marks


def _of_chord(chord: Harmony) -> dict[str, object]:
    special, slash, applied = chord.numeral.partition("/")
    expanded = _EXPANSIONS[special] + slash + applied if special in _EXPANSIONS else chord.numeral
    parts = _NUMERAL.fullmatch(expanded)
    return {
        **(parts.groupdict("") if parts else {}),
        "chord": chord.numeral,
        "special": special * (special in _EXPANSIONS),
        "chord_type": chord.type,
        "localkey_is_minor": int(chord.key.is_minor),
        "root": fifths_of(chord.root) - chord.key.tonic,
        "bass_note": fifths_of(chord.bass) - chord.key.tonic,
        "local_key": chord.key,
        "root_name": chord.root,
        "bass": chord.bass,
    }
