"""How a score and an analysis draw themselves in a notebook.

They are taught it from here, so that the score model need not know of engraving.
"""

from xunpu.score import Score
from xunpu.score.analysis import Analysis


def teach_to_draw() -> None:
    for kind, as_html in ((Score, _score_as_html), (Analysis, _analysis_as_html)):
        kind._repr_html_ = as_html  # type: ignore[union-attr]


def _score_as_html(score: Score) -> str:
    from xunpu.engraving import engrave
    from xunpu.reporting.drawing import as_picture

    return "".join(as_picture(page, "A page of the score") for page in engrave(score))


def _analysis_as_html(analysis: Analysis) -> str:
    """Measures are shown by position, since an analysis keeps no score."""
    from xunpu.reporting.drawing import as_picture, draw_timeline

    numbers = [str(n) for n in range(1, len(analysis.phrase_end_probabilities) + 1)]
    return as_picture(draw_timeline(analysis, numbers), "Sections, keys and phrase ends")
