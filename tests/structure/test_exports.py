import csv
from dataclasses import replace
from pathlib import Path

import lxml.html
import music21
import pytest

import structure
from structure.exports import as_romantext, as_tsv
from structure.webpage import as_html


@pytest.fixture(scope="module")
def analysis(minuet):
    return structure.analyze(minuet)


def test_music21_reads_the_romantext_as_the_same_chords(minuet, analysis):
    parsed = music21.converter.parse(as_romantext(minuet, analysis), format="romantext")
    chords = [
        c
        for c in parsed.flatten().getElementsByClass("RomanNumeral")
        if not c.tie or c.tie.type == "start"
    ]
    starts = minuet.starts()
    ours = [(starts[h.measure - 1] + h.onset, h.bass) for h in analysis.harmony]
    assert [(c.offset, c.bass().name.replace("-", "b")) for c in chords] == ours


def test_the_table_has_a_row_for_every_label(minuet, analysis):
    rows = list(csv.DictReader(as_tsv(minuet, analysis).splitlines(), delimiter="\t"))
    assert [row["chord"] for row in rows if row["chord"]] == [h.numeral for h in analysis.harmony]
    assert next(row["label"] for row in rows if row["bar"] == "16") == "I|PAC}"


def test_the_report_needs_no_other_file_and_keeps_text_as_text(minuet, analysis):
    title = "</title><script>alert(1)</script>"
    page = lxml.html.fromstring(as_html(replace(minuet, title=title), analysis))
    assert page.findtext(".//h1") == title
    assert not page.xpath("//script")
    assert [link[:5] for _, _, link, _ in page.iterlinks()] == ["data:"] * 3


def test_a_boundary_gives_its_reasons(analysis):
    reasons = {boundary.after: " ".join(boundary.reasons) for boundary in analysis.boundaries}
    assert "the motif of bar 1 follows" in reasons[5]
    assert "PAC" in reasons[18]


def test_two_repeated_halves_with_a_return_are_rounded_binary(minuet):
    closed = minuet.until(18)
    closed = replace(
        closed, measures=(*closed.measures[:-1], replace(closed.measures[-1], repeat_times=2))
    )
    assert structure.analyze(closed).form == "rounded binary"


def test_the_users_chord_symbols_outlive_annotating(command, minuet, reread, from_text):
    symbol = "<harmony><root><root-step>G</root-step></root><kind>major</kind></harmony>"
    from_text(reread(minuet).source.decode().replace("<note>", symbol + "<note>", 1), ".xml")
    assert command("analyze", "typed.xml", "-o", "a.xml", "--plot", "plot.png")[0] == 0
    assert Path("a.xml").read_text().count("<root-step>G") == 1
