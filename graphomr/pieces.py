"""The pieces and movements of a book."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from graphomr.recognition import Recognition
from xunpu.score import Score


def split_pieces(recognition: Recognition) -> list[Score]:
    """One score for each piece, in order. A single page is never split."""
    score = recognition.score
    if len(recognition.graph.pages) < 2:
        return [score]
    titles = {0: score.title} | {opening.index: opening.title for opening in recognition.openings}
    pieces = []
    for first, last in pairwise([*titles, len(score.measures)]):
        opening, *rest = score.measures[first:last]
        clefs = score.until(first).closing_clefs()
        clefs |= {(clef.part, clef.staff): clef for clef in opening.clefs if not clef.onset}
        stated = [replace(clef, onset=Fraction(0)) for clef in clefs.values()]
        opening = replace(opening, clefs=(*stated, *(clef for clef in opening.clefs if clef.onset)))
        pieces.append(replace(score, measures=(opening, *rest), title=titles[first]))
    return pieces
