"""What a musician expects of a continuation, over several seeds."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations, pairwise

import pytest

from continuation import Controls, compose, generate_composition, generate_takes
from tests.facts import kern, sonorities, symbols, tune
from xunpu import Chord, Key
from xunpu.score import tones_of

SEEDS = range(1, 4)


def takes(score, **controls):
    return [generate_composition(Controls(seed=seed, **controls), score) for seed in SEEDS]


def test_an_antecedent_gets_its_opening_again_and_a_close_on_the_tonic(typed):
    for period in takes(typed("ante"), bars=4):
        assert tune(period, 5, 5) == tune(period, 1, 1)
        assert tune(period, 8, 8)[-1] % 12 == sonorities(period, 8, 8)[0][0] % 12 == 5


def test_a_finished_period_does_not_start_over(typed):
    for longer in takes(typed("period")):
        assert tune(longer, 9, 10) != tune(longer, 1, 2)


def test_a_hymn_keeps_four_voices_without_parallels_and_has_its_fermatas(typed):
    for hymn in takes(typed("hymn")):
        chords = sonorities(hymn, 9, 16)
        assert {len(chord) for chord in chords} == {4}
        for before, after in pairwise(chords):
            for low, high in combinations(range(4), 2):
                is_perfect = (before[high] - before[low]) % 12 in (0, 7)
                assert not (
                    is_perfect and after[low] - before[low] == after[high] - before[high] != 0
                )
        held = [m.number for m in hymn.measures if any("fermata" in n.marks for n in m.notes)]
        assert held == ["4", "8", "12", "16"]


def test_a_modal_tune_stays_in_its_mode_and_ends_on_its_final(typed):
    stated = typed("folk")
    unstated = replace(stated, measures=tuple(replace(m, mode="") for m in stated.measures))
    for longer in (*takes(stated), takes(unstated)[0]):
        new = tune(longer, 10, 17)
        assert {pitch % 12 for pitch in new} <= {4, 6, 7, 9, 11, 1, 2}
        assert new[-1] % 12 == 4


def test_the_users_key_wins_over_the_files(typed):
    assert tune(takes(typed("folk"), key=Key.parse("b"))[0], 17, 17)[-1] % 12 == 11


@pytest.mark.parametrize("name", ["pop", "lead"])
def test_chord_symbols_go_on(name, typed, reread):
    for longer in map(reread, takes(typed(name))):
        new = symbols(longer, 9, 16)
        assert new[0][:2] == (9, 0)  # the dominant of bar 8 resolves
        assert new[-1][2] == "D"
        assert len(new) >= 4


def test_symbols_over_empty_bars_stay_and_are_followed(typed, reread):
    given = typed("chords")
    for longer in map(reread, takes(given)):
        assert symbols(longer) == symbols(given)
        for bar, _, name in symbols(given, 9, 16):
            assert sonorities(longer, bar, bar)[0][0] % 12 == 7 * Chord.parse(name).root % 12
    shorter = reread(generate_composition(Controls(bars=2), given))
    assert symbols(shorter) == symbols(given)
    assert [measure.is_silent for measure in shorter.measures[8:12]] == [False, False, True, True]


def test_an_exact_copy_is_not_called_transposed(typed):
    for seed in SEEDS:
        (take,) = generate_takes(Controls(bars=4, seed=seed), typed("ante"))
        assert (take.motifs[0].source, take.motifs[0].measure, take.motifs[0].how) == (
            1,
            5,
            "restated",
        )


def test_a_new_piece_states_its_theme_again_and_closes():
    for seed in SEEDS:
        piece = compose(Controls(seed=seed), Key.parse("G"))[0].score
        assert tune(piece, 5, 5) == tune(piece, 1, 1)
        assert len(set(tune(piece, 1, 4))) > 3
        assert tune(piece, 8, 8)[-1] % 12 == 7


def test_a_waltz_is_in_three_with_a_bass_and_two_chords():
    waltz = compose(Controls(genre="waltz", seed=1))[0].score
    left = [tone.onset for tone in tones_of(waltz.measures[:1]) if tone.staff == 2]
    assert str(waltz.measures[0].metre) == "3/4"
    assert set(left) == {0, 1, 2}
    assert left.count(0) == 1 < left.count(1)


def test_triplets_in_a_row_are_beamed_one_by_one(from_text):
    bar = " ".join(f"24{note}" for note in "cdefgacdefga")
    score = from_text(kern(*[bar] * 4, head="*clefG2 *M2/4"))
    new = generate_composition(Controls(bars=4, similarity="high"), score).measures[4:]
    beats = [[n for n in m.notes if n.onset // 1 == beat] for m in new for beat in (0, 1)]
    full = [own for own in beats if [n.pitch and n.duration for n in own] == [Fraction(1, 6)] * 6]
    assert {tuple(n.beams[0] for n in own) for own in full} == {("begin", "continue", "end") * 2}


def test_quintuplets_do_not_go_on_as_quicker_notes(from_text):
    fives = " ".join(f"20{note}" for note in "cdefgagfed")
    score = from_text(kern("8c 8d 8e 8f", fives, "8g 8f 8e 8d", fives, head="*clefG2 *M2/4"))
    new = generate_composition(Controls(bars=4, similarity="high"), score).measures[4:]
    assert all(note.onset % Fraction(1, 2) == 0 for measure in new for note in measure.notes)


def test_sextuplets_go_on_as_sextuplets(from_text, reread):
    bar = " ".join(f"24{note}" for note in "cdefgacdefga")
    score = from_text(kern(*[bar] * 4, head="*clefG2 *M2/4"))
    sixes = [replace(n, value=replace(n.value, tuplet=(6, 4))) for n in score.measures[0].notes]
    score = replace(score, measures=tuple(replace(m, notes=tuple(sixes)) for m in score.measures))
    new = generate_composition(Controls(bars=4, similarity="high"), reread(score)).measures[4:]
    beats = [[n for n in m.notes if n.onset // 1 == beat] for m in new for beat in (0, 1)]
    full = [notes for notes in beats if [n.duration for n in notes] == [Fraction(1, 6)] * 6]
    assert full
    assert all({note.value.tuplet for note in notes} == {(6, 4)} for notes in full)
