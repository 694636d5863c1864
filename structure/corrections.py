"""A person's corrections, which win over any analysis of the same score."""

from dataclasses import dataclass, replace
from fractions import Fraction

from xunpu.score.analysis import Analysis, Boundary


@dataclass(frozen=True)
class Corrections:
    """Measures are counted from 1. Later entries win."""

    numerals: tuple[tuple[int, Fraction, str], ...] = ()  # measure, onset and numeral
    boundaries: tuple[tuple[int, bool], ...] = ()  # measure, and whether a phrase ends in it

    def applied_to(self, analysis: Analysis) -> Analysis:
        chords = {(chord.measure, chord.onset): chord for chord in analysis.harmony}
        for measure, onset, numeral in self.numerals:
            in_force = chords[
                max((place for place in chords if place <= (measure, onset)), default=min(chords))
            ]
            chords[measure, onset] = replace(
                in_force, measure=measure, onset=onset, numeral=numeral
            )
        ends = {boundary.after: boundary for boundary in analysis.boundaries}
        for measure, is_end in self.boundaries:
            ends.pop(measure, None)
            ends |= {measure: Boundary(measure, 1.0, ("your correction",))} if is_end else {}
        return replace(
            analysis,
            harmony=tuple(chords[p] for p in sorted(chords)),
            boundaries=tuple(ends[m] for m in sorted(ends)),
        )
