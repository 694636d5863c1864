"""Faults that are reported of other toolkits."""

from dataclasses import replace
from fractions import Fraction

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xunpu
from tests.facts import heard, kern
from xunpu.score import Direction
from xunpu.score.repeats import playing_order


def midi_file(path, notes, metres=()):
    """From (start, length, key) and (start, count, unit), at 480 ticks to the quarter."""
    events = [
        (t, mido.MetaMessage("time_signature", numerator=n, denominator=d)) for t, n, d in metres
    ]
    for start, length, key in notes:
        events += [
            (start + length, mido.Message("note_off", note=key)),
            (start, mido.Message("note_on", note=key)),
        ]
    events.sort(key=lambda event: (event[0], event[1].type == "note_on"))
    track = [
        m.copy(time=t - before)
        for (before, _), (t, m) in zip([(0, 0), *events], events, strict=False)
    ]
    mido.MidiFile(tracks=[mido.MidiTrack(track)]).save(path)
    return path


@given(
    st.lists(
        st.tuples(st.integers(0, 6000), st.integers(1, 900), st.integers(40, 90)),
        min_size=1,
        max_size=30,
        unique_by=lambda note: note[2],
    )
)
def test_unquantised_midi_can_always_be_written(tmp_path, reread, notes):
    score = reread(xunpu.read(midi_file(tmp_path / "a.mid", notes)))
    assert {midi for _, midi, _ in heard(score)} == {key for _, _, key in notes}
    assert all(n.value.quarters == n.duration for m in score.measures for n in m.notes if n.value)


def test_odd_changing_and_restated_metres_survive_midi_both_ways(tmp_path, reread):
    metres = [(0, 5, 8), (0, 5, 8), (1200, 5, 8), (2400, 3, 4)]
    score = xunpu.read(
        midi_file(tmp_path / "a.mid", [(t, 240, 60) for t in range(0, 5280, 240)], metres)
    )
    for version in score, reread(score, ".mid", plain=True):
        assert [str(measure.metre) for measure in version.measures] == ["5/8", "5/8", "3/4", "3/4"]


def test_rests_stay_inside_their_own_triplets(tmp_path):
    notes = [(0, 160, 60), (160, 160, 62), (640, 160, 64), (800, 160, 65), (960, 960, 67)]
    score = xunpu.read(midi_file(tmp_path / "a.mid", notes))
    assert all(
        n.onset // 1 == (n.end - Fraction(1, 99)) // 1
        for n in score.measures[0].notes
        if n.value.tuplet
    )
    assert [n.onset for n in score.measures[0].notes if "tuplet-start" in n.marks] == [0, 1]


def test_ties_of_one_pitch_pair_by_time(from_text, reread):
    rows = [
        "**kern\t**kern",
        "*M4/4\t*M4/4",
        "2r\t[4c",
        ".\t4c]",
        "[2c\t2r",
        "=\t=",
        "1c]\t1r",
        "*-\t*-",
    ]
    assert heard(reread(from_text("\n".join(rows)))) == [(0, 60, 2), (2, 60, 6)]


def test_an_accidental_keeps_to_its_octave_and_staff(from_text, reread):
    score = from_text(
        "\n".join(["**kern\t**kern", "*M3/4\t*M3/4", "4r\t4f#", "4r\t4ff", "4f\t4r", "*-\t*-"])
    )
    assert [midi for _, midi, _ in heard(reread(score, ".mid", plain=True))] == [66, 77, 65]


def test_beams_survive_loading_and_saving(minuet, reread):
    assert (
        reread(reread(minuet)).source.count(b"<beam")
        == sum(len(n.beams) for m in minuet.measures for n in m.notes)
        > 0
    )


@pytest.mark.parametrize(
    ("marks", "order"),
    [
        ({1: {"ending": (1,), "repeat_times": 2}, 2: {"ending": (2,)}}, [0, 1, 0, 2, 3, 4]),
        ({1: "fine", 4: "dacapo"}, [0, 1, 2, 3, 4, 0, 1]),
        ({1: "segno", 2: "tocoda", 3: "dalsegno", 4: "coda"}, [0, 1, 2, 3, 1, 2, 4]),
    ],
)
def test_playing_follows_endings_and_jumps(marks, order, from_text, reread):
    score = from_text(kern(*["1c"] * 5))
    fields = {
        i: m if isinstance(m, dict) else {"directions": (Direction(Fraction(0), "jump", m),)}
        for i, m in marks.items()
    }
    marked = replace(
        score, measures=tuple(replace(m, **fields.get(i, {})) for i, m in enumerate(score.measures))
    )
    assert playing_order(reread(marked).measures) == order
