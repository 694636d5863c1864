"""The pieces and movements of a book."""

from dataclasses import replace
from itertools import pairwise

from graphomr.recognition import Recognition
from xunpu.score import Score
from xunpu.score.excerpts import excerpt


def split_pieces(recognition: Recognition) -> list[Score]:
    """One score for each piece, in order. A single page is never split."""
    score = recognition.score
    if len(recognition.graph.pages) < 2:
        return [score]
    titles = {0: score.title} | {opening.index: opening.title for opening in recognition.openings}
    spans = pairwise([*titles, len(score.measures)])
    return [replace(excerpt(score, first, last), title=titles[first]) for first, last in spans]
