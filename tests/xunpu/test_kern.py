import pytest

from tests.xunpu.listening import notes, pitches, players, said, timed
from xunpu.score import Metre


@pytest.fixture
def spines(from_text):
    """Lines are parted by " / ", and their cells by spaces; "_" is a space within a cell."""

    def read(text):
        rows = [[cell.replace("_", " ") for cell in row.split()] for row in text.split(" / ")]
        return from_text("\n".join("\t".join(row) for row in [*rows, ["*-"] * len(rows[-1])]))

    return read


@pytest.mark.parametrize(
    ("head", "right"),
    [
        ("* *", [(0, 2)]),
        ("*Icemba *Icemba", [(6, 2)]),
        ("*Ifagot *Ioboe", [(68, 1), (70, 1)]),
        ("*Ivioln *Ivioln", [(40, 1), (40, 1)]),
        ('*I"Viola *I"Clarinet_in_A', [(71, 1), (41, 1)]),
        ("*I:[BASSO] *IFlute", [(73, 1), (53, 1)]),
        ('*I"Contrabbasso *I"Tenorsaxophon', [(66, 1), (43, 1)]),
        ('*I"Kontrafagott *I"Bassklarinette', [(71, 1), (70, 1)]),
        ("*Ipiano *Isoprn", [(53, 1), (0, 1)]),
    ],
)
def test_instruments(head, right, spines):
    assert players(spines(f"**kern **kern / {head} / 1C 1c")) == right


def test_a_violin_over_a_piano(spines):
    assert players(spines("**kern **kern **kern / * * *Ivioln / 1C 1c 1g")) == [(40, 1), (0, 2)]


def test_a_transposing_part_is_written_higher_and_sounds_as_it_is_encoded(spines, reread):
    score = reread(spines("**kern / *Iclars / *ITrd1c2 / *k[b-] / *F: / 1f"))
    assert (str(notes(score)[0].pitch), pitches(score)) == ("G4", "F4")
    assert (score.measures[0].signatures, score.measures[0].mode) == ((1,), "major")


@pytest.mark.parametrize(
    ("key", "mode"), [("*a:", "minor"), ("*d:dor", "dorian"), ("*C:", "major"), ("*d:", "")]
)
def test_a_mode_is_kept_if_the_signature_is_its_own(key, mode, spines):
    assert spines(f"**kern / *k[] / {key} / 1d").measures[0].mode == mode


def test_signs_before_a_barline_are_for_the_bar_after_it(spines):
    score = spines("**kern / *M4/4 / 1c / *M3/4 / *k[f#] / = / 2.d")
    assert [(m.number, m.metre, m.signatures) for m in score.measures] == [
        *(("1", Metre(4, 4), (0,)), ("2", Metre(3, 4), (1,)))
    ]


@pytest.mark.parametrize(
    ("order", "bars"),
    [
        ("CCDEF", 4),
        ("CDCEF", 4),
        ("CDCDCEF", 4),
        ("CDEFDE", 4),
        ("CCDECF", 4),
        ("CCDDEFCD", 4),
        ("CDCECFC", 4),
        ("CCDDEFCCDD", 4),
        ("CDCEDFC", 7),
    ],
)
def test_an_expansion_list_becomes_signs_or_is_written_out(order, bars, spines, reread):
    sections = " / ".join(f"*>{name} / 1{name.lower()} / =" for name in "CDEF")
    score = spines(f"**kern / *>norep[C] / *>[{','.join(order)}] / {sections}")
    assert pitches(score) == pitches(reread(score)) == " ".join(f"{name}4" for name in order)
    assert (len(score.measures), bool(score.notices)) == (bars, bars > 4)


def test_an_expansion_list_that_does_not_fit_is_told(spines):
    score = spines("**kern / *>[A,B,A] / *>A / 1c")
    assert (pitches(score), "lacks sections: B" in score.notices[0]) == ("C4", True)


def test_a_da_capo_in_words(spines):
    score = spines("**kern / 1c / !LO:TX:t=Fine / = / 1d / = / !!LO:TX:t=Da_Capo")
    assert pitches(score) == "C4 D4 C4"


def test_words_and_chord_symbols(spines):
    score = spines("**kern **text **mxhm / 2c Hal- B-_minor-seventh/F / 4d -lo none / 4e . Am")
    assert [note.lyric for note in notes(score)] == ["Hal-", "lo", ""]
    assert said(score, "chord") == ["Bbm7/F", "N.C.", "Am"]


def test_each_spine_of_words_is_a_verse(spines):
    score = spines("**kern **text **text / 4c . A- / 4d one -men / 2e two .")
    assert [(n.lyric, *n.verses) for n in notes(score)] == [("", "A-"), ("one", "-men"), ("two",)]


def test_a_line_with_only_a_dynamic_takes_no_time(spines):
    score = spines("**kern **kern **dynam / 1C 2c p< / . . [ / . 2d f")
    assert timed(score) == "C3@0+4 C4@0+2 D4@2+2"
    assert {(d.onset, d.text) for d in score.measures[0].directions} == {
        *((0, "p"), (0, "crescendo"), (1, "stop"), (2, "f"))
    }


def test_tempo_and_texts(spines):
    score = spines("!!!OMD:_Adagio / **kern / *MM52.5 / 2c / !LO:TX:b:t=dolce / 2d")
    assert (said(score, "tempo"), said(score, "words")) == (["52.5"], ["Adagio", "dolce"])
