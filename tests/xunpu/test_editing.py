import pytest

from tests.facts import kern
from xunpu import Metre, editing
from xunpu.score import Clef


@pytest.fixture
def tune(from_text, reread):
    return reread(from_text(kern("4f 4g 4f [4a", "4a] 4f# 2g", "*k[b-] 1b-")))


def names(score):
    return [[str(n.pitch) for n in sorted(m.notes, key=lambda n: n.onset)] for m in score.measures]


def note(score, measure, index):
    return score.measures[measure - 1].notes[index].id


def test_an_accidental_holds_to_the_end_of_its_bar(tune, reread):
    sharpened = reread(editing.set_accidental(tune, note(tune, 1, 0), 1))
    assert names(sharpened)[0] == ["F#4", "G4", "F#4", "A4"]


def test_tied_notes_move_together(tune):
    moved = names(editing.move_note(tune, note(tune, 2, 0), 1))
    assert (moved[0][-1], moved[1][0]) == ("B4", "B4")


def test_a_signature_changes_the_notes_that_it_governs_up_to_the_next(tune, reread):
    result = reread(editing.set_signature(tune, 1, 3))
    assert names(result) == [["F#4", "G#4", "F#4", "A4"], ["A4", "F#4", "G#4"], ["Bb4"]]
    assert [measure.signatures for measure in result.measures] == [(3,), (3,), (-1,)]


def test_a_clef_leaves_notes_on_their_lines(tune, reread):
    result = reread(editing.set_clef(tune, 3, Clef("F", 4)))
    assert names(result) == [*names(tune)[:2], ["D3"]]
    assert result.measures[2].clefs == (Clef("F", 4),)


def test_a_bar_says_when_it_does_not_add_up(tune, reread):
    dotted = editing.set_value(tune, note(tune, 2, 1), dots=1)
    assert [editing.misfit(dotted, m) for m in (1, 2)] == [
        "",
        "its beats come to 4.5, but 4/4 asks for 4",
    ]
    assert not editing.misfit(reread(editing.set_metre(dotted, 2, Metre(9, 8))), 2)


def test_a_note_that_is_moved_in_time_keeps_marks_that_the_model_does_not_know(
    tune, from_text, reread
):
    head, tail = tune.source.decode().rsplit("</note>", 1)
    marked = from_text(
        f"{head}<notations><technical><fingering>3</fingering></technical></notations></note>{tail}",
        ".xml",
    )
    longer, _ = editing.add_note(marked, note(marked, 3, 0), "before")
    assert reread(longer).source.count(b"<fingering>") == 1
