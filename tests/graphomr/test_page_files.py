import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

import graphomr
from fixtures import pages
from tests.facts import written
from xunpu import InputError

FILES = Path(__file__).parents[1] / "faults/images"


@pytest.mark.parametrize("name", ["with-preview.tif", "fax.tif", "heic-named.jpg"])
def test_sixteen_bars_are_read_whatever_the_file_is_like(name):
    measures = graphomr.recognize(FILES / name).score.measures
    assert len(measures) == 16
    assert [str(note.pitch) for note in measures[12].notes] == ["G4", "A4", "B4", "C5"]


@pytest.mark.parametrize("name", ["page.png", "page.jpg", "page.tif"])
@pytest.mark.parametrize("is_turned", [False, True])
def test_pixels_that_are_not_square_are_made_so(name, is_turned, tmp_path):
    page, exif = Image.fromarray(pages.page("melody")), Image.Exif()
    page, dpi = page.resize((page.width * 2, page.height)), (600, 300)
    if is_turned:
        page, dpi = page.transpose(Image.Transpose.ROTATE_90), dpi[::-1]
        exif[ExifTags.Base.Orientation] = 6
    page.save(tmp_path / name, dpi=dpi, exif=exif)
    assert written(graphomr.recognize(tmp_path / name).score) == written(pages.score("melody"))


@pytest.mark.parametrize(("kind", "name"), [("PDF", "page.png"), ("JPEG", "page.pdf")])
def test_a_file_is_read_as_what_it_is_whatever_its_name(kind, name, tmp_path):
    Image.fromarray(pages.page("melody")).save(tmp_path / name, kind)
    assert written(graphomr.recognize(tmp_path / name).score) == written(pages.score("melody"))


def test_a_doubt_names_the_page_of_the_file_also_from_a_saved_graph(command):
    for arguments in ((FILES / "two-covers.pdf", "--graph", "graph.json"), ("graph.json",)):
        doubts = json.loads(command("omr", *arguments, "--json")[1])["doubts"]
        assert [(doubt["bar"], doubt["page"]) for doubt in doubts] == [("3", 3)]


def cover():
    page = Image.new("L", (1200, 1600), 255)
    pen = ImageDraw.Draw(page)
    pen.rectangle((40, 40, 1160, 1560), outline=0, width=16)
    pen.text((300, 500), "Easy Pieces\nfor the Piano", fill=0, font_size=90)
    return page


@pytest.mark.parametrize(
    "spoilt",
    [
        lambda grey: cv2.GaussianBlur(grey, (0, 0), grey.shape[1] / 150),
        lambda grey: cv2.resize(grey, None, fx=0.1, fy=0.1, interpolation=cv2.INTER_AREA),
    ],
)
def test_an_unreadable_page_of_music_is_a_doubt_and_a_cover_is_none(spoilt, command):
    greys = pages.page("melody"), spoilt(pages.page("minuet")), pages.page("melody")
    cover().save("book.pdf", save_all=True, append_images=[*map(Image.fromarray, greys), cover()])
    status, out, said = command("omr", "book.pdf", "--json", "--overlay", "overlay.png")
    (doubt,) = json.loads(out)["doubts"]
    assert (status, doubt["page"]) == (0, 3)
    assert doubt["measure"] == len(pages.score("melody").measures) + 1
    assert "1 to check" in said and "page 3 could not be read" in said


def test_a_table_of_contents_is_no_music(saved_image):
    page = Image.new("L", (2600, 3460), 255)
    pen = ImageDraw.Draw(page)
    for row in range(30):
        pen.text((420, 560 + 75 * row), f"Sonata {row + 1}", fill=0, font_size=52)
        for x in range(900, 2000, 68):
            pen.ellipse((x, 600 + 75 * row, x + 8, 608 + 75 * row), fill=0)
        pen.text((2080, 560 + 75 * row), str(7 + 11 * row), fill=0, font_size=52)
    with pytest.raises(InputError, match="no staves"):
        graphomr.recognize(saved_image(np.asarray(page)))


def test_a_page_of_which_one_staff_is_legible_says_so(saved_image):
    blurred = cv2.GaussianBlur(pages.page("minuet"), (0, 0), pages.page("minuet").shape[1] / 150)
    page = saved_image(np.vstack([pages.page("melody"), blurred, blurred]))
    assert any("most staves of page 1" in doubt.reason for doubt in graphomr.recognize(page).doubts)


def test_a_blank_page_with_grain_is_no_doubt(saved_image):
    blank = np.random.default_rng(0).integers(235, 256, (1400, 1000), np.uint8)
    paths = saved_image(pages.page("melody")), saved_image(blank, "blank.png")
    assert graphomr.recognize(*paths).doubts == ()
