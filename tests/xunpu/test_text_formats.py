import verovio

from fixtures import pages
from tests.facts import heard


def test_abc_is_read_in_its_key(from_text):
    score = from_text("X:1\nT:Tune\nM:3/4\nL:1/8\nK:D\nD2 F2 A2|c3 =c B2-|B2 (3ABA F2|]\n", ".abc")
    assert [midi for _, midi, _ in heard(score)] == [62, 66, 69, 73, 72, 71, 69, 71, 69, 66]
    assert [measure.length for measure in score.measures] == [3, 3, 3]


def test_kern_and_its_mei_by_verovio_sound_alike(from_text, minuet):
    toolkit = verovio.toolkit()
    toolkit.loadFile(str(pages.FOLDER / "minuet.krn"))
    assert heard(from_text(toolkit.getMEI(), ".mei")) == heard(minuet)


def test_kern_with_a_byte_order_mark_and_windows_line_ends(from_text, minuet):
    text = "\ufeff" + (pages.FOLDER / "minuet.krn").read_text().replace("\n", "\r\n")
    assert from_text(text).measures == minuet.measures
