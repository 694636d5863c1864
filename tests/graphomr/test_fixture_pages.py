import pytest

import graphomr
from fixtures import pages
from tests.facts import written


def signs(score):
    return [(m.number, m.metre, m.signatures, m.repeat_times, set(m.clefs)) for m in score.measures]


@pytest.mark.parametrize("condition", pages.CONDITIONS)
@pytest.mark.parametrize("name", pages.SCORES)
def test_page_is_read_exactly(name, condition, saved_image):
    found = graphomr.recognize(saved_image(pages.page(name, condition))).score
    assert written(found) == written(pages.score(name))
    assert signs(found) == signs(pages.score(name))
