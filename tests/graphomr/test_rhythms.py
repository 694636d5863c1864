"""Tuplets, tremolos and dots."""

from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest

import graphomr
from fixtures import pages
from tests.facts import kern, written
from xunpu.engraving import pages as engraving

_PLAIN_BAR = {"6/8": "8ccL 8b 8aJ 4.g", "2/4": "8ccL 8bJ 4a"}


@pytest.mark.parametrize(
    ("metre", "bar"),
    [
        ("6/8", "8aL 24b 24cc 24dd 8eeJ 8ddL 24cc 24b 24a 8gJ"),
        ("2/4", "24r 24gL 24a 24b 24cc 24ddJ 4ee"),
        ("2/4", "20gL 20a 20b 20cc 20ddJ 4ee"),
        ("2/4", "6g 12a 6b 12cc"),
    ],
    ids=["within a beam", "after a rest", "of five", "of unlike values"],
)
def test_a_tuplet(metre, bar, from_text, saved_image):
    plain = _PLAIN_BAR[metre]
    score = from_text(kern(plain, bar, plain, head=f"*clefG2 *M{metre}"))
    assert written(graphomr.recognize(saved_image(pages.image_of(score))).score) == written(score)


def test_a_duplet(from_text, saved_image):
    score = from_text("X:1\nM:6/8\nL:1/8\nK:C\ncBA G3|(2AB cde|dcB c3|]", ".abc")
    assert written(graphomr.recognize(saved_image(pages.image_of(score))).score) == written(score)


def test_a_dot_that_stands_where_it_sounds(from_text, saved_image):
    score = from_text(kern(*["4a 4b 4cc 4dd", "2.a 4ee"] * 2, "1cc"))
    image = pages.image_of(score).copy()
    graph = graphomr.recognize(saved_image(image)).graph
    to_image = cv2.invertAffineTransform(np.array(graph.pages[0]))
    for dot in (dot for dot in graph.nodes("dot") if dot.strength > 0.5):
        x, y = np.rint(to_image @ (*dot.centre, 1)).astype(int)
        image[y - 6 : y + 7, x - 6 : x + 60] = image[y - 6 : y + 7, x - 6 : x + 60][:, ::-1].copy()
    assert written(graphomr.recognize(saved_image(image)).score) == written(score)


def test_a_tremolos_strokes_are_counted(from_text, saved_image):
    score = from_text(kern("2cc 2dd", "2ee 2g", "1cc"))
    strokes = iter(["tremolo-1", "tremolo-2", "tremolo-3", "tremolo-1"])
    measures = tuple(
        replace(m, notes=tuple(replace(note, marks=(next(strokes),)) for note in m.notes))
        for m in score.measures[:2]
    )
    score = replace(score, measures=(*measures, score.measures[2]))
    found = graphomr.recognize(saved_image(pages.image_of(score))).score
    assert [(n.duration, n.marks) for m in found.measures for n in m.notes] == [
        *((Fraction(2), note.marks) for measure in measures for note in measure.notes),
        (Fraction(4), ()),
    ]


def test_stems_that_end_at_the_inner_beam_are_one_group(from_text, saved_image, monkeypatch):
    monkeypatch.setitem(engraving._LAYOUT, "beamFrenchStyle", True)
    bar = "8ccL 32gg 32ff 32ee 32ddJ 32ccL 32dd 32ee 32ff 32gg 32aa 32gg 32ffJ"
    score = from_text(kern(bar, bar, "2ee", head="*clefG2 *M2/4"))
    found = graphomr.recognize(saved_image(pages.image_of(score))).score
    assert written(found) == written(score)
    groups = [[n.beams[:1] for m in each.measures for n in m.notes] for each in (found, score)]
    assert groups[0] == groups[1]


def test_staves_whose_notes_do_not_stand_over_one_another(from_text, saved_image):
    bar = "c3 d e2 f2|"
    score = from_text(
        f"X:1\nM:4/4\nL:1/8\n%%score {{1|2}}\nK:C\nV:1\n{bar * 3}]\n"
        f"V:2 bass\n{'C,G,E,G, C,G,E,G,|' * 3}]",
        ".abc",
    )
    image = pages.image_of(score).copy()
    graph = graphomr.recognize(saved_image(image)).graph
    to_image = cv2.invertAffineTransform(np.array(graph.pages[0]))
    upper, lower = graph.nodes("staff")
    between = (upper.centre[1] + lower.centre[1]) / 2
    heads = [head for head in graph.nodes("head") if head.strength > 0.5]
    bass = sorted(head.centre[0] for head in heads if head.centre[1] > between)
    # As an early engraver might, set the note after each dot a whole eighth too early.
    for early, due, after in zip(bass[2::8], bass[3::8], bass[4::8], strict=True):
        left, right, end = (round(to_image[0] @ (x - 10, 0, 1)) for x in (early, due, after))
        staff = image[: round(to_image[1] @ (0, between, 1))]
        staff[:, left:end] = np.roll(staff[:, left:end], left - right, 1)
    assert written(graphomr.recognize(saved_image(image)).score) == written(score)
