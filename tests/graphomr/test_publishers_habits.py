"""Ordinary notation whose signs are easy to see, and take some knowledge to read."""

import cv2
import numpy as np
import pytest

import graphomr
from fixtures import pages
from graphomr.graph import Relation
from graphomr.graph.ties import tie_all
from graphomr.pieces import split_pieces
from tests.facts import symbols, written
from xunpu.score.repeats import playing_order

TUNE = "cdec|d2B2|c4|" * 3


@pytest.fixture
def tune(from_text):
    def typed(body, key="C", metre="4/4", head=""):
        return from_text(f"X:1\n{head}M:{metre}\nL:1/4\nK:{key}\n{body}\n", ".abc")

    return typed


@pytest.fixture
def scanned(saved_image):
    """The scores' pictures, one under another on one page."""
    return lambda *scores: graphomr.recognize(
        saved_image(np.vstack(list(map(pages.image_of, scores))))
    )


def reworded(graph, old, new):
    """The score, had these words been printed instead."""
    word = next(word for word in graph.nodes("text") if word.best("text") == old)
    word.readings["text"] = {new: 1.0}
    return graphomr.decode_graph(graph).score


def moved(graph, node, x):
    """The score, had this sign or word stood with its centre at `x`."""
    left, top, right, bottom = node.box
    half = (right - left) / 2
    object.__setattr__(node, "box", (x - half, top, x + half, bottom))
    return graphomr.decode_graph(graph).score


def words(score):
    return [d.text for m in score.measures for d in m.directions if d.kind == "words"]


def test_da_capo_among_chord_symbols_is_no_d_and_c(tune, scanned, reread):
    score = tune('"C"cdec|"G7"d2B2|"C"c3"^Fine"c||"F"fagf|"Bb"d2"^D.C."B2|]')
    found = reread(scanned(score).score)
    assert symbols(found) == symbols(score)
    assert playing_order(found.measures) == [0, 1, 2, 3, 4, 0, 1, 2]


def test_a_jump_keeps_its_words_and_the_bar_that_they_lead_up_to(tune, scanned):
    score = tune('cdec|d2"^Fine"B2||fagf|f3"^D.C. al Fine"e|d|]')
    found = scanned(score).score
    assert words(found) == ["Fine", "D.C. al Fine"]
    assert playing_order(found.measures) == [0, 1, 2, 3, 4, 0, 1]


def test_a_coda_sign_over_a_barline_marks_that_barline(tune, scanned):
    graph = scanned(tune('cdec|!coda!d4|fagf|"^D.C."d2B2||!coda!cdec|c4|]')).graph
    sign = min(
        (sign for sign in graph.nodes("sign") if sign.strength > 0.5), key=lambda n: n.column
    )
    (bar,) = graph.targets(sign, Relation.IN_MEASURE)
    found = moved(graph, sign, bar.box[2] - 2)
    assert playing_order(found.measures) == [0, 1, 2, 3, 0, 1, 4, 5]


def test_a_chord_over_an_opening_rest_is_on_the_first_beat(tune, scanned):
    score = tune('"E"z4|"A"z4|"B7"BcdB|"E"e4|]', key="E")
    result = scanned(score)
    assert symbols(result.score) == symbols(score)
    assert symbols(reworded(result.graph, "A", "F#-"))[1][2] == "F#m"


def test_rehearsal_marks_over_two_staves_are_no_chords(tune, scanned):
    line = '"A"cdec|d2B2|"B"cdec|c4|]'
    result = scanned(tune(f"V:1\n{line}\nV:2\n{line}"))
    assert sorted(word.best("text") for word in result.graph.nodes("text")) == list("AABB")
    assert not symbols(result.score)


def test_a_whole_rest_in_three_two_lasts_two_beats(tune, scanned):
    score = tune("c2d2e2|z4d2|c2B2A2|G2z4|c6|]", metre="3/2")
    assert written(scanned(score).score) == written(score)


def test_a_key_printed_once_outlasts_a_double_bar(tune, scanned):
    lines = tune("GABF|G4|", "G"), tune("GABF|G4||", metre="none"), tune("GABF|G4|]", metre="none")
    assert {measure.signatures for measure in scanned(*lines).score.measures} == {(1,)}


def test_a_key_that_the_line_before_warns_of(tune, saved_image):
    first = pages.image_of(tune("GABF|G4|[K:D]z4|", "G"))
    graph = graphomr.recognize(saved_image(first)).graph
    sign = max(graph.nodes("accidental"), key=lambda node: node.column * (node.strength > 0.5))
    to_image = cv2.invertAffineTransform(np.array(graph.pages[0]))
    first[:, round((to_image @ (sign.box[2] + 8, sign.box[1], 1))[0]) :] = 255
    second = pages.image_of(tune("dcBA|d4|]", "D", "none"))
    found = graphomr.recognize(saved_image(np.vstack([first, second]))).score
    assert [measure.signatures for measure in found.measures] == [(1,), (1,), (2,), (2,)]


@pytest.mark.parametrize(
    ("name", "semitones"),
    [
        ("1st B♭ Clarinet", -2),
        ("Es-Klarinette", 3),
        ("French Horn", -7),
        ("Double Bass", -12),
        ("Saxophone ténor", -14),
        ("Bari. Sax.", -21),
        ("Kontrafagott", -12),
        ("Hornpipe", 0),
    ],
)
def test_a_part_sounds_as_its_heading_says(name, semitones, headed):
    word = headed.nodes("text")[0]
    word.readings["text"] = {name: 1.0}
    first = graphomr.decode_graph(headed).score.measures[0].notes[0]
    assert first.sounding.midi - first.pitch.midi == semitones


@pytest.fixture(scope="module")
def headed(tmp_path_factory):
    path = tmp_path_factory.mktemp("headed") / "page.png"
    cv2.imwrite(str(path), pages.page("melody"))
    return graphomr.recognize(path).graph


@pytest.mark.parametrize(
    "title", ["Hornpipe", "DON'T STOP", "À la claire fontaine", "Air in G BWV 1", "McLEOD'S REEL"]
)
def test_a_title_is_not_taken_for_something_else(title, headed):
    headed.nodes("text")[0].readings["text"] = {title: 1.0}
    assert graphomr.decode_graph(headed).score.title == title


def test_two_clarinets_are_in_b_flat_unless_they_say_otherwise(tune, scanned):
    duo = tune('V:1 name="Clarinet 1"\ncdec|d2B2|]\nV:2 name="Clarinet 2"\nGABF|G4|]', "G")
    notes = scanned(duo).score.measures[0].notes
    assert {note.sounding.midi - note.pitch.midi for note in notes} == {-2}


def test_a_part_and_its_tie_go_on_where_a_staff_is_left_out(tune, scanned):
    def system(*staves):
        named = (f'V:{i} name="{name}"\n{notes}\n' for i, (name, notes) in enumerate(staves))
        return tune("".join(named))

    first = system(("Voice", "cdec|d2B2|"), ("Flute", "GABG|G4|"), ("Oboe", "EFGE|D4|"))
    second = system(("Vo.", "B2c2|c4|]"), ("Fl.", "G4|E4|]"))
    graph = scanned(first, second).graph
    found = reworded(graph, "Vo.", "V.")
    assert [part.name for part in found.parts] == ["Voice", "Flute", "Oboe"]
    held, struck = (
        graph.get(
            next(n.id for n in found.measures[bar].notes if str(n.pitch) == "B4" and not n.part)
        )
        for bar in (1, 2)
    )
    held.readings["tie_start"] = struck.readings["tie_stop"] = {"1": 1.0}
    tie_all(graph)
    tied = [
        n.id for m in graphomr.decode_graph(graph).score.measures for n in m.notes if n.tie_start
    ]
    assert tied == [held.id]


def test_each_piece_of_a_book_has_its_own_composer(tune, saved_image):
    heads = "T:First\nC:Music and Lyrics by Ann Lee\n", "T:Second\nC:Henry Purcell\n"
    images = [
        saved_image(pages.image_of(tune(TUNE + "]", head=head)), f"{index}.png")
        for index, head in enumerate(heads)
    ]
    pieces = split_pieces(graphomr.recognize(*images))
    assert [piece.composer for piece in pieces] == ["Ann Lee", "Henry Purcell"]


def test_each_piece_of_a_book_has_its_own_players(tune, saved_image):
    duet = f"V:1 name=Flute\n{TUNE}]\nV:2 name=Cello bass\n{'C,4|G,4|C,4|' * 3}]"
    scores = tune(duet, head="T:Duet\n"), tune(f"V:1 name=Flute\n{TUNE}]", head="T:Air\n")
    images = [saved_image(pages.image_of(score), f"{score.title}.png") for score in scores]
    pieces = split_pieces(graphomr.recognize(*images))
    assert [(piece.title, len(piece.parts)) for piece in pieces] == [("Duet", 2), ("Air", 1)]
    assert list(map(written, pieces)) == list(map(written, scores))


def test_a_term_is_not_mended_into_another(tune, scanned):
    assert words(scanned(tune('"^con espressione"cdec|d2B2|c4|]')).score) == ["con espressione"]
