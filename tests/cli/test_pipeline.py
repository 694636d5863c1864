import json
import subprocess
import sys
from pathlib import Path

import mido
import pypdfium2
import soundfile

import xunpu
from fixtures import pages
from tests.facts import written
from xunpu.score import tones_of


def test_a_page_becomes_a_continued_piece(command, minuet):
    code, out, said = command("continue", pages.EXAMPLE, "--from-boundary", "--seed", 1, "--json")
    assert (code, json.loads(out)["from_measure"]) == (0, 18)
    assert "Bars 17 to 18 were left out" in said
    longer = xunpu.read("minuet-continued.musicxml")
    assert written(longer)[:18] == written(minuet)[:18]
    assert [(m.length, m.signatures) for m in longer.measures[18:]] == [(3, (1,))] * 8
    classes = [tone.midi % 12 for tone in tones_of(longer.measures[18:])]
    assert sum(c in (7, 9, 11, 0, 2, 4, 6) for c in classes) > 0.85 * len(classes)
    assert min(tone.midi for tone in tones_of(longer.measures[-1:])) % 12 == 7
    page = pypdfium2.PdfDocument("minuet-continued.pdf")[0]
    assert "Continuation" in page.get_textpage().get_text_range()
    seconds = (24 + 49 + 24) * 0.6  # the repeat, the page and the new bars, at 100 a minute
    assert abs(mido.MidiFile("minuet-continued.mid").length - seconds) < 0.1
    assert 0 <= soundfile.info("minuet-continued.wav").duration - seconds < 4


def test_a_default_name_never_replaces_a_file(command):
    Path("minuet.musicxml").write_text("corrected")
    assert command("omr", pages.EXAMPLE, "--overlay", "o.png")[0] == 0
    assert Path("minuet.musicxml").read_text() == "corrected"
    assert len(xunpu.read("minuet-2.musicxml").measures) == 20


def test_people_see_printed_bar_numbers_and_programs_positions(command):
    path = pages.FOLDER / "minuet.krn"
    assert "-16 " in command("analyze", path)[1]
    assert 18 in [
        b["after"] for b in json.loads(command("analyze", path, "--json")[1])["boundaries"]
    ]
    _, out, _ = command("continue", path, "--from-bar", 4, "--json", "-o", "a.mid")
    assert json.loads(out)["from_measure"] == 5


def test_help_needs_no_heavy_library():
    code = "import sys, cli.main; print({'numpy', 'lxml', 'verovio'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
