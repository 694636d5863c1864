import csv
import re
from base64 import b64decode
from dataclasses import replace
from fractions import Fraction
from io import BytesIO
from pathlib import Path

import lxml.html
import music21
import pytest
from music21.romanText.tsvConverter import TsvHandler
from PIL import Image

import structure
import xunpu
from structure.analyze import interpret
from structure.harmony.numerals import numeral
from structure.model.evidence import gather_evidence
from structure.model.vocabulary import CHORD_TYPES
from structure.report.dcml import as_tsv
from structure.report.plots import draw_plots
from structure.report.romantext import as_romantext
from structure.report.text import as_data
from structure.report.webpage import as_html
from xunpu import Key
from xunpu.engraving import engrave
from xunpu.score.analysis import Harmony, Section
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
    labelled = {(int(row["mc"]), 4 * Fraction(row["mc_onset"]), row["chord"]) for row in rows}
    assert labelled >= {(h.measure, h.onset, h.numeral) for h in analysis.harmony}
    assert rows[0]["label"].startswith("G.")
    last = next(row for row in rows if row["mn"] == "16")
    assert (last["chord"], last["root"], last["root_name"]) == ("I", "0", "G")
    assert last["label"].endswith("I|PAC}")


@pytest.mark.parametrize("kind", ["minuet", "endings"])
def test_music21_reads_the_table_as_the_same_chords(kind, minuet, tune, tmp_path):
    endings = '|: "Em"E2 B2 | "A"A2 c2 |1 "Bm"B4 :|2 "Bm"F4 | [M:3/4] "D/F#"D3 | "Em"E3 |]'
    score = minuet if kind == "minuet" else tune(endings, "Edor")
    (tmp_path / "a.tsv").write_text(text := as_tsv(score, structure.analyze(score)))
    chords = TsvHandler(tmp_path / "a.tsv", dcml_version=2).toM21Stream()["RomanNumeral"]
    rows = csv.DictReader(text.splitlines(), delimiter="\t")
    assert [c.bass().name.replace("-", "b") for c in chords] == [row["bass"] for row in rows]


def test_the_handouts_labels_survive_music21(minuet, analysis, tmp_path):
    handout = xunpu.annotate(minuet, analysis)
    (path,) = xunpu.write(handout, tmp_path / "handout.musicxml")
    back = xunpu.read(music21.converter.parse(path).write("musicxml", tmp_path / "back.musicxml"))
    for ours, theirs in zip(handout.measures, back.measures, strict=True):
        labels = {(d.onset, d.text) for d in ours.directions if d.is_analysis}
        assert labels <= {(d.onset, d.text) for d in theirs.directions}


def test_the_handout_names_its_sections_and_explains_its_signs(minuet, analysis, reread):
    sections = Section(1, 9, "A", "theme"), Section(10, len(minuet.measures), "B")
    handout = reread(xunpu.annotate(minuet, replace(analysis, sections=sections), legend=True))
    (page,) = engrave(handout, one_page=True)
    assert "A: theme" in page
    assert "PAC perfect authentic" in page
    assert "plagal" not in page
    assert page.count('class="harm"') == len(analysis.harmony)
    again = xunpu.annotate(handout, replace(analysis, sections=()))
    assert not {"section", "legend"} & {d.kind for m in again.measures for d in m.directions}


def test_annotating_again_replaces_a_numeral_stored_as_harmony(tune, reread, from_text):
    score = reread(tune('"C"C4 | "G"D4 | "C"C4 |]'))
    stored = (
        '<harmony id="xunpu-label-0-1" placement="below"><numeral><numeral-root text="C: I">1'
        '</numeral-root></numeral><kind text="">other</kind><staff>1</staff></harmony><note'
    )
    old = from_text(score.source.decode().replace("<note", stored, 1), ".xml")
    source = reread(xunpu.annotate(old, structure.analyze(old))).source
    assert b"<numeral" not in source and source.count(b"C: I") == 1


def test_a_bar_outside_musescores_count_is_named_for_the_bar_before(tune, reread, from_text):
    source = reread(tune('|: "C"C4 |1 "G"D4 :|2 "G7"F4 | "C"E4 |]')).source.decode()
    source = source.replace('measure number="3"', 'measure number="X1"')
    score = from_text(source.replace('measure number="4"', 'measure number="3"'), ".xml")
    analysis = structure.analyze(score)
    assert as_data(score, analysis)["bar_numbers"] == ["1", "2", "2a", "3"]
    assert as_romantext(score, analysis).endswith("m2a V\nm2b V7\nm3 I\n")
    assert b'number="X1"' in reread(xunpu.annotate(score, analysis)).source


def test_the_report_needs_no_other_file_and_keeps_text_as_text(minuet, analysis):
    title = "</title><script>alert(1)</script>"
    page = lxml.html.fromstring(
        as_html(replace(minuet, title=title), analysis, gather_evidence(minuet))
    )
    assert page.findtext(".//h1") == title
    assert not page.xpath("//script")
    assert [link[:5] for _, _, link, _ in page.iterlinks()] == ["data:"] * 3


def test_the_maps_of_a_long_score_do_not_grow_with_it(tune):
    score = tune(450 * "C4 | G4 |")
    evidence = gather_evidence(score)
    plots = draw_plots(score, interpret(score, evidence), evidence)
    maps = [Image.open(BytesIO(b64decode(data))) for data in re.findall('base64,(.*?)"', plots)]
    assert [picture.size for picture in maps] == [(840, 840)] * 2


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
