"""Rewriting, accompanying, chords and forms."""

from dataclasses import replace
from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xunpu
from continuation import Controls, accompany, compose, generate_takes, parse_prompt, rewrite
from tests.continuation.conftest import TYPED
from tests.facts import kern, sonorities, symbols, tune
from xunpu import Chord, Key, OptionError
from xunpu.practice import transpose
from xunpu.score import Part, tones_of


def notes(score, is_wanted=lambda position, note: True):
    return [
        (position, replace(note, id=""))
        for position, measure in enumerate(score.measures, 1)
        for note in sorted(measure.notes, key=lambda n: (n.part, n.staff, n.voice, n.onset))
        if is_wanted(position, note)
    ]


def without_symbols(score):
    bare = (
        replace(m, directions=tuple(d for d in m.directions if d.kind != "chord"))
        for m in score.measures
    )
    return replace(score, measures=tuple(bare))


@settings(max_examples=10)
@given(st.integers(1, 20), st.integers(1, 3), st.sampled_from([None, "left", "right"]))
def test_rewriting_fills_its_bars_and_changes_nothing_else(minuet, reread, first, length, hand):
    score, inside = reread(minuet), range(first, min(first + length, 21))
    staves = {None: (1, 2), "right": (1,), "left": (2,)}[hand]

    def stays(position, note):
        return position not in inside or note.staff not in staves

    new = reread(rewrite(Controls(seed=first), score, inside, hand)[0].score)
    assert notes(new, stays) == notes(score, stays)
    assert new.closing_clefs() == score.closing_clefs() or inside.stop > 20
    for position, (old, own) in enumerate(zip(score.measures, new.measures, strict=True), 1):
        assert replace(own, notes=(), clefs=()) == replace(old, notes=(), clefs=())
        for staff in staves if position in inside else ():
            assert max(note.end for note in own.notes if note.staff == staff) == old.length


def test_ties_into_and_out_of_the_new_bars_hold(from_text, reread):
    score = reread(
        from_text(kern("4c 4d 4e [4g", "4g] 4f 4e 4d", "4e 4f 4g [4a", "4a] 4g 2e", "1c"))
    )
    for seed in range(3):
        new = reread(rewrite(Controls(seed=seed), score, range(2, 4))[0].score)
        tones = tones_of(new.measures)
        assert next(t for t in tones if t.onset == 3).end > 4
        assert [t.midi for t in tones if t.onset < 12 < t.end] == [69]


def test_two_parts_of_one_staff_are_a_pianos_hands(minuet, reread):
    def split(measure):
        own = [replace(note, part=note.staff - 1, staff=1) for note in measure.notes]
        clefs = [replace(clef, part=clef.staff - 1, staff=1) for clef in measure.clefs]
        return replace(measure, notes=tuple(own), clefs=tuple(clefs), signatures=(1, 1))

    score = reread(xunpu.Score((Part("Piano", 1), Part("", 1)), tuple(map(split, minuet.measures))))
    new = reread(rewrite(Controls(), score, range(2, 9), "left")[0].score)
    upper, lower = (lambda _, note, part=part: note.part == part for part in (0, 1))
    assert notes(new, upper) == notes(score, upper)
    assert notes(new, lower) != notes(score, lower)


def test_an_empty_left_hand_is_written(typed):
    score = typed("nolh")
    for take in rewrite(Controls(), score, range(1, 9), "left")[0], accompany(Controls(), score)[0]:
        assert tune(take.score, 1, 8) == tune(score, 1, 8)
        assert all(any(n.pitch and n.staff == 2 for n in m.notes) for m in take.score.measures)
        assert sonorities(take.score, 8, 8)[0][0] % 12 == 5


def test_a_rewritten_tune_keeps_its_words_and_chords(typed, reread):
    score = typed("lead")
    new = reread(rewrite(Controls(similarity="low"), score, range(5, 7))[0].score)
    assert [n.lyric for _, n in notes(new)] == [n.lyric for _, n in notes(score)]
    assert symbols(new) == symbols(score)
    assert tune(new, 5, 6) != tune(score, 5, 6)


def test_given_chords_are_printed_and_played(typed, reread):
    controls = Controls(chords="Dm | Gm7/Bb C7")
    for take, first in (
        (rewrite(controls, typed("period"), range(3, 5))[0], 3),
        (generate_takes(controls, typed("period"))[0], 9),
        (compose(controls, Key.parse("F"), xunpu.Metre(3, 4))[0], 1),
    ):
        new = reread(take.score)
        assert take.bars == 2
        assert symbols(new) == [(first, 0, "Dm"), (first + 1, 0, "Gm7/Bb"), (first + 1, 2, "C7")]
        assert [sonorities(new, bar, bar)[0][0] % 12 for bar in (first, first + 1)] == [2, 10]


def test_a_piano_follows_the_symbols_and_leaves_the_tune_alone(typed, reread):
    lead = typed("lead")
    song = reread(accompany(Controls(), lead)[0].score)
    assert notes(song, lambda _, note: note.part == 0) == notes(lead)
    assert symbols(song) == symbols(lead)
    for bar, onset, name in symbols(lead, 1, 7):
        piano = sorted(
            (n.onset, n.pitch.midi) for n in song.measures[bar - 1].notes if n.part and n.pitch
        )
        assert piano[0][0] == onset
        assert piano[0][1] % 12 == 7 * Chord.parse(name).lowest % 12
        assert {pitch % 12 for _, pitch in piano} == Chord.parse(name).pitch_classes


def test_a_tune_without_symbols_gets_them_and_a_cadence(typed, reread):
    song = reread(accompany(Controls(), typed("nolh"))[0].score)
    names = [name for _, _, name in symbols(song)]
    assert (names[0], names[-2][0], names[-1]) == ("F", "C", "F")


def test_chords_do_not_depend_on_the_key_and_leave_a_padded_upbeat_bare(from_text):
    def chords(key, notes):
        tune = from_text(f"X:1\nM:4/4\nL:1/4\nK:{key}\n{notes}|]\n", ".abc")
        return [(at.measure, at.onset, at.chord) for at in accompany(Controls(), tune)[0].chords]

    in_c = chords("C", "z3G,|CEGE|FAcA|GBdB|c4")
    assert [chord.root for _, onset, chord in in_c if not onset] == [0, -1, 1, 0]
    assert in_c[0][0] == 2
    in_d = chords("D", "z3A,|DFAF|GBdB|Acec|d4")
    assert in_d == [(bar, onset, chord.transposed(2)) for bar, onset, chord in in_c]


def test_a_modal_tune_gets_chords_of_its_mode_in_every_alternative(typed):
    takes = accompany(Controls(), typed("folk"), count=3)
    assert len({take.chords for take in takes}) > 1
    for take in takes:
        assert all(at.chord.pitch_classes <= {4, 6, 7, 9, 11, 1, 2} for at in take.chords)
        assert take.chords[-1].chord == Chord.parse("Em")


def test_a_choir_sings_the_words_in_range_without_crossing_or_parallels(typed, reread):
    choir = reread(accompany(Controls(), without_symbols(typed("lead")), "choir")[0].score)
    assert [part.name for part in choir.parts[1:]] == ["Alto", "Tenor", "Bass"]
    words = [[n.lyric for _, n in notes(choir) if n.part == part and n.lyric] for part in range(4)]
    assert words[1:] == words[:1] * 3
    tones = tones_of(choir.measures)
    chords = [
        [t.midi for t in sorted(tones, key=lambda t: -t.part) if t.onset <= time < t.end]
        for time in sorted({tone.onset for tone in tones})
    ]
    assert all(len(chord) == 4 and chord == sorted(chord) and chord[0] >= 40 for chord in chords)
    assert not any(
        (a[high] - a[low]) % 12 in (0, 7) and b[low] - a[low] == b[high] - a[high] != 0
        for a, b in pairwise(chords)
        for low, high in combinations(range(4), 2)
    )


def test_a_soprano_sings_a_low_tune_an_octave_higher_over_the_choir(typed, reread):
    high = without_symbols(typed("lead"))
    low = transpose(high, -12)
    choir = reread(accompany(Controls(), low, "choir")[0].score)
    assert [part.name for part in choir.parts[1:]] == ["Soprano", "Alto", "Tenor", "Bass"]

    def sung(score, part):
        return [(at, n.onset, n.pitch, n.lyric) for at, n in notes(score) if n.part == part]

    assert sung(choir, 0) == sung(low, 0)
    assert sung(choir, 1) == sung(high, 0)


def test_a_texture_is_taken_from_another_score(typed):
    piece = compose(Controls(like=typed("pop"), bars=4))[0].score
    for measure in piece.measures[:3]:
        assert [2 * n.onset for n in measure.notes if n.staff == 2 and n.pitch] == list(range(8))
    with pytest.raises(OptionError, match="has no accompaniment"):
        compose(Controls(like=typed("lead")))


def test_a_form_returns_contrasts_and_is_marked(reread):
    piece = reread(compose(Controls(form="AABA", bars=16, seed=2))[0].score)
    marks = [
        (m.number, d.text) for m in piece.measures for d in m.directions if d.kind == "rehearsal"
    ]
    assert marks == [("1", "A"), ("5", "A"), ("9", "B"), ("13", "A")]
    assert sonorities(piece, 1, 4) == sonorities(piece, 5, 8) == sonorities(piece, 13, 16)
    assert [sonorities(piece, bar, bar)[0][0] % 12 for bar in (4, 12)] == [0, 7]


def test_an_open_first_section_closes_when_it_returns(typed):
    piece = generate_takes(Controls(form="ABA"), typed("ante"))[0].score
    assert len(piece.measures) == 12
    assert tune(piece, 9, 10) == tune(piece, 1, 2)
    assert tune(piece, 12, 12)[-1] % 12 == 5


def test_chords_that_come_with_a_form_are_its_middle_section(typed):
    piece = generate_takes(Controls(form="ABA", chords="Dm | Gm | G7 | C7"), typed("period"))[
        0
    ].score
    assert [name for _, _, name in symbols(piece)] == ["Dm", "Gm", "G7", "C7"]
    assert [sonorities(piece, bar, bar)[0][0] % 12 for bar in range(9, 13)] == [2, 7, 7, 0]
    assert sonorities(piece, 13, 20) == sonorities(piece, 1, 8)


@pytest.mark.parametrize(
    ("prompt", "controls", "where"),
    [
        ("rewrite bars 11-12, left hand only", {}, ("11-12", "left", "")),
        ("rewrite the last four bars", {}, ("last 4", "", "")),
        ("keep my melody and write the left hand", {}, ("", "left", "")),
        ("a waltz in ABA form", {"genre": "waltz", "form": "ABA"}, ("", "", "")),
        ("close on the tonic", {"ending": "closed"}, ("", "", "")),
        ("a contrasting middle, then the return", {"form": "ABA"}, ("", "", "")),
        ("follow C | Am | F G", {"chords": "C | Am | F G"}, ("", "", "")),
        ("harmonise for choir", {}, ("", "", "choir")),
    ],
)  # fmt: skip
def test_a_prompt_says_what_to_write(prompt, controls, where):
    request = parse_prompt(prompt)
    assert (request.controls, request.unknown) == (controls, ())
    assert (request.bars, request.hand, request.style) == where
    assert request.says_to_rewrite == any(where[:2])


def test_the_last_bars_are_rewritten_and_none_is_added(minuet, command, tmp_path):
    xunpu.write(minuet, tmp_path / "a.musicxml")
    command("continue", "a.musicxml", "--prompt", "redo the last 2 bars", "-o", "b.musicxml")
    old, new = (xunpu.read(tmp_path / name).measures for name in ("a.musicxml", "b.musicxml"))
    assert new[:-2] == old[:-2] and new != old


@pytest.mark.parametrize("prompt", ["simpler left hand", "the motif of bar 3 again"])
def test_a_prompt_that_only_names_a_place_still_continues(prompt, command):
    arguments = TYPED / "period.musicxml", "--prompt", prompt, "-o", "a.musicxml"
    said = command("continue", *arguments)[2]
    assert "Not used here" in said and "Wrote 8 new bars after bar 8" in said


def test_a_prompt_to_continue_can_rewrite(command):
    arguments = TYPED / "period.musicxml", "--prompt", "rewrite bars 3-4", "-o", "a.musicxml"
    assert "Rewrote bars 3 to 4" in command("continue", *arguments)[2]
    assert len(xunpu.read("a.musicxml").measures) == 8


@pytest.mark.parametrize(
    ("verb", "name", "options", "complaint"),
    [
        ("rewrite", "period", ["--range", "7-9"], "there is no bar 9"),
        ("rewrite", "lead", ["--hand", "left"], "there is no left hand"),
        ("rewrite", "period", ["--range", "1", "--chords", "F | C"], "chords for 2 bars"),
        ("continue", "period", ["--chords", "F | H7"], "'H7' is not a chord"),
        ("continue", "period", ["--form", "ABCA", "--bars", "19"], "don't divide"),
        ("accompany", "period", [], "has notes on 2"),
    ],
)
def test_what_cannot_be_done_gets_one_line(verb, name, options, complaint, command):
    code, _, said = command(verb, TYPED / f"{name}.musicxml", *options)
    assert code
    assert complaint in said
    assert said.count("\n") == 1


def test_a_take_names_its_chords_and_can_be_written_to_them_again(typed):
    (take,) = generate_takes(Controls(bars=4, chords="F | Bb | F/C C7 | F"), typed("period"))
    named = [(bar, onset, str(chord)) for bar, onset, chord in take.chords]
    assert named == symbols(take.score)
    (free,) = generate_takes(Controls(bars=4), typed("period"))
    assert [bar for bar, onset, _ in free.chords if not onset] == [9, 10, 11, 12]
    assert str(free.chords[-1].chord) == "F"
