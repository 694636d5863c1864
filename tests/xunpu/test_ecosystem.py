import pytest

import structure
import xunpu
from fixtures import pages
from tests.facts import heard


@pytest.mark.parametrize("library", ["music21", "partitura"])
def test_a_score_comes_back_from_another_library(library):
    score = pages.score("durations")
    theirs = getattr(xunpu, f"to_{library}")(score)
    assert type(theirs).__module__.startswith(library)
    assert heard(getattr(xunpu, f"from_{library}")(theirs)) == heard(score)


def test_a_score_and_its_analysis_draw_themselves(minuet):
    for value in minuet, structure.analyze(minuet):
        assert value._repr_html_().count('src="data:image/svg+xml') == 1
