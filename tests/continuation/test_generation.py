from collections import defaultdict
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xunpu
from continuation import Controls, generate_composition
from fixtures import pages
from tests.facts import heard, kern, written
from xunpu.score import Part, tones_of
from xunpu.score.repeats import playing_order


def notes_after(score, measures):
    return [tone for tone in tones_of(score.measures[measures:]) if tone.duration]


@settings(max_examples=12)
@given(st.integers(2, 20), st.integers(1, 6), st.integers(0, 999))
def test_new_bars_are_full_playable_and_leave_the_old_alone(minuet, reread, cut, bars, seed):
    reference = reread(minuet).until(cut)
    longer = reread(generate_composition(Controls(bars=bars, seed=seed), reference))
    assert written(longer)[:cut] == written(reference)
    for measure in longer.measures[-bars:]:
        assert (measure.length, measure.signatures, measure.is_silent) == (3, (1,), False)
    hands = defaultdict(list)
    for tone in notes_after(longer, cut):
        hands[tone.onset, tone.staff].append(tone.midi)
    assert all(21 <= min(keys) <= max(keys) <= min(108, min(keys) + 12) for keys in hands.values())


def test_the_seed_decides_the_music(minuet):
    first, again, other = (generate_composition(Controls(seed=s), minuet) for s in (1, 1, 2))
    assert heard(first) == heard(again) != heard(other)


@pytest.mark.parametrize(("ending", "chord"), [("closed", (7, 11, 2)), ("open", (2, 6, 9))])
def test_the_last_chord_is_the_tonic_or_the_dominant(ending, chord, minuet):
    last = notes_after(generate_composition(Controls(ending=ending), minuet), -1)
    assert min(tone.midi for tone in last) % 12 == chord[0]
    end = max(tone.end for tone in last)
    assert {tone.midi % 12 for tone in last if tone.end == end} <= set(chord)


@pytest.mark.parametrize(
    ("control", "less", "more"), [("density", "sparser", "denser"), ("energy", "down", "up")]
)
def test_controls_move_the_number_of_notes(control, less, more, minuet):
    few, many = (generate_composition(Controls(**{control: v}), minuet) for v in (less, more))
    assert len(notes_after(many, -8)) > 1.3 * len(notes_after(few, -8))


def test_a_melody_goes_on_as_a_melody():
    longer = generate_composition(Controls(), pages.score("melody"))
    onsets = [tone.onset for tone in notes_after(longer, 8)]
    assert [part.staves for part in longer.parts] == [1]
    assert len(set(onsets)) == len(onsets) > 8


def test_an_unfinished_bar_is_completed_and_an_open_tie_held(from_text):
    longer = generate_composition(Controls(bars=2), from_text(kern("4c 4d 4e 4f", "4e [4g")))
    assert [measure.length for measure in longer.measures] == [4] * 4
    assert next(length for onset, _, length in heard(longer) if onset == 5) > 1


def test_trailing_empty_bars_are_written_over(from_text):
    score = from_text(kern("4c 4d 4e 4f", "2e 2d", "1r", "1r"))
    longer = generate_composition(Controls(bars=3), score)
    assert [measure.is_silent for measure in longer.measures] == [False] * 5


def test_a_short_bar_under_a_repeat_sign_stays_and_an_upbeat_follows(minuet):
    longer = generate_composition(Controls(bars=2), minuet.until(9))
    assert [measure.length for measure in longer.measures[8:]] == [2, 1, 3, 3]
    assert playing_order(longer.measures) == [*range(9), *range(12)]


def players(score, count):
    """With its right hand doubled by so many players, less one who has the left."""

    def dealt(items):
        parts = {1: range(count - 1), 2: [count - 1]}
        return tuple(replace(item, part=p, staff=1) for item in items for p in parts[item.staff])

    parts = (*[Part("Violin", 1, 40)] * (count - 1), Part("Cello", 1, 42))
    measures = (
        replace(m, notes=dealt(m.notes), clefs=dealt(m.clefs), signatures=(1,) * count)
        for m in score.measures
    )
    return xunpu.Score(parts, tuple(measures))


def test_a_duet_goes_on_as_that_duet(minuet, reread):
    longer = reread(generate_composition(Controls(bars=4), reread(players(minuet, 2))))
    assert len(longer.parts) == 2
    assert {tone.part for tone in notes_after(longer, 20)} == {0, 1}


def test_a_large_ensemble_without_a_keyboard_gains_a_piano(minuet, reread):
    longer = generate_composition(Controls(bars=4), reread(players(minuet, 5)))
    assert "piano was added" in longer.notices[-1]
    assert {tone.part for tone in notes_after(reread(longer), 20)} == {5}
