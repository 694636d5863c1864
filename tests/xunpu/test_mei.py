import re

import pytest
import verovio

import xunpu
from fixtures import pages
from tests.facts import heard
from tests.xunpu.listening import notes, pitches, players, said, timed
from xunpu.score import Metre
from xunpu.score.concert import concert_key

TREBLE = '<staffDef n="1" clef.shape="G" clef.line="2"/>'


def spelled_out(text):
    """ "{c2 tie='i'}" is a half note on C4."""
    return re.sub(r"\{([a-g])(\d*)([^}]*)\}", r'<note pname="\1" oct="4" dur="\2"\3/>', text)


def bar(*staves, controls="", attributes=""):
    body = (f'<staff n="{n}"><layer>{events}</layer></staff>' for n, events in enumerate(staves, 1))
    return f"<measure {attributes}>{''.join(body)}{controls}</measure>"


def movement(*bars, staves=TREBLE, signs=""):
    definition = f'<scoreDef meter.count="4" meter.unit="4" {signs}><staffGrp>{staves}</staffGrp>'
    return f"<mdiv><score>{definition}</scoreDef><section>{''.join(bars)}</section></score></mdiv>"


@pytest.fixture
def work(from_text):
    def read(*movements):
        root = '<mei xmlns="http://www.music-encoding.org/ns/mei">'
        body = spelled_out("".join(movements))
        return from_text(f"{root}<music><body>{body}</body></music></mei>", ".mei")

    return read


@pytest.fixture
def piece(work):
    return lambda *bars, **definition: work(movement(*bars, **definition))


def test_kern_and_its_mei_by_verovio_sound_alike(from_text, minuet):
    toolkit = verovio.toolkit()
    toolkit.loadFile(str(pages.FOLDER / "minuet.krn"))
    score = from_text(toolkit.getMEI(), ".mei")
    assert (heard(score), players(score)) == (heard(minuet), players(minuet))


TRIPLET = "C4@0+2/3 D4@2/3+2/3 E4@4/3+2/3 F4@2+2"


@pytest.mark.parametrize(
    ("events", "controls", "right"),
    [
        ("<tuplet num='3' numbase='2'>{c4}{d4}{e4}</tuplet>{f2}", "", TRIPLET),
        ("{c4 tuplet='i1'}{d4 tuplet='m1'}{e4 tuplet='t1'}{f2}", "", TRIPLET),
        (
            "{c4 xml:id='a'}{d4}{e4 xml:id='b'}{f2}",
            "<tupletSpan num='3' numbase='2' startid='#a' endid='#b'/>",
            TRIPLET,
        ),
        ("<chord>{c2}{e2}</chord><note pname='d' oct='4'/>", "", "C4@0+2 E4@0+2 D4@2+2"),
        ("{c8 grace='acc'}{d2 dots='1'}{e4}", "", "D4@0+3 E4@3+1"),
        ("{c8}{d8}<beatRpt/>", "", "C4@0+1/2 D4@1/2+1/2 C4@1+1/2 D4@3/2+1/2"),
        ("{c4}{d4}<halfmRpt/>", "", "C4@0+1 D4@1+1 C4@2+1 D4@3+1"),
        ("{c2}{c2}", "<tie staff='1' tstamp='1' tstamp2='0m+3'/>", "C4@0+4"),
        ("<app><rdg>{c1}</rdg><lem>{d1}</lem></app>", "", "D4@0+4"),
        ("<app><rdg>{c1}</rdg><rdg>{d1}</rdg></app>", "", "C4@0+4"),
        ("<sic>{c2}</sic><subst><del>{d2}</del><add>{e2}</add></subst>", "", "C4@0+2 E4@2+2"),
        ("<beam xml:id='a'>{c8}</beam><beam sameas='#a'/>", "", "C4@0+1/2 C4@1/2+1/2"),
        ("{c2 xml:id='a'}<note copyof='#a' pname='e'/>", "", "C4@0+2 E4@2+2"),
    ],
)
def test_lengths_readings_and_copies(events, controls, right, piece):
    assert timed(piece(bar(events, controls=controls))) == right


@pytest.mark.parametrize(
    "repeat",
    [
        bar("<mRpt2/>"),
        bar("<mRpt2/>") + bar("<mSpace/>"),
        bar("<multiRpt num='2'/>"),
        "<measure copyof='#a'/><measure copyof='#b'/>",
    ],
)
def test_two_bars_again(repeat, piece):
    first = bar("{c1}", attributes="xml:id='a'") + bar("{d1}", attributes="xml:id='b'")
    assert timed(piece(first, repeat, bar("{e1}"))) == "C4@0+4 D4@4+4 C4@8+4 D4@12+4 E4@16+4"


def test_accidentals_come_from_the_key_the_bar_and_ties(piece):
    first = bar("{f4}{f4 accid='n'}{f4}{c4 accid='s' tie='i'}")
    score = piece(first, bar("{c2 tie='t'}{c4}{f4}"), signs="key.sig='1s' key.mode='minor'")
    assert pitches(score) == "F#4 F4 F4 C#4 C4 F#4"
    assert (score.measures[0].signatures, score.measures[0].mode) == ((1,), "minor")


def test_signs_change_between_measures(piece):
    change = "<scoreDef><keySig sig='1f' mode='dorian'/><meterSig count='3+2' unit='8'/></scoreDef>"
    score = piece(bar("{b1}"), change, bar("{b2}{b8}"))
    assert pitches(score) == "B4 Bb4 Bb4"
    assert (score.measures[1].metre, score.measures[1].mode) == (Metre(5, 8), "dorian")


def test_an_octave_line_by_beats_moves_each_note_once(piece):
    line = "<octave staff='1' dis='8' dis.place='below' tstamp='3' tstamp2='1m+1'/>"
    score = piece(bar("{c2}{d4}{e4 oct.ges='3'}", controls=line), bar("{f2}{g2}"))
    assert (pitches(score), said(score, "octave")) == ("C4 D3 E3 F3 G4", ["8vb", "stop"])


def test_instruments_by_number_name_and_brace(piece):
    staves = (
        "<staffDef n='1' label='Horn in F' trans.semi='-7'/>"
        "<staffGrp symbol='brace'><instrDef midi.instrname='Harpsichord'/>"
        "<staffDef n='2'/><staffDef n='3'/></staffGrp>"
    )
    score = piece(bar("{g1}", "{e1}", "<mRest/>"), staves=staves)
    assert (players(score), pitches(score)) == ([(60, 1), (6, 2)], "C4 E4")


def test_a_transposing_player_may_open_with_a_rest(piece, reread):
    clarinet = "<staffDef n='1' trans.semi='-2' key.sig='2s'/>"
    score = piece(bar("<mRest/>"), bar("{d1}"), staves=clarinet)
    assert pitches(reread(score)) == "C4"
    assert concert_key(score.parts, score.measures[0]).signature == 0


def test_what_is_written_beside_the_notes(piece):
    controls = (
        "<tempo tstamp='1' mm='40' mm.unit='4' mm.dots='1'>Largo</tempo>"
        "<harm tstamp='1'>B♭<rend>7</rend></harm><harm startid='#b'>C/E</harm>"
        "<dynam tstamp='1'>pp</dynam><hairpin form='cres' tstamp='1' endid='#b'/>"
        "<fermata staff='1' tstamp='3'/>"
    )
    sung = "<note pname='c' oct='4' dur='2'><verse><syl wordpos='i'>A</syl></verse></note>"
    score = piece(bar(sung + "{d2 xml:id='b' syl='men' artic='stacc'}", controls=controls))
    assert {(d.onset, d.text) for d in score.measures[0].directions} == {
        *((0, text) for text in ("Largo", "60", "Bb7", "pp", "crescendo")),
        *((2, "C/E"), (2, "stop")),
    }
    assert said(score, "chord") == ["Bb7", "C/E"]
    assert [(n.lyric, n.marks) for n in notes(score)] == [
        *(("A-", ()), ("men", ("staccato", "fermata")))
    ]


def test_every_verse_is_read(piece):
    first = "<verse n='1'><syl>one</syl></verse><verse n='3'><syl con='d'>A</syl></verse>"
    second = "<verse n='3'><syl>men</syl></verse>"
    events = f"<note pname='c' dur='2'>{first}</note><chord>{{d2}}{{f2}}{second}</chord>"
    assert [(n.lyric, *n.verses) for n in notes(piece(bar(events)))] == [
        *(("one", "", "A-"), ("", "", "-men"), ("",))
    ]


def test_a_segno_and_two_coda_signs(piece):
    def marked(letter, *functions, beat=1):
        marks = "".join(f"<repeatMark tstamp='{beat}' func='{name}'/>" for name in functions)
        return bar(f"{{{letter}1}}", controls=marks)

    bars = marked("c"), marked("d", "segno"), marked("e", "coda", beat=5), marked("f", "dalSegno")
    assert pitches(piece(*bars, marked("g", "coda"))) == "C4 D4 E4 F4 D4 E4 G4"


@pytest.mark.parametrize("order", ["cdc", "ccd", "dcddc"])
def test_an_expansion_orders_the_sections(order, piece):
    expansion = f"<expansion plist='{' '.join('#' + name for name in order)}'/>"
    sections = (f"<section xml:id='{name}'>{bar(f'{{{name}1}}')}</section>" for name in "cd")
    assert pitches(piece(expansion, *sections)) == " ".join(f"{x.upper()}4" for x in order)


def test_movements_follow_one_another_and_repeat_only_themselves(work):
    flute, oboe = (f"<staffDef n='1' label='{name}'/>" for name in ("Flute", "Oboe"))
    second = bar("{d1}", attributes="right='rptend'"), bar("{e1}", controls="<dir>𝄊</dir>")
    score = work(movement(bar("{c1}"), staves=flute), movement(*second, staves=oboe))
    assert (pitches(score), players(score)) == ("C4 D4 D4 E4 D4 E4", [(73, 1), (68, 1)])


def test_separate_parts_play_together(work):
    def part(signature):
        definition = f"<scoreDef key.sig='{signature}'><staffGrp>{TREBLE}</staffGrp></scoreDef>"
        return f"<part>{definition}<section>{bar('{f1}')}{bar('{c1}')}</section></part>"

    score = work(f"<mdiv><parts>{part('0')}{part('1s')}</parts></mdiv>")
    assert (timed(score), len(score.parts)) == ("F4@0+4 F#4@0+4 C4@4+4 C4@4+4", 2)


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ("<multiRest num='999999'/>", "measures"),
        ("<beam xml:id='a'><beam copyof='#a'/></beam>", "copies of copies"),
        ("<note copyof='#gone'/>", "not there"),
        ("<note pname='c' dur='semibrevis'/>", "only common notation"),
    ],
)
def test_what_cannot_be_read_is_refused(events, cause, piece):
    with pytest.raises(xunpu.InputError, match=cause):
        piece(bar(events))
