"""Transposed, cut, packed and printed copies lose nothing."""

import io
import re
import zipfile
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from fontTools.fontBuilder import FontBuilder
from lxml import etree
from PIL import Image

import xunpu
from tests import corpora
from xunpu import editing, practice
from xunpu.engraving import engrave, to_png
from xunpu.formats.musicxml import pack, read_musicxml
from xunpu.score import Direction

FAULTS = Path(__file__).parents[1] / "faults" / "output-scores"
SVG = {"s": "http://www.w3.org/2000/svg"}


def fault(name):
    return xunpu.read(FAULTS / f"{name}.musicxml")


def found(score, path):
    return etree.fromstring(score.source).xpath(path)


def pdf_text(path):
    return pypdfium2.PdfDocument(path)[0].get_textpage().get_text_range()


def test_transposed_symbols_have_no_natural_signs():
    moved = practice.transpose(fault("lead"), 3)
    symbols = [d.text for m in moved.measures for d in m.directions if d.kind == "chord"]
    assert symbols[:3] == ["F", "C/E", "Dm7"]
    assert "0" not in found(moved, "//root-alter/text() | //bass-alter/text()")


def test_the_hyphen_of_a_word_that_never_ends_does_not_run_on(from_text):
    def page(word):
        return engrave(from_text(f"X:1\nL:1/4\nK:C\nCDEF|GABc|cBAG|\nw:one two {word}\n", ".abc"))[
            0
        ]

    assert page("ev-").count("<rect") == page("ev").count("<rect") < page("ev-er").count("<rect")


def test_an_unaltered_root_is_engraved_plain(from_text):
    text = (FAULTS / "lead.musicxml").read_text()
    stated = re.sub(r"(?<=</root-step>)\s*(?=</root>)", "<root-alter>0</root-alter>", text)
    assert stated != text
    assert engrave(from_text(stated, ".xml"))[0].count("<tspan") == engrave(fault("lead"))[0].count(
        "<tspan"
    )


def test_a_chord_diagram_moves_with_its_symbol(from_text):
    notes = "".join(
        f"<frame-note><string>{string}</string><fret>{fret}</fret></frame-note>"
        for string, fret in enumerate((2, 3, 2, 0), 1)
    )
    frame = f"<frame><frame-strings>6</frame-strings><frame-frets>4</frame-frets>{notes}</frame>"
    text = (FAULTS / "lead.musicxml").read_text().replace("</harmony>", frame + "</harmony>", 1)
    moved = practice.transpose(from_text(text, ".xml"), 3)
    assert found(moved, "//first-fret/text() | //fret/text()") == [*"35653"]


def test_transposing_keeps_the_mode(reread):
    moved = reread(practice.transpose(xunpu.read(FAULTS / "../playback/minor-mode.musicxml"), 2))
    assert found(moved, "//key/*/text()") == ["2", "minor"]


@pytest.mark.parametrize(("semitones", "stops"), [(2, "1215"), (-2, "2311"), (-9, "3033")])
def test_frets_follow_their_notes_to_another_string_if_they_must(semitones, stops, reread):
    moved = reread(practice.transpose(fault("tab"), semitones))
    assert "".join(found(moved, "//technical/*/text()")) == stops


def test_a_note_below_the_lowest_string_is_named_in_a_notice(from_text):
    text = (FAULTS / "tab.musicxml").read_text().replace("<octave>4", "<octave>2")
    low = from_text(text.replace("<string>1", "<string>6"), ".xml")
    assert "reaches 1 of the notes" in practice.transpose(low, -1).notices[0]


def test_quarter_tones_are_transposed(reread):
    moved = reread(practice.transpose(fault("quartertone"), 2))
    notes = [note for measure in moved.measures for note in measure.notes]
    assert [note.pitch.midi + note.microtone for note in notes] == [65.5, 67.5]
    assert [note.accidental for note in notes] == ["quarter-sharp"] * 2


def test_an_ornaments_accidental_is_transposed(from_text, reread):
    text = (FAULTS / "../playback/ornaments.musicxml").read_text()
    text = text.replace("<trill-mark/>", "<trill-mark/><accidental-mark>flat</accidental-mark>")
    moved = reread(practice.transpose(from_text(text, ".xml"), 2))
    assert found(moved, "//ornaments[trill-mark]/accidental-mark/text()") == ["natural"]


@pytest.mark.parametrize(
    ("first", "last", "counts"), [(1, 3, ["2"]), (3, 6, ["2"]), (1, 2, []), (2, 5, ["3"])]
)
def test_a_long_rest_counts_the_bars_that_are_left(first, last, counts):
    cut = practice.extract(fault("multirest"), range(first, last + 1))
    assert found(cut, "//multiple-rest/text()") == counts


def test_a_long_rest_does_not_hide_notes_that_are_written_into_it(reread):
    score = fault("multirest")
    edited, _ = editing.add_note(score, score.measures[1].notes[0].id)
    assert found(reread(edited), "//measure[.//multiple-rest=2]/@number") == ["3"]
    assert engrave(edited)[0].count('class="note"') == 5


def test_a_picture_stays_in_its_archive(tmp_path):
    score = practice.extract(xunpu.read(FAULTS / "image.mxl"), range(1, 2))
    copy = zipfile.ZipFile(xunpu.write(score, tmp_path / "a.mxl")[0])
    assert copy.read("logo.png") == zipfile.ZipFile(FAULTS / "image.mxl").read("a/logo.png")


def test_a_picture_beside_the_scores_folder_stays_inside_the_archive():
    source = read_musicxml((FAULTS / "image.mxl").read_bytes()).source.replace(
        b'"logo', b'"../logo'
    )
    archive = pack(source, [("../logo.png", b"picture")])
    assert "logo.png" in zipfile.ZipFile(io.BytesIO(archive)).namelist()
    assert read_musicxml(archive).attachments == (("../logo.png", b"picture"),)


def test_24_staves_are_on_the_page():
    for page in engrave(fault("24-staves")):
        drawing = etree.fromstring(page.encode())
        _, _, width, height = map(int, drawing.xpath("s:svg/@viewBox", namespaces=SVG)[0].split())
        lines = drawing.xpath('//s:g[@class="staff"]/s:path/@d', namespaces=SVG)
        heights = {int(line.split()[1]) for line in lines}
        assert len(heights) == 24 * 5
        assert max(heights) + 1200 < height
        assert height / width == pytest.approx(297 / 210, abs=0.01)


def test_a_colour_emoji_font_does_not_spoil_a_pdf(tmp_path, monkeypatch, command):
    # Like those fonts, it has a glyph for the cake and no outlines.
    font = FontBuilder(1000, isTTF=True)
    font.setupGlyphOrder([".notdef", "cake"])
    font.setupCharacterMap({ord("🎂"): "cake"})
    font.setupHorizontalMetrics({".notdef": (1000, 0), "cake": (1000, 0)})
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Bitmaps", "styleName": "Regular", "psName": "Bitmaps"})
    font.setupOS2(xAvgCharWidth=1000)
    font.setupPost()
    font.font.recalcBBoxes = False
    (tmp_path / "fonts").mkdir()
    font.save(tmp_path / "fonts" / "bitmaps.ttf")
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{tmp_path}/fonts</dir></fontconfig>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))
    code, _, said = command("render", FAULTS / "emoji-title.musicxml", "-o", "a.pdf")
    assert code == 0 and "🎂" in said, said
    assert "Happy Birthday" in pdf_text("a.pdf")


@pytest.mark.parametrize("name", ["a.pdf", "a.png"])
def test_chinese_text_is_printed_or_a_font_is_asked_for(name, command):
    code, _, said = command("render", FAULTS / "chinese.musicxml", "-o", name)
    assert code == 0
    # Without a font the characters are blanks or boxes, and so one title looks like another.
    first, second = (to_png(engrave(replace(fault("chinese"), title=t))) for t in ("茉莉", "花朵"))
    assert (first != second) != ("Noto Serif CJK" in said)


def test_no_font_is_asked_for_needlessly(minuet, command, tmp_path):
    xunpu.write(replace(minuet, title="Étude – Этюд “Dvořák”"), tmp_path / "a.musicxml")
    assert "font" not in command("render", "a.musicxml", "-o", "a.pdf")[2]


@pytest.mark.parametrize("text", ["A", "Continuation, after the Fine", "MMMMMMMM WWWWWWWW"])
@pytest.mark.parametrize("family", ["Liberation Serif", "DejaVu Sans, Liberation Serif"])
def test_a_rehearsal_mark_fits_its_box_and_its_page(text, family, minuet):
    first = replace(minuet.measures[1], directions=(Direction(Fraction(0), "rehearsal", text),))
    page = engrave(replace(minuet, measures=(first,)), screen_width=2000)[0]
    page = page.replace("Times, Liberation Serif", family)
    box, words = (
        re.sub(
            rf'(class="reh".*?<{tag}) ',
            r'\1 style="visibility:visible" ',
            page,
            count=1,
            flags=re.DOTALL,
        ).replace('class="page-margin"', 'class="page-margin" visibility="hidden"')
        for tag in ("rect", "text")
    )
    box, words = (
        np.flatnonzero(np.asarray(Image.open(io.BytesIO(png)).convert("L")).min(0) < 128)
        for png in to_png([box, words])
    )
    assert 0 < box[0] < words[0] - 3 and words[-1] + 3 < box[-1]


def test_a_pdf_has_its_pages_in_order_on_a4(minuet, tmp_path):
    xunpu.write(corpora.repeated(minuet, 30), tmp_path / "a.pdf")
    pages = list(pypdfium2.PdfDocument(tmp_path / "a.pdf"))
    assert len(pages) > 10
    for number, page in enumerate(pages[1:], 2):
        assert re.search(rf"–\s*{number}\s*–", page.get_textpage().get_text_range())
        assert page.get_size() == pytest.approx((595.3, 841.9), abs=0.1)
