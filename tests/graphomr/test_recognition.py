import json
from dataclasses import replace

import numpy as np
import pillow_heif
import pytest
from PIL import Image

import graphomr
import xunpu
from fixtures import pages
from graphomr.graph.storage import to_json
from tests.facts import kern, written


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_page_is_set_upright(turns, saved_image):
    found = graphomr.recognize(saved_image(np.rot90(pages.page("melody"), turns))).score
    assert written(found) == written(pages.score("melody"))


def _transparent(grey):
    return Image.merge("LA", [Image.new("L", grey.size), grey.point(lambda level: 255 - level)])


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("deep.png", lambda grey: Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)),
        ("transparent.png", _transparent),
        ("print.jpg", lambda grey: grey.convert("CMYK")),
        ("fax.tif", lambda grey: grey.point(lambda level: 255 * (level > 180)).convert("1")),
        ("phone.heic", lambda grey: grey.convert("RGB")),
        ("scan.pdf", lambda grey: grey),
    ],
)
def test_the_kind_of_file_makes_no_difference(name, convert, tmp_path):
    pillow_heif.register_heif_opener()
    convert(Image.fromarray(pages.page("melody"))).save(tmp_path / name)
    assert written(graphomr.recognize(tmp_path / name).score) == written(pages.score("melody"))


def test_metre_carries_to_the_next_page_and_a_cover_is_skipped(minuet, tmp_path):
    rest = [replace(measure, metre_printed=False) for measure in minuet.measures[10:]]
    rest[0] = replace(rest[0], clefs=minuet.measures[0].clefs)
    images = [pages.image_of(minuet.until(10)), pages.image_of(replace(minuet, measures=rest))]
    cover = Image.new("L", (1000, 1400), 255)
    cover.save(tmp_path / "book.pdf", save_all=True, append_images=map(Image.fromarray, images))
    found = graphomr.recognize(tmp_path / "book.pdf").score
    assert written(found) == written(minuet)
    assert {str(measure.metre) for measure in found.measures} == {"3/4"}
    assert any("Skipped" in notice for notice in found.notices)


def test_an_unprinted_metre_is_inferred_and_said_to_be(saved_image):
    score = pages.score("durations")
    bare = replace(score, measures=[replace(m, metre_printed=False) for m in score.measures])
    found = graphomr.recognize(saved_image(pages.image_of(bare))).score
    assert str(found.measures[0].metre) == "3/4"
    assert "3/4" in found.notices[0]


def test_a_bar_that_does_not_add_up_is_doubted_and_left_as_printed(from_text, saved_image):
    score = from_text(kern("4c 4d 4e 4f", "2g 2a", "4g 4e 4c 4d 4e", "4d 4e 2d", "1c"))
    result = graphomr.recognize(saved_image(pages.image_of(score)))
    assert written(result.score) == written(score)
    assert [(doubt.bar, "come to 5" in doubt.reason) for doubt in result.doubts] == [("3", True)]


def test_the_graph_relates_typed_symbols():
    result = graphomr.recognize(pages.EXAMPLE)
    graph = json.loads(to_json(result.graph))
    types = {node["id"]: node["type"] for node in graph["nodes"]}
    relations = {(types[e["from"]], e["type"], types[e["to"]]) for e in graph["edges"]}
    assert graph["version"] == 1
    assert relations >= {
        ("stem", "stem_of", "head"),
        ("stem", "beamed_with", "stem"),
        ("accidental", "accidental_of", "head"),
        ("head", "tied_to", "head"),
        ("head", "sounds_with", "head"),
        ("rest", "in_measure", "measure"),
    }
    assert all(types[n.id] == "head" for m in result.score.measures for n in m.notes if n.pitch)


def test_staves_without_notes_are_no_result(saved_image):
    image = np.full((600, 1500), 255, np.uint8)
    image[
        [top + 16 * line + row for top in (100, 350) for line in range(5) for row in (0, 1)],
        100:1400,
    ] = 0
    with pytest.raises(xunpu.InputError, match=r"no (notes|staves)"):
        graphomr.recognize(saved_image(image))


def test_evaluation_counts_a_wrong_note_against_its_bar(tmp_path, command):
    folder, score = tmp_path / "omr/dev", pages.score("melody")
    folder.mkdir(parents=True)
    Image.fromarray(pages.page("melody")).save(folder / "own-1.png")
    first, *others = score.measures
    moved = replace(first.notes[0], pitch=first.notes[0].pitch.transposed(7, 12), lyric="unsung")
    measures = replace(first, notes=(moved, *first.notes[1:])), *others
    xunpu.write(replace(score, measures=measures), folder / "own-1.musicxml")
    code, printed, _ = command("eval", "omr", "--data", tmp_path)
    assert not code
    assert f"| {len(others) / len(measures):.3f} |" in printed
    assert "| octave | 1 |" in printed and "| syllables | 1 | 0.000 |" in printed
