"""A changed score is written as ordinary MusicXML, in which all else stays as it was."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import xunpu
from tests.facts import written
from tests.xunpu.readers import assert_ordinary, by_music21, by_verovio, held
from xunpu import OptionError, editing, practice
from xunpu.score import Chord, Clef, Direction, Note, Part, Pitch, Value

EDITS = [
    lambda s, n: editing.move_note(s, n.id, -1),
    lambda s, n: editing.set_accidental(s, n.id, -1),
    lambda s, n: editing.set_value(s, n.id, Fraction(1, 2)),
    lambda s, n: editing.set_value(s, n.id, dots=1),
    lambda s, n: editing.set_value(s, n.id, tuplet=3),
    lambda s, n: editing.set_value(s, n.id, tuplet=0),
    lambda s, n: editing.set_voice(s, n.id, n.voice + 1),
    lambda s, n: editing.delete_note(s, n.id),
    lambda s, n: editing.add_note(s, n.id, "under")[0],
    lambda s, n: editing.add_note(s, n.id, "before")[0],
    lambda s, n: editing.add_note(s, n.id, "above")[0],
    lambda s, n: editing.add_note(s, n.id, "after", is_rest=True)[0],
    lambda s, n: editing.set_signature(s, 2, -2),
    lambda s, n: editing.set_clef(s, 2, Clef("C", 3, part=n.part, staff=n.staff)),
]


@pytest.fixture(scope="module")
def song():
    return xunpu.read(Path(__file__).with_name("song.musicxml"))


def said(score):
    return [sorted((d.onset, d.kind, d.text) for d in m.directions) for m in score.measures]


def found(score, path):
    return etree.fromstring(score.source).xpath(path)


def with_bar(score, index, **fields):
    measures = list(score.measures)
    measures[index] = replace(measures[index], **fields)
    return replace(score, measures=tuple(measures))


def quarters(letters, octave, **fields):
    return [
        Note(
            f"new{octave}{at}",
            Fraction(at),
            Fraction(1),
            Pitch(letter, 0, octave),
            Value(Fraction(1)),
            **fields,
        )
        for at, letter in enumerate(letters)
    ]


@settings(max_examples=120)
@given(
    st.lists(
        st.tuples(st.sampled_from(EDITS), st.integers(0, 2), st.integers(0, 11)),
        min_size=1,
        max_size=8,
    )
)
def test_other_programs_read_what_was_edited(song, reread, edits):
    score = song
    for edit, measure, index in edits:
        notes = score.measures[measure].notes
        with suppress(OptionError):
            score = edit(score, notes[index % len(notes)])
    result = reread(score)
    assert_ordinary(result.source)
    assert written(result) == written(score)
    assert [d.text for m in result.measures for d in m.directions if d.kind == "chord"] == [*"CFFC"]
    assert by_verovio(result.source) == by_music21(result.source) == held(score)


def test_a_dotted_note_stays_in_its_place_with_its_marks(song, reread):
    result = reread(editing.set_value(song, song.measures[0].notes[2].id, dots=1))
    assert found(result, "//measure[1]/note[voice=1]/pitch/step/text()") == [*"EGAC"]
    assert found(result, "//note[dot and voice=1]//fingering/text()") == ["4"]
    assert len(found(result, "//note[dot]/lyric")) == 2
    assert len(found(result, "//tie")) == 4
    assert said(result)[0][-1] == (Fraction(5, 2), "chord", "F")


def test_a_chord_that_loses_its_first_note_keeps_both_verses(song, reread):
    result = reread(editing.delete_note(song, song.measures[0].notes[0].id))
    assert found(result, "//measure[1]/note[1]/lyric/text/text()") == ["Mor", "Eve"]
    assert not found(result, "//chord")


def test_notes_made_triplets_get_one_bracket(song, reread):
    score = song
    for note in song.measures[0].notes[1:4]:
        score = editing.set_value(score, note.id, tuplet=3)
    assert found(reread(score), "//measure[1]/note[.//tuplet]/pitch/step/text()") == ["E", "C"]


@pytest.mark.parametrize(("bar", "index"), [(0, 3), (1, 0)])
def test_deleting_either_tied_note_unties_the_other(song, bar, index):
    score = editing.delete_note(song, song.measures[bar].notes[index].id)
    assert not any(
        n.tie_start or n.tie_stop for m in score.measures for n in m.notes if n.staff == 1
    )


def test_one_hand_of_a_bar_is_replaced(song, reread):
    first, second, _ = song.measures
    right = quarters("DEF", 5)
    right[0] = replace(right[0], lyric="sun-", marks=("slur-start",))
    right[1] = replace(right[1], lyric="ny", marks=("slur-stop",))
    alto = quarters("FGA", 4, voice=2)  # the left hand has that number too
    score = with_bar(song, 0, notes=tuple(replace(n, tie_start=n.staff == 2) for n in first.notes))
    score = with_bar(score, 1, notes=(*(n for n in second.notes if n.staff == 2), *right, *alto))
    result = reread(score)
    assert_ordinary(result.source)
    assert by_verovio(result.source) == by_music21(result.source) == held(score)
    assert said(result) == said(song)
    assert result.measures[1].clefs == second.clefs
    assert found(result, "//fingering/text()") == ["1", "4", "5"]
    assert found(result, "//note[.//slur]/pitch/step/text()") == ["D", "E"]
    assert [note.lyric for note in result.measures[1].notes[:2]] == ["sun-", "ny"]
    assert found(result, "//measure[2]//syllabic/text()") == ["begin", "end"]


def test_an_old_slur_may_end_on_a_new_note(song, reread):
    new = quarters("GFE", 4)
    new[1] = replace(new[1], marks=("slur-stop",))
    result = reread(with_bar(song, 2, notes=tuple(new)))
    assert found(result, "//note[.//slur]/pitch/step/text()") == ["A", "B", "F", "F"]
    assert found(result, "//measure[3]/note[2]//slur/@type") == ["stop"]


def test_symbols_clefs_and_directions_change_at_their_onsets(song, reread):
    kept = [d for d in song.measures[0].directions if (d.kind, d.text) != ("chord", "F")]
    symbols = [
        Direction.of_chord(Fraction(at), Chord.parse(text))
        for at, text in (("1/2", "F"), (2, "G7"))
    ]
    clef = Clef("C", 4, staff=2, onset=Fraction(2))
    score = with_bar(song, 0, directions=(*kept, *symbols), clefs=(*song.measures[0].clefs, clef))
    result = reread(with_bar(score, 1, clefs=()))
    assert_ordinary(result.source)
    assert said(result) == said(score)
    assert [m.clefs for m in result.measures] == [score.measures[0].clefs, (), ()]


def test_a_hairpin_that_loses_an_end_is_closed_or_dropped(song, reread):
    unstopped = reread(with_bar(song, 1, directions=()))
    assert found(unstopped, "//measure[1]//wedge/@type") == ["crescendo", "stop"]
    assert not found(reread(with_bar(song, 0, directions=())), "//wedge")


def test_a_new_tempo_replaces_the_metronome_mark_and_leaves_its_words(song, reread):
    result = reread(practice.at_tempo(song, 60))
    assert found(result, "//words/text() | //per-minute/text() | //@tempo") == [
        "Allegro",
        "60",
        "60",
    ]


def test_a_mode_is_patched(song, reread):
    result = reread(with_bar(with_bar(song, 0, mode="dorian"), 1, mode="dorian"))
    assert [measure.mode for measure in result.measures] == ["dorian", "dorian", "major"]


def test_a_part_is_added_under_the_old_one(song, reread):
    measures = [
        replace(m, signatures=(0, 0), notes=(*m.notes, *quarters("CEG", 2, part=1)))
        for m in song.measures
    ]
    score = replace(song, parts=(*song.parts, Part("Bass", 1, 32)), measures=tuple(measures))
    result = reread(score)
    assert by_verovio(result.source) == by_music21(result.source) == held(score)
    old, new = (
        etree.tostring(found(s, "part")[0], with_tail=False) for s in (reread(song), result)
    )
    assert old == new


def test_bars_after_inserted_ones_are_not_regenerated(song, reread):
    first, *later = song.measures
    inserted = replace(
        later[1], id="new", notes=tuple(quarters("CDE", 5)), directions=(), barline=""
    )
    result = reread(replace(song, measures=(first, inserted, *later)))
    assert found(result, "//measure[3]//fingering/text()") == ["5"]


@pytest.mark.parametrize(
    ("own", "new"),
    [
        ({"text": "Δ7"}, {"text": "Δ7"}),
        ({"use-symbols": "yes"}, {"use-symbols": "yes"}),
        ({}, {}),
        ({"text": "maj7#11"}, {"text": "maj7"}),
        ({"text": "?"}, {"text": "maj7"}),
    ],
)
def test_a_new_chord_symbol_is_spelled_as_the_score_spells_its_kind(tmp_path, own, new):
    (tmp_path / "tune.abc").write_text('X:1\nM:4/4\nL:1/1\nK:C\n"Cmaj7"E|A|]\n')
    path = tmp_path / "tune.musicxml"
    xunpu.write(xunpu.read(tmp_path / "tune.abc"), path)
    document = etree.parse(path)
    kind = document.find(".//kind")
    kind.attrib.clear()
    kind.attrib.update(own)
    document.write(path)

    score = xunpu.read(path)
    first, second = score.measures
    symbol = Direction.of_chord(Fraction(0), Chord.parse("Fmaj7"))
    xunpu.write(replace(score, measures=(first, replace(second, directions=(symbol,)))), path)

    assert [dict(kind.attrib) for kind in etree.parse(path).iter("kind")] == [own, new]
    assert xunpu.read(path).measures[1].directions == (symbol,)
