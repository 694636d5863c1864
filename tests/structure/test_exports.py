import csv
from dataclasses import replace
from pathlib import Path

import lxml.html
import music21
import pytest

import structure
from structure.harmony.numerals import numeral
from structure.model.vocabulary import CHORD_TYPES
from structure.report.exports import as_romantext, as_tsv
from structure.report.webpage import as_html
from xunpu import Key
from xunpu.score.analysis import Harmony
from xunpu.score.pitch import name_of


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


@pytest.mark.parametrize("kind", ["Fr", "Ger", "It"])
@pytest.mark.parametrize("key", [Key.parse("F# minor"), Key.parse("Eb major")])
def test_an_augmented_sixth_reads_back_on_any_root_and_bass(kind, key, minuet, analysis):
    tones = CHORD_TYPES[kind]
    for root in range(key.tonic - 2, key.tonic + 10):
        inversion = root % len(tones)
        label, bass = numeral(root, kind, inversion, "", key, key), name_of(root + tones[inversion])
        only = Harmony(2, 0, key, label, name_of(root), bass, kind)
        text = as_romantext(minuet, replace(analysis, harmony=(only,)))
        chord = music21.converter.parse(text, format="romantext")["RomanNumeral"][0]
        assert {p.name.replace("-", "b") for p in chord.pitches} == {
            name_of(root + t) for t in tones
        }
        assert chord.bass().name.replace("-", "b") == bass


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
