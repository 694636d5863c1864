from dataclasses import replace
from fractions import Fraction

import music21
import pytest
from lxml import etree

import xunpu
from fixtures import pages
from tests.facts import heard, written
from xunpu.score import Pitch
from xunpu.score.repeats import playing_order

HEAD = '<part-list><score-part id="P1"><part-name>Flûte</part-name></score-part></part-list>'
BAR = """
<attributes><divisions>1</divisions><time><beats>2</beats><beat-type>4</beat-type></time>
</attributes>
<note color="#FF0000"><pitch><step>C</step><octave>5</octave></pitch><duration>1</duration>
<type>quarter</type><notations><technical><fingering>3</fingering></technical></notations></note>
<note><pitch><step>D</step><octave>5</octave></pitch><duration>1</duration><type>quarter</type>
</note>"""
PARTWISE = f"""<score-partwise>{HEAD}
<part id="P1"><measure number="1">{BAR}</measure></part></score-partwise>"""
TIMEWISE = f"""<score-timewise>{HEAD}
<measure number="1"><part id="P1">{BAR}</part></measure></score-timewise>"""


@pytest.mark.parametrize("suffix", [".musicxml", ".mxl"])
@pytest.mark.parametrize("name", pages.SCORES)
def test_a_score_survives_writing(name, suffix, reread):
    assert written(reread(pages.score(name), suffix)) == written(pages.score(name))


def test_music21_hears_the_same_notes(minuet, tmp_path):
    parsed = music21.converter.parse(xunpu.write(minuet, tmp_path / "minuet.musicxml")[0])
    notes = [note for note in parsed.stripTies().flatten().notes if note.quarterLength]
    theirs = [(n.offset, p.midi, n.quarterLength) for n in notes for p in n.pitches]
    assert sorted(theirs) == heard(minuet)


def test_timewise_reads_as_partwise(from_text):
    assert from_text(TIMEWISE, ".xml").measures == from_text(PARTWISE, ".xml").measures


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1"])
def test_the_declared_encoding_is_honoured(encoding, tmp_path):
    path = tmp_path / "score.xml"
    path.write_bytes(f'<?xml version="1.0" encoding="{encoding}"?>{PARTWISE}'.encode(encoding))
    assert xunpu.read(path).parts[0].name == "Flûte"


def test_an_edit_keeps_the_marks_that_the_model_does_not_know(from_text, reread):
    score = from_text(PARTWISE, ".xml")
    first, second = score.measures[0].notes
    edited = replace(score.measures[0], notes=(replace(first, pitch=Pitch("E", 0, 5)), second))
    result = reread(replace(score, measures=(edited,)))
    note = etree.fromstring(result.source).find(".//note")
    assert (note.findtext("pitch/step"), note.get("color")) == ("E", "#FF0000")
    assert note.findtext(".//fingering") == "3"


def test_added_bars_may_be_finer_than_the_file(from_text, reread):
    score = from_text(PARTWISE, ".xml")
    added = replace(pages.score("durations").measures[5], id="new", signatures=(0,))
    result = reread(replace(score, measures=(*score.measures, added)))
    assert [note.duration for note in result.measures[0].notes] == [1, 1]
    assert Fraction(1, 3) in [note.duration for note in result.measures[1].notes]


def test_an_elision_keeps_both_syllables(from_text):
    lyric = (
        "<lyric><syllabic>end</syllabic><text>ro</text><elision/>"
        "<syllabic>begin</syllabic><text>a</text></lyric>"
    )
    score = from_text(PARTWISE.replace("</notations>", f"</notations>{lyric}"), ".xml")
    assert score.measures[0].notes[0].lyric == "ro a-"


def test_a_title_stays_text(minuet, reread, tmp_path):
    score = replace(minuet, title='<b>Tom & "Jerry"</b>')
    assert reread(score).title == score.title
    drawing = etree.parse(xunpu.write(score, tmp_path / "page.svg")[0])
    assert score.title in "".join(drawing.getroot().itertext())


def test_what_the_page_prints_replaces_musescores_placeholders(from_text, reread):
    heading = """<work><work-title>Untitled score</work-title></work>
    <identification><creator type="composer">Composer / arranger</creator></identification>
    <credit page="1"><credit-type>title</credit-type>
    <credit-words>Air\n</credit-words><credit-words>in G</credit-words></credit>
    <credit><credit-type>composer</credit-type><credit-words>Anon.</credit-words></credit>"""
    score = from_text(PARTWISE.replace(HEAD, heading + HEAD), ".xml")
    assert (score.title, score.composer) == ("Air in G", "Anon.")
    renamed = reread(replace(score, title="Jig", composer=""))
    assert (renamed.title, renamed.composer, b"in G" in renamed.source) == ("Jig", "", False)


def test_entities_read_no_files(from_text, reread, tmp_path):
    (tmp_path / "secret").write_text("hidden words")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    score = from_text(doctype + PARTWISE.replace("Flûte", "&e;"), ".xml")
    assert b"hidden" not in reread(score).source


def with_barlines(*signs):
    """A measure for each: an ending's number, ":|" for a repeat sign, or ""."""
    ending = (
        '<barline location="left"><ending number="{0}" type="start"/></barline>{1}'
        '<barline><ending number="{0}" type="discontinue"/></barline>'
    )
    plain = {"": BAR, ":|": f'{BAR}<barline><repeat direction="backward"/></barline>'}
    bars = "".join(f"<measure>{plain.get(s) or ending.format(s, BAR)}</measure>" for s in signs)
    return f'<score-partwise>{HEAD}<part id="P1">{bars}</part></score-partwise>'


@pytest.mark.parametrize(
    ("signs", "order"),
    [
        (["", "1", "", ":|", "2"], "012304"),
        (["", "1", ":|", ""], "01203"),
        (["", "1", ":|", "2", ":|", "3"], "01203405"),
        (["", "1", ":|", "2", ":|", ""], "01203445"),
    ],
)
def test_an_ending_lasts_to_its_repeat_sign_however_short_its_bracket(signs, order, from_text):
    score = from_text(with_barlines(*signs), ".xml")
    assert playing_order(score.measures) == list(map(int, order))


def test_a_short_bracket_goes_with_its_ending(from_text, reread):
    score = from_text(with_barlines("", "1", ":|", "2"), ".xml")
    plain = replace(score, measures=tuple(replace(m, ending=()) for m in score.measures))
    assert b"<ending" not in reread(plain).source
