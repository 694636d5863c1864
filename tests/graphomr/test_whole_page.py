"""What a page says beside its notes: who plays, the words, and signs that stand for bars."""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import graphomr
import xunpu
from fixtures import pages
from graphomr.graph.storage import to_json
from tests.facts import kern, written
from xunpu.score import Direction, Part

FILES = Path(__file__).parents[1] / "faults/pages"


@cache
def recognized(name):
    return graphomr.recognize(FILES / name)


def engraved_from(name):
    return xunpu.read((FILES / name).with_suffix(".musicxml"))


def notes(score):
    return [note for measure in score.measures for note in measure.notes if note.pitch]


def said(score, kind):
    return [
        (index, d.onset, d.text)
        for index, measure in enumerate(score.measures)
        for d in measure.directions
        if d.kind == kind
    ]


def sung(score, *verses):
    """With so many syllables to each note, in order."""
    syllables = zip(*(verse.split() for verse in verses), strict=True)

    def with_words(note):
        lyric, *further = next(syllables)
        return replace(note, lyric=lyric, verses=tuple(further))

    measures = (replace(m, notes=tuple(map(with_words, m.notes))) for m in score.measures)
    return replace(score, measures=tuple(measures))


@pytest.fixture
def scanned(saved_image):
    return lambda score: graphomr.recognize(saved_image(pages.image_of(score))).score


@pytest.mark.parametrize("name", ["tenor.png", "small-staff.png", "bar-repeats.png"])
def test_every_note_is_in_its_bar_and_octave(name):
    assert written(recognized(name).score) == written(engraved_from(name))


def test_parts_have_their_printed_names():
    choir, duo = (recognized(name).score.parts for name in ("tenor.png", "small-staff.png"))
    assert choir == tuple(Part(name, 1, 53) for name in ("Soprano", "Alto", "Tenor", "Bass"))
    assert duo == (Part("Violin", 1, 40), Part("Piano", 2, 0))


def test_a_part_without_a_name_has_none():
    assert [part.name for part in recognized("bar-repeats.png").score.parts] == [""]


def beside_a_violin(name, signature):
    """The same notes for both. The violin has one flat."""
    tune = pages.score("melody").until(4)
    both = [
        replace(
            m,
            signatures=(signature, *m.signatures),
            notes=(*m.notes, *(replace(n, id=f"{n.id}b", part=1) for n in m.notes)),
            clefs=(*m.clefs, *(replace(clef, part=1) for clef in m.clefs)),
        )
        for m in tune.measures
    ]
    return xunpu.Score((Part(name, 1), Part("Violin", 1)), tuple(both))


@pytest.mark.parametrize(("signature", "shift"), [(-4, -3), (-1, 0)])
def test_a_clarinet_in_a_sounds_a_minor_third_lower_but_in_a_score_in_c(scanned, signature, shift):
    found = scanned(beside_a_violin("Clarinet in A", signature))
    assert {(n.part, n.sounding.midi - n.pitch.midi) for n in notes(found)} == {(0, shift), (1, 0)}


def test_a_given_key_leaves_a_clarinet_its_own_signature(saved_image):
    page = saved_image(pages.image_of(beside_a_violin("Clarinet in A", -4)))
    found = graphomr.recognize(page, hints=xunpu.Hints(key=xunpu.Key.parse("F major"))).score
    assert found.measures[0].signatures == (-4, -1)


def test_an_alto_without_words_beside_a_violin_is_a_viola(scanned):
    assert [part.program for part in scanned(beside_a_violin("Alto", -1)).parts] == [41, 40]


def test_every_chord_symbol_is_read():
    name = "lead-sheet.png"
    assert said(recognized(name).score, "chord") == said(engraved_from(name), "chord")


def test_every_verse_is_read():
    found, printed = recognized("verses.png").score, engraved_from("verses.png")
    assert [(n.lyric, n.verses) for n in notes(found)] == [
        (n.lyric, n.verses) for n in notes(printed)
    ]
    assert notes(found)[0].verses == ("Then",)


def test_verses_survive_a_file_and_an_edit(from_text, reread):
    score = from_text(kern("4c 4d 4e 4f"))
    score = reread(sung(score, "Sing a- gain now", "Hal- -le- -lu- -jah"))
    assert [note.verses for note in notes(score)] == [("Hal-",), ("-le-",), ("-lu-",), ("-jah",)]
    first, *others = notes(score)
    edited = replace(score.measures[0], notes=(replace(first, lyric="", verses=("Al-",)), *others))
    assert [(n.lyric, n.verses) for n in notes(reread(replace(score, measures=(edited,))))[:2]] == [
        ("", ("Al-",)),
        ("a-", ("-le-",)),
    ]


def test_tablature_is_left_out():
    found = recognized("tablature.pdf").score
    assert [part.staves for part in found.parts] == [1]
    assert [n.pitch for n in notes(found)] == [
        note.pitch for note in notes(engraved_from("tablature.pdf")) if note.staff == 1
    ]
    assert len(found.measures) == 8
    assert "tablature" in found.notices[0]


def test_a_bar_repeat_survives_in_a_saved_graph(tmp_path):
    result = recognized("bar-repeats.png")
    (tmp_path / "graph.json").write_bytes(to_json(result.graph))
    assert graphomr.decode_graph(graphomr.load_graph(tmp_path / "graph.json")).score == result.score


def test_an_accented_title_and_a_metronome_mark(scanned):
    score = replace(pages.score("melody"), title="Rêverie", composer="Gabriel Fauré")
    first = replace(score.measures[0], directions=(Direction(Fraction(0), "tempo", "84"),))
    found = scanned(replace(score, measures=(first, *score.measures[1:])))
    assert (found.title, found.composer) == ("Rêverie", "Gabriel Fauré")
    assert said(found, "tempo") == [(0, 0, "84")]


def test_a_poet_beside_the_first_system_is_no_direction(from_text, saved_image):
    bars = "cdec|d2B2|c4|" * 6
    voices = "".join(f"V:{name} name={name}\n{bars}]\n" for name in ("Soprano", "Alto"))
    score = from_text(f"X:1\nT:Mandoline\nM:4/4\nL:1/4\nK:C\n{voices}", ".abc")
    page = Image.fromarray(pages.image_of(score))
    graph = graphomr.recognize(saved_image(np.array(page))).graph
    left, top, _, _ = graph.nodes("system")[0].box
    place = cv2.invertAffineTransform(np.array(graph.pages[0])) @ (left - 20, top - 50, 1)
    font = ImageFont.load_default(24 / graph.pages[0][0][0])
    ImageDraw.Draw(page).text(tuple(place), "Paul Verlaine", 0, font, "ls")
    found = graphomr.recognize(saved_image(np.array(page)))
    assert "Verlaine" in [word.best("text") for word in found.graph.nodes("text")]
    assert (found.score.title, said(found.score, "words")) == ("Mandoline", [])


@pytest.mark.parametrize("suffix", [".pdf", ".png"])
def test_cyrillic_words(suffix, from_text, tmp_path):
    score = from_text(kern(*["4cc 4dd 4ee 4cc", "2dd 2b", "1cc"] * 4))
    score = replace(sung(score, "Во по- ле бе- рё- за да " * 4), title="Берёза")
    found = graphomr.recognize(xunpu.write(score, tmp_path / f"song{suffix}")[0]).score
    assert found.title == "Берёза"
    assert [note.lyric for note in notes(found)] == [note.lyric for note in notes(score)]


def test_a_key_printed_on_the_first_line_holds_on_the_second(from_text, saved_image):
    first = from_text(kern("4d 4f# 4a 4f#", "2g 2e", "2f# 2a", "1d", head="*k[f#c#] *M4/4"))
    second = from_text(kern("4d 4f 4a 4f", "2g 2e", "2f 2a", "1d", head="*M4/4"))
    lines = [
        replace(line, measures=tuple(replace(m, barline="") for m in line.measures))
        for line in (first, second)
    ]
    found = graphomr.recognize(saved_image(np.vstack(list(map(pages.image_of, lines))))).score
    assert written(found) == written(first) * 2


def test_a_courtesy_metre_is_no_bar(from_text, saved_image):
    score = from_text(kern("4c 4d 4e 4f", "2g 2e", "*M3/4 4d 4f 4a", "2.c"))
    image = pages.image_of(score)
    graph = graphomr.recognize(saved_image(image)).graph
    sign = max(graph.nodes("metre"), key=lambda node: node.column * (node.strength > 0.5))
    to_image = cv2.invertAffineTransform(np.array(graph.pages[0]))
    cut = image.copy()
    cut[:, round((to_image @ (sign.box[2] + 6, sign.box[1], 1))[0]) :] = 255
    assert written(graphomr.recognize(saved_image(cut)).score) == written(score.until(2))
