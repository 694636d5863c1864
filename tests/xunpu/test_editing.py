from dataclasses import replace
from fractions import Fraction

import pytest

from tests.facts import kern, symbols, written
from tests.xunpu.listening import notes, timed
from xunpu import InputError, Metre, OptionError, editing
from xunpu.score import Clef, Direction, Note, Part, Value, tones_of
from xunpu.score.excerpts import excerpt
from xunpu.score.repeats import playing_order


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


def test_a_clef_inside_a_bar_governs_only_what_follows(tune, reread):
    result = reread(editing.set_clef(tune, 1, Clef("F", 4, onset=Fraction(2))))
    assert names(result)[0] == ["F4", "G4", "A2", "C3"]
    assert names(editing.set_clef(result, 1, Clef("G", 2, onset=Fraction(2)))) == names(tune)


def test_a_tie_carries_its_accidental_over_the_barline(from_text, reread):
    score = reread(from_text(kern("2c 2f#", "2f 2g")))
    tied = reread(editing.set_tie(score, note(score, 1, 1)))
    assert [tone.duration for tone in tones_of(tied.measures)] == [2, 4, 2]
    assert not editing.set_tie(tied, note(tied, 1, 1), False).measures[1].notes[0].tie_stop
    with pytest.raises(OptionError, match="a tie needs the same note"):
        editing.set_tie(score, note(score, 1, 0))


def test_a_slur_or_hairpin_is_taken_away_with_both_its_ends(tune, reread):
    first, last = note(tune, 1, 0), note(tune, 2, 2)
    marked = reread(
        editing.set_hairpin(editing.set_slur(tune, first, last), first, "crescendo", last)
    )
    assert (marked.source.count(b"<slur"), marked.source.count(b"<wedge")) == (2, 2)
    first = note(marked, 1, 0)
    plain = reread(editing.set_hairpin(editing.set_slur(marked, first, is_on=False), first, ""))
    assert b"<slur" not in plain.source and b"<wedge" not in plain.source


def test_a_word_of_a_further_verse_is_hyphenated_on_both_sides(tune, reread):
    score = editing.set_lyric(tune, note(tune, 1, 1), "men", verse=2)
    score = reread(editing.set_lyric(score, note(tune, 1, 0), "A-", verse=2))
    assert [n.verses for n in score.measures[0].notes[:2]] == [("A-",), ("-men",)]


def test_words_that_ask_for_a_jump_are_obeyed_until_they_go(tune, reread):
    score = reread(editing.set_direction(tune, note(tune, 3, 0), "words", "D.C."))
    assert playing_order(score.measures) == [0, 1, 2] * 2
    score = reread(editing.set_direction(score, note(score, 3, 0), "words", ""))
    assert playing_order(score.measures) == [0, 1, 2]


def test_a_voice_that_ends_early_is_a_misfit(tune):
    first = tune.measures[0]
    inner = replace(first.notes[0], id="inner", voice=2, duration=Fraction(3))
    score = replace(tune, measures=(replace(first, notes=(*first.notes, inner)),))
    assert editing.misfit(score, 1) == "voice 2 ends before the bar does"
    rest = Note("rest", Fraction(3), Fraction(1), value=Value(Fraction(1)))
    shared = replace(first, notes=(*first.notes[:3], rest, inner))
    assert not editing.misfit(replace(tune, measures=(shared,)), 1)


def test_a_voice_that_joins_anothers_stems_is_no_misfit(tune):
    first = tune.measures[0]
    alto = replace(first.notes[0], id="alto", voice=2, duration=Fraction(3))
    joined = replace(first.notes[3], id="joined", pitch=first.notes[0].pitch)
    hymn = replace(first, notes=(*first.notes, alto, joined))
    assert not editing.misfit(replace(tune, measures=(hymn,)), 1)


def test_chords_change_over_a_held_note_and_keep_their_places(tune):
    def chords(score, text):
        changed = editing.set_chord_symbol(score, note(score, 3, 0), text)
        return changed, [(onset, name) for _, onset, name in symbols(changed)]

    assert chords(tune, "Bb,F7")[1] == [(0, "Bb"), (2, "F7")]
    late, found = chords(tune, "Bb,,,F7")
    assert found == [(0, "Bb"), (3, "F7")]
    assert chords(late, "Gm,C7")[1] == [(0, "Gm"), (3, "C7")]
    assert chords(late, "")[1] == []
    with pytest.raises(OptionError, match="too short for 2 chords"):
        editing.set_chord_symbol(tune, note(tune, 1, 0), "F,C")


def test_what_stands_between_notes_is_corrected_at_the_one_before(tune):
    said = [(2, "wedge", "crescendo"), (3, "wedge", "stop"), (4, "words", "Fin")]
    last = replace(tune.measures[2], directions=tuple(Direction(Fraction(t), *d) for t, *d in said))
    score, held = replace(tune, measures=(*tune.measures[:2], last)), note(tune, 3, 0)
    score = editing.set_direction(editing.set_hairpin(score, held, ""), held, "words", "Fine")
    assert [(d.onset, d.text) for d in score.measures[2].directions if d.printed] == [(4, "Fine")]


def test_a_grace_note_takes_no_time_until_it_is_full_size_again(tune, reread):
    small = reread(editing.set_grace(tune, note(tune, 1, 1)))
    small = reread(editing.set_grace(small, note(small, 1, 2)))
    assert [(n.onset, n.grace) for n in small.measures[0].notes] == [(0, 0), (1, 1), (1, 2), (1, 0)]
    full = reread(editing.set_grace(small, note(small, 1, 2), False))
    assert [(n.onset, n.grace) for n in full.measures[0].notes] == [(0, 0), (1, 1), (1, 0), (2, 0)]
    assert written(reread(editing.set_grace(full, note(full, 1, 1), False))) == written(tune)


def test_a_page_is_appended_staff_under_staff_whatever_its_parts(minuet, reread):
    def apart(item):
        return replace(item, part=item.staff - 1, staff=1)

    page = excerpt(minuet, 1, 3)
    measures = (
        replace(
            measure,
            signatures=measure.signatures * 2,
            notes=tuple(replace(apart(note), voice=1) for note in measure.notes),
            clefs=tuple(map(apart, measure.clefs)),
            directions=(),
        )
        for measure in page.measures
    )
    duet = replace(page, parts=(Part("", 1), Part("", 1)), measures=tuple(measures))
    longer = reread(editing.append(editing.append(minuet.until(5), duet), duet))
    assert written(longer) == written(minuet)[:5] + 2 * written(page)
    assert [measure.number for measure in longer.measures] == list("012345678")
    assert not any(measure.clefs for measure in longer.measures[1:])
    with pytest.raises(InputError, match="number of staves to a line is 1 there, but 2"):
        editing.append(minuet, replace(duet, parts=duet.parts[:1]))


@pytest.fixture
def abc(from_text, reread):
    def score(music, key="C"):
        return reread(from_text(f"X:1\nM:4/4\nL:1/4\nK:{key}\n{music}", ".abc"))

    return score


def test_a_note_that_another_sign_alters_stays_tied(abc, reread):
    score = abc("F G A F-|F4-|F2 F2|]")
    sharpened = reread(editing.set_accidental(score, note(score, 1, 0), 1))
    assert timed(sharpened) == "F#4@0+1 G4@1+1 A4@2+1 F#4@3+7 F4@10+2"
    score = abc("G2 ^F2|F4-|F4|]")
    assert timed(reread(editing.set_tie(score, note(score, 1, 1)))) == "G4@0+2 F#4@2+10"
    score = abc("G2 ^F2|^F2 F2|]")
    assert timed(editing.set_tie(score, note(score, 1, 1))) == "G4@0+2 F#4@2+4 F#4@6+2"
    score = abc("G2 F2-|[K:F]F2 B2|]")
    assert timed(editing.set_signature(score, 1, 1)) == "G4@0+2 F#4@2+4 Bb4@6+2"


def test_a_note_tied_into_a_second_ending_keeps_its_accidental(from_text):
    score = from_text(kern("2c [2f#", "2f#] 2g", "2f#] 2a"))
    assert names(editing.move_note(score, note(score, 3, 1), 1))[2] == ["F#4", "B4"]


def test_a_tie_passes_a_grace_note(abc):
    score = abc("G2 {A}G2|]")
    assert timed(editing.set_tie(score, note(score, 1, 0))) == "G4@0+4"


def test_a_new_note_puts_no_accidental_on_later_ones(abc):
    score = abc("G z B B|]", key="F")
    above, _ = editing.add_note(score, note(score, 1, 0), "above")
    for edited in above, editing.set_rest(score, note(score, 1, 1), False):
        assert names(edited)[0].count("Bb4") == 3
        assert not any(n.accidental for n in notes(edited))


def test_a_fermata_stays_when_a_rest_becomes_a_note(abc):
    score = abc("G2 Hz2|]")
    assert notes(editing.set_rest(score, note(score, 1, 1), False))[1].marks == ("fermata",)


def test_slurs_may_end_on_one_note(abc, reread):
    def ends(score):
        return [(n.marks.count("slur-start"), n.marks.count("slur-stop")) for n in notes(score)]

    score = abc("C (D E) (F|G4)|]")
    nested = reread(editing.set_slur(score, note(score, 1, 0), note(score, 1, 2)))
    assert ends(nested) == [(1, 0), (1, 0), (0, 2), (1, 0), (0, 1)]
    assert ends(reread(replace(nested, source=None))) == ends(nested)
    assert ends(reread(editing.set_slur(nested, note(nested, 1, 0), is_on=False))) == ends(score)


def test_a_sign_at_the_barline_stays_there(tune, reread):
    first = tune.measures[0]
    closing = replace(first, clefs=(*first.clefs, Clef("F", 4, onset=Fraction(4))))
    score = reread(replace(tune, measures=(closing, *tune.measures[1:])))
    longer, _ = editing.add_note(score, note(score, 1, 0))
    assert reread(longer).measures[0].clefs[-1].onset == 5


def test_drums_take_no_key_signature_and_a_stroke_is_added_as_one(tune):
    def with_snare(measure):
        snare = Note(f"{measure.id}.snare", Fraction(0), Fraction(4), None, Value(Fraction(4)), 1)
        every = (*measure.notes, replace(snare, drum=38))
        return replace(measure, notes=every, signatures=(*measure.signatures, 0))

    parts = (*tune.parts, Part("Snare", 1, is_drums=True))
    band = replace(tune, parts=parts, measures=tuple(map(with_snare, tune.measures)), source=None)
    assert editing.set_signature(band, 3, -2).measures[2].signatures == (-2, 0)
    longer, _ = editing.add_note(band, note(band, 3, 1))
    assert [n.drum for n in longer.measures[2].notes if n.part] == [38, 38]
