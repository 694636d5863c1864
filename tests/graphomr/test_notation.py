"""Marks beyond the notes, and faults that are reported of other readers."""

from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest
from lxml import etree

import graphomr
import xunpu
from fixtures import pages
from tests.facts import kern, written
from xunpu.score import Chord, Direction


@pytest.fixture
def scanned(saved_image):
    return lambda score: graphomr.recognize(saved_image(pages.image_of(score)))


@pytest.fixture(scope="module")
def read_minuet():
    return graphomr.recognize(pages.EXAMPLE).score


def direction(onset, kind, text, *place):
    if kind == "chord":
        return Direction.of_chord(onset, Chord.parse(text))
    return Direction(onset, kind, text, *place)


def saying(score, **directions):
    """With directions added to measures, given as m1=[(onset, kind, text), ...]."""
    added = {
        int(name[1:]) - 1: [direction(Fraction(at), *rest) for at, *rest in said]
        for name, said in directions.items()
    }
    return replace(
        score,
        measures=tuple(
            replace(m, directions=tuple(added.get(i, ()))) for i, m in enumerate(score.measures)
        ),
    )


def said(score):
    return [(int(m.number), d.kind, d.text) for m in score.measures for d in m.directions]


def test_a_chord_is_one_event_and_its_bar_is_full(read_minuet):
    bar = read_minuet.measures[3]
    assert bar.length == 3
    assert [note.onset for note in bar.notes if note.staff == 2] == [0, 0, 1, 1, 2, 2]


def test_the_lower_staff_stays_the_lower_staff(read_minuet):
    assert [part.staves for part in read_minuet.parts] == [2]
    assert all({note.staff for note in bar.notes} == {1, 2} for bar in read_minuet.measures)


def test_a_passing_second_voice_leaves_nothing_in_other_bars(read_minuet):
    voices = {
        m.number: len({n.voice for n in m.notes if n.staff == 1}) for m in read_minuet.measures
    }
    assert [number for number, count in voices.items() if count > 1] == ["7", "15"]
    assert sum(note.is_rest for m in read_minuet.measures for note in m.notes) == 4


def test_every_note_has_a_type_and_a_length(read_minuet, reread):
    for note in etree.fromstring(reread(read_minuet).source).iterfind(".//note[pitch]"):
        assert note.findtext("type")
        assert note.find("grace") is not None or int(note.findtext("duration")) > 0


def test_a_triplet_without_its_numeral_is_found_and_doubted(saved_image):
    image = pages.page("durations").copy()
    graph = graphomr.recognize(saved_image(image)).graph
    numeral = max(graph.nodes("numeral"), key=lambda node: node.strength * node.chance("kind", 3))
    x, y = np.rint(
        cv2.invertAffineTransform(np.array(graph.pages[0])) @ (*numeral.centre, 1)
    ).astype(int)
    image[y - 16 : y + 16, x - 14 : x + 14] = np.median(image[y - 16 : y + 16, x - 60 : x + 60], 1)[
        :, None
    ]
    result = graphomr.recognize(saved_image(image))
    assert written(result.score) == written(pages.score("durations"))
    assert [doubt.bar for doubt in result.doubts if "tuplet" in doubt.reason] == ["6"]


def test_a_small_staff_is_not_skipped(saved_image):
    large, small = pages.page("melody"), np.full_like(pages.page("melody"), 255)
    shrunk = cv2.resize(large, None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)
    small[: len(shrunk), : shrunk.shape[1]] = shrunk
    found = graphomr.recognize(saved_image(np.vstack([large, large, small]))).score
    assert written(found) == written(pages.score("melody")) * 3


def test_slurs_and_articulations(from_text, scanned):
    score = from_text(kern("(4cc 4dd 4ee 4ff)", "4ee' 4dd' 4cc^ 4b", "(2cc 2ee", "1dd)", "1cc;"))
    marks = [
        [set(n.marks) for m in s.measures for n in m.notes] for s in (scanned(score).score, score)
    ]
    assert marks[0] == marks[1]


def test_dynamics_hairpins_words_and_title(scanned):
    score = saying(
        replace(pages.score("melody"), composer="Traditional"),
        m1=[(0, "words", "Andante"), (0, "dynamic", "p")],
        m3=[(0, "wedge", "crescendo")],
        m4=[(0, "wedge", "stop")],
        m5=[(0, "dynamic", "ff")],
    )
    found = scanned(score).score
    assert (found.title, found.composer) == ("Melody", "Traditional")
    assert {mark for mark in said(found) if mark[2] != "stop"} == {
        mark for mark in said(score) if mark[2] != "stop"
    }


def test_notes_under_an_octave_line_sound_higher(from_text, scanned):
    score = from_text(kern("4c 4e 4g 4cc", "4ccc 4eee 4ddd 4bb", "4ccc 4gg 4aa 4bb", "1cc"))
    score = saying(score, m2=[(0, "octave", "8va")], m3=[(4, "octave", "stop")])
    assert written(scanned(score).score) == written(score)


def test_ledger_lines_that_lie_wider_than_the_staffs(from_text, saved_image):
    score = from_text(
        kern("4aa 4bb 4ccc 4ddd", "4eee 4ddd 4ccc 4bb", "4ddd 4eee 4ddd 4eee", "1ccc")
    )
    image = pages.image_of(score)
    top_line = np.flatnonzero((image < 128).mean(1) > 0.3)[0]
    above = cv2.resize(image[: top_line - 1], None, fx=1, fy=1.25)
    found = graphomr.recognize(saved_image(np.vstack([above, image[top_line - 1 :]]))).score
    assert written(found) == written(score)


def test_a_slur_over_repeated_notes_is_no_tie(from_text, scanned):
    score = from_text(
        kern("8r (8eeL 8eeJ 4.ee) 4dd", "8r (8ffL 8ffJ 4.ff) 4ee", "[2dd 2dd]", "1cc")
    )
    tied = [m.number for m in scanned(score).score.measures for n in m.notes if n.tie_start]
    assert tied == ["3"]


def test_a_tie_to_the_next_page_is_kept(from_text, saved_image):
    image = pages.image_of(from_text(kern("4cc 4dd 4ee 4ff", "2dd [2ee", "1ee]")))
    graph = graphomr.recognize(saved_image(image)).graph
    _, _, right, bottom = graph.nodes("measure")[1].box
    edge, _ = cv2.invertAffineTransform(np.array(graph.pages[0])) @ (right, bottom, 1)
    image[:, round(edge) + 3 :] = 255
    last = graphomr.recognize(saved_image(image)).score.measures[-1]
    assert [note.tie_start for note in last.notes] == [False, True]


def test_first_and_second_endings(scanned):
    score = pages.score("melody")
    measures = list(score.measures)
    measures[3:5] = (
        replace(measures[3], ending=(1,), repeat_times=2),
        replace(measures[4], ending=(2,)),
    )
    found = scanned(replace(score, measures=tuple(measures))).score
    assert [measure.ending for measure in found.measures] == [m.ending for m in measures]


def test_lyrics_and_chord_symbols(from_text, scanned):
    score = from_text(kern("4cc 4dd 4ee 4cc", "2dd 2b", "1cc"))
    words = iter(["Sing", "the", "old", "song", "once", "more", "now"])
    sung = [
        replace(m, notes=tuple(replace(n, lyric=next(words)) for n in m.notes))
        for m in score.measures
    ]
    score = saying(
        replace(score, measures=tuple(sung)), m1=[(0, "chord", "Am")], m2=[(0, "chord", "G7")]
    )
    found = scanned(score).score
    assert [n.lyric for m in found.measures for n in m.notes] == [
        n.lyric for m in sung for n in m.notes
    ]
    assert said(found) == said(score)


def test_a_multi_bar_rest_is_so_many_bars(from_text, scanned, reread):
    score = reread(from_text(kern("4c 4d 4e 4f", *["1r"] * 4, "2g 2e", "1c")))
    style = (
        b"<attributes><measure-style><multiple-rest>4</multiple-rest></measure-style></attributes>"
    )
    source = score.source.replace(b'<measure number="2">', b'<measure number="2">' + style)
    found = scanned(from_text(source.decode(), ".xml")).score
    assert [measure.is_silent for measure in found.measures] == [
        m.is_silent for m in score.measures
    ]


def test_changes_of_clef_key_and_metre(from_text, scanned):
    bars = ["4c 4d 4e 4f", "1g", "*k[f#c#] *M3/4 4d 4f# 4a", "2.d", "*clefF4 4D 4F# 4A", "2.D"]
    score = from_text(kern(*bars, head="*clefC3 *M4/4"))
    found = scanned(score).score
    assert written(found) == written(score)
    assert [(m.metre, m.signatures) for m in found.measures] == [
        (m.metre, m.signatures) for m in score.measures
    ]


def test_a_book_is_split_into_its_pieces(command, saved_image):
    images = [saved_image(pages.page(name), f"{name}.png") for name in ("melody", "durations")]
    assert command("omr", *images, "-o", "book.musicxml")[0] == 0
    for file, name in ("book", "melody"), ("book-piece2", "durations"):
        piece = xunpu.read(f"{file}.musicxml")
        assert (piece.title, written(piece)) == (name.title(), written(pages.score(name)))


def test_a_sharp_cancels_a_flat_in_music_that_has_no_naturals(from_text, scanned):
    def tune(b):
        return from_text(kern(*[f"4f# 4g# 4{b} 4cc#"] * 4, "1dd", head="*clefG2 *k[b-] *M4/4"))

    assert written(scanned(tune("b#")).score) == written(tune("bn"))
