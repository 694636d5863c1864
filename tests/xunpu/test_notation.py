from collections import defaultdict
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from xunpu.notation import notate
from xunpu.score import Measure, Metre, Tone, tones_of

METRES = st.sampled_from("2/4 3/4 4/4 2/2 6/8 9/8 5/4 7/8".split()).map(Metre.parse)
TICKS = st.sampled_from([3, 4, 6, 8, 12, 16, 18, 24, 36, 48, 72])


def notated(metre, tones):
    count = int(max(tone.end for tone in tones) / metre.quarters) + 1
    blank = [Measure(f"m{i}", str(i + 1), metre.quarters, metre, (0,)) for i in range(count)]
    return notate(tones, blank, [(0, 1)])


def line(ticks):
    onsets = [Fraction(sum(ticks[:index]), 24) for index in range(len(ticks))]
    return [Tone(onset, Fraction(t, 24), 64) for onset, t in zip(onsets, ticks, strict=True)]


@given(METRES, st.lists(TICKS, min_size=1, max_size=14))
def test_a_line_is_written_as_it_sounds_in_values_that_exist(metre, ticks):
    measures = notated(metre, line(ticks))
    assert [t.duration * 24 for t in tones_of(measures)] == ticks
    assert all(n.value.quarters == n.duration for m in measures for n in m.notes if n.value)


@given(
    METRES,
    st.lists(
        st.tuples(st.integers(0, 24), st.integers(1, 12), st.integers(55, 84)),
        min_size=1,
        max_size=16,
        unique_by=lambda tone: tone[::2],
    ),
)
def test_overlapping_tones_fill_every_voice_and_lose_no_attack(metre, spans):
    tones = [Tone(Fraction(at, 4), Fraction(length, 4), key) for at, length, key in sorted(spans)]
    measures = notated(metre, tones)
    assert {(t.onset * 4, t.midi) for t in tones_of(measures)} == {span[::2] for span in spans}
    for measure in measures:
        voices = defaultdict(dict)
        for note in measure.notes:
            voices[note.voice][note.onset] = note.duration
        assert {sum(voice.values()) for voice in voices.values()} == {metre.quarters}


def test_a_syncopation_shows_the_middle_of_the_bar():
    notes = notated(Metre(4, 4), line([36, 24, 36]))[0].notes
    assert [(note.duration, note.tie_start) for note in notes] == [
        (1.5, False),
        (0.5, True),
        (0.5, False),
        (1.5, False),
    ]


def test_eighths_in_six_eight_are_beamed_in_threes():
    notes = notated(Metre(6, 8), line([12] * 6))[0].notes
    assert [note.beams[0] for note in notes] == ["begin", "continue", "end"] * 2
