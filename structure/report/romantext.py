"""An analysis as RomanText."""

import re
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from string import ascii_lowercase

from structure.model.vocabulary import CHORD_TYPES
from structure.report.bars import counted_bars
from xunpu.score import Score
from xunpu.score.analysis import Analysis, Harmony
from xunpu.score.pitch import fifths_of

_AUGMENTED_SIXTHS = {  # by inversion
    "Ger": ("Ger7", "Ger65", "Ger43", "Ger42"),
    "It": ("It53", "It6", "It64"),
    "Fr": ("Fr7", "Fr65", "Fr43", "Fr42"),
}


def as_romantext(score: Score, analysis: Analysis) -> str:
    """RomanText counts whole bars, so the halves of a split bar share a line."""
    headers = {"Composer": score.composer, "Title": score.title, "Analyst": "Xunpu (automatic)"}
    headers |= {"Sixth Minor": "flat", "Seventh Minor": "flat"}  # degrees follow the natural minor
    lines = [f"{name}: {' '.join(text.split())}" for name, text in headers.items() if text]
    chords = defaultdict(list)
    for chord in analysis.harmony:
        chords[chord.measure].append(chord)
    name, metre, key, held = "", None, None, None
    for position, (measure, bar) in enumerate(
        zip(score.measures, counted_bars(score), strict=True), 1
    ):
        if name != (own := f"m{bar.number}{ascii_lowercase[bar.volta - 1] * bool(bar.volta)}"):
            lines += [f"Time Signature: {measure.metre}"] * (measure.metre != metre) + [own]
            name, metre, last_beat = own, measure.metre, 0.0
        if bar.volta and held and all(chord.onset for chord in chords[position]):
            chords[position].insert(0, replace(held, onset=Fraction(0)))  # each ending needs a line
        for chord in chords[position]:
            held = chord
            place = chord.onset + bar.lead_in
            beat = float(1 + place * measure.metre.unit / (12 if measure.metre.is_compound else 4))
            if last_beat < beat and place < measure.metre.quarters:
                words = [f"b{beat:.3g}"] * (beat > 1) + [f"{chord.key.plain}:"] * (chord.key != key)
                lines[-1] = " ".join([lines[-1], *words, _figure(chord)])
                key, last_beat = chord.key, beat
    return "\n".join(line for line in lines if not re.fullmatch(r"m\d+[a-z]?", line)) + "\n"


def _figure(chord: Harmony) -> str:
    figure, slash, tonicised = chord.numeral.partition("/")
    figure = "Cad64" if figure == "V(64)" else re.sub(r"\(\d+\)", "", figure).replace("%", "ø")
    if chord.type == "Mm7" and not re.match(r"V\d", figure):  # or it would take the scale's seventh
        figure = re.sub(r"(?=\d)", "d", figure, count=1)
    if figure in _AUGMENTED_SIXTHS and figure == chord.type:
        inversion = CHORD_TYPES[figure].index(fifths_of(chord.bass) - fifths_of(chord.root))
        figure = _AUGMENTED_SIXTHS[figure][inversion]
    return figure + slash + tonicised
