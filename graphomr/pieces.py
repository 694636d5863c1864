"""The pieces and movements of a book."""

from dataclasses import replace

from graphomr.decode.openings import Opening
from graphomr.recognition import Recognition
from xunpu.score import Score
from xunpu.score.excerpts import excerpt


def split_pieces(recognition: Recognition) -> list[Score]:
    """One score for each piece, in order. A single page is never split."""
    score = recognition.score
    if len(recognition.graph.pages) < 2:
        return [score]
    pieces, composer = [], score.composer
    openings = [Opening(0, score.title), *recognition.openings]
    ends = [*(opening.index for opening in recognition.openings), len(score.measures)]
    for opening, end in zip(openings, ends, strict=True):
        composer = opening.composer or composer  # who is not named again over each movement
        piece = excerpt(score, opening.index, end)
        piece = replace(piece, title=opening.title, composer=composer)
        pieces.append(_for_its_own_players(piece) if recognition.openings else piece)
    return pieces


def _for_its_own_players(piece: Score) -> Score:
    """Without the parts that play only in the book's other pieces."""
    from xunpu.practice import extract  # which a single page need not wait for

    playing = {n.part + 1 for measure in piece.measures for n in measure.notes if not n.is_rest}
    return extract(piece, parts=sorted(playing)) if len(playing) < len(piece.parts) else piece
