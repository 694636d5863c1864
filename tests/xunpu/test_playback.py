"""What a score tells a player comes out in the MIDI file."""

from collections import namedtuple
from dataclasses import replace
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile

import xunpu
from tests.facts import kern
from xunpu import practice
from xunpu.performance import perform

FAULTS = Path(__file__).parents[1] / "faults" / "playback"
DRUMS = 9
Strike = namedtuple("Strike", "seconds key velocity channel program")
KEYS = dict(zip("CDEFGAB", (60, 62, 64, 65, 67, 69, 71), strict=True))


def fault(name):
    return xunpu.read(FAULTS / (name if "." in name else f"{name}.musicxml"))


@pytest.fixture
def messages(tmp_path):
    def of(score, plain=True):
        """As a player that knows no ports gets them, each with its seconds from the start."""
        now, found = 0.0, []
        for message in mido.MidiFile(xunpu.write(score, tmp_path / "a.mid", plain=plain)[0]):
            now += message.time
            found.append(message.copy(time=now))
        return found

    return of


@pytest.fixture
def strikes(messages):
    def of(score, plain=True):
        programs, found = {}, []
        for m in messages(score, plain):
            if m.type == "program_change":
                programs[m.channel] = m.program
            elif m.type == "note_on" and m.velocity:
                found.append(Strike(m.time, m.note, m.velocity, m.channel, programs.get(m.channel)))
        return found

    return of


@pytest.fixture
def bars(from_text):
    def score(*contents, listing="", fifths=0):
        """At 60 quarters a minute."""
        opening = (
            f"<attributes><divisions>12</divisions><key><fifths>{fifths}</fifths></key><time>"
            '<beats>4</beats><beat-type>4</beat-type></time></attributes><sound tempo="60"/>'
        )
        measures = (
            f"<measure>{opening * (not i)}{bar}</measure>" for i, bar in enumerate(contents)
        )
        return from_text(
            f'<score-partwise><part-list><score-part id="P"><part-name/>{listing}</score-part>'
            f'</part-list><part id="P">{"".join(measures)}</part></score-partwise>',
            ".xml",
        )

    return score


def note(letter, ticks=48, more=""):
    pitch = f"<pitch><step>{letter}</step><octave>4</octave></pitch>"
    return f"<note>{pitch}<duration>{ticks}</duration>{more}</note>"


def ornamented(letter, ornaments, ticks=48):
    return note(letter, ticks, f"<notations><ornaments>{ornaments}</ornaments></notations>")


def sign(mark):
    return f"<direction><direction-type>{mark}</direction-type></direction>"


def words(text):
    return sign(f"<words>{text}</words>")


def letters(strikes):
    return "".join(next(name for name, key in KEYS.items() if key == s.key) for s in strikes)


def presses(messages, control):
    return [(m.time, m.value >= 64) for m in messages if m.is_cc(control)]


def down_at(messages, control, seconds):
    return [False, *(down for at, down in presses(messages, control) if at <= seconds)][-1]


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("cue", "CE"),
        ("words-dc", "CDECD"),
        ("dc-in-first-ending", "CDCEF"),
        ("two-segnos", "CDECDEF"),
        ("after-jump", "CCDECCD"),
    ],
)
def test_the_bars_that_are_played(name, order, strikes, reread):
    assert letters(strikes(fault(name))) == order
    assert letters(strikes(reread(replace(fault(name), source=None)))) == order


REPEAT = '<barline><repeat direction="backward"/></barline>'


@pytest.mark.parametrize(
    ("before", "after", "order"),
    [
        (
            {"D": sign("<segno/>"), "G": sign("<coda/>")},
            {"E": words("To Coda"), "F": words("D.S. al Coda")},
            "CDEFDEG",
        ),
        ({"G": sign("<coda/>")}, {"D": sign("<coda/>"), "F": words("Da Capo al Coda")}, "CDEFCDG"),
        (
            {"G": words("Coda")},
            {"C": words("al Coda") + sign("<coda/>"), "F": words("D. C.")},
            "CDEFCG",
        ),
        (
            {},
            {"C": REPEAT, "D": words("Fine."), "G": words("Menuetto D.C. con ripetizione")},
            "CCDEFGCCD",
        ),
        ({}, {"D": words("sempre p sino al fine"), "G": words("D.C. senza replica")}, "CDEFGCDEFG"),
        ({}, {"D": '<sound dacapo="yes" time-only="1, 2"/>'}, "CDCDCDEFG"),
    ],
)
def test_jumps_in_words_and_signs(before, after, order, bars, strikes):
    score = bars(*(before.get(name, "") + note(name) + after.get(name, "") for name in "CDEFG"))
    assert letters(strikes(score)) == order


def test_tremolos_trills_and_mordents(strikes):
    played = letters(strikes(fault("ornaments"), plain=False))
    assert played[:17] == "C" * 16 + "D"
    assert played[16:-4] == "DE" * (len(played[16:-4]) // 2) and len(played) > 40
    assert played[-4:] == "DEDE"


@pytest.mark.parametrize(
    ("ornaments", "keys"),
    [
        ("<turn/>", [66, 64, 62, 64]),
        ("<inverted-turn/>", [62, 64, 66, 64]),
        ("<delayed-turn/>", [64, 66, 64, 62, 64]),
        ("<inverted-mordent/><accidental-mark>natural</accidental-mark>", [64, 65, 64]),
        ('<turn/><accidental-mark placement="below">sharp</accidental-mark>', [66, 64, 63, 64]),
    ],
)
def test_an_ornament_follows_the_key_and_its_own_accidentals(ornaments, keys, bars, strikes):
    assert [s.key for s in strikes(bars(ornamented("E", ornaments), fifths=1), plain=False)] == keys


def test_two_notes_of_a_tremolo_alternate(bars, strikes):
    first, second = (f'<tremolo type="{side}">1</tremolo>' for side in ("start", "stop"))
    played = strikes(bars(ornamented("C", first, 24) + ornamented("E", second, 24)))
    assert letters(played) == "CE" * 4
    assert [s.seconds for s in played] == pytest.approx(np.arange(8) / 2)


def test_swing(strikes):
    first, second, third = (s.seconds for s in strikes(fault("swing"), plain=False)[:3])
    assert (second - first) / (third - first) == pytest.approx(2 / 3, abs=0.07)


def test_swing_in_words_lasts_until_straight(bars, strikes):
    eighths = note("C", 6) * 8
    score = bars(words("Medium Swing") + eighths, eighths, words("Straight") + eighths)
    offbeats = [s.seconds % 4 for s in strikes(score, plain=False)[1::8]]
    assert offbeats == pytest.approx([2 / 3, 2 / 3, 1 / 2], abs=0.06)


def test_swing_holds_in_a_range(bars, strikes):
    swing = "<sound><swing><first>3</first><second>1</second></swing></sound>"
    score = practice.extract(bars(swing + note("C"), note("C", 6) * 8), range(2, 3))
    assert strikes(score, plain=False)[1].seconds == pytest.approx(3 / 4, abs=0.06)


def test_a_fermata_is_held_and_the_tempo_then_returns(strikes):
    seconds = [s.seconds for s in strikes(fault("fermata"), plain=False)]
    assert seconds[2] == pytest.approx(2, abs=0.1)
    assert 4.5 <= seconds[3] <= 6.5
    assert seconds[6] - seconds[3] == pytest.approx(4, abs=0.01)


def test_a_pickup_has_the_tempo_that_stands_over_the_first_full_bar(from_text, strikes):
    score = from_text("X:1\nM:3/4\nL:1/4\nK:C\nG|[Q:1/4=60]c d e|c2|]", ".abc")
    assert [s.seconds for s in strikes(score)[:3]] == pytest.approx([0, 1, 2], abs=0.01)


def test_written_velocities(strikes, reread):
    heard = [s.velocity for s in strikes(fault("sound-dynamics"), plain=False)]
    assert heard == pytest.approx([18, 117], abs=5)
    heard = [s.velocity for s in strikes(reread(fault("dynamics.mid")), plain=False)]
    assert heard == pytest.approx([20, 120, 30, 110], abs=1)


def test_the_middle_pedal(messages, reread):
    for score in fault("sostenuto"), reread(fault("sostenuto"), ".mid", plain=True):
        played = messages(score)
        assert [down_at(played, 66, at) for at in (1, 4, 5.5)] == [True, True, False]
        assert not presses(played, 64)


def test_the_soft_pedal(bars, messages):
    played = messages(bars(words("una corda") + note("C"), words("tre corde") + note("D")))
    assert [down_at(played, 67, at) for at in (1, 5)] == [True, False]


def test_a_pedal_in_a_track_of_its_own(messages):
    assert down_at(messages(fault("pedal-in-own-track.mid")), 64, 1)


@pytest.mark.parametrize(
    ("name", "drums"),
    [("triangle", [81, 81]), ("channel10", [36, 38]), ("no-note-off.mid", [36, 38, 36, 38])],
)
def test_drums(name, drums, strikes):
    assert [s.key for s in strikes(fault(name)) if s.channel == DRUMS] == drums


def test_a_drum_is_known_by_its_name_and_may_share_a_part_with_pitches(bars, strikes):
    listing = (
        '<score-instrument id="I"><instrument-name>Tambourine</instrument-name></score-instrument>'
    )
    score = bars("<note><unpitched/><duration>48</duration></note>", note("C"), listing=listing)
    assert [(s.key, s.channel) for s in strikes(score)] == [(54, DRUMS), (60, 0)]


def test_programs(strikes):
    assert [s.program for s in strikes(fault("program-change"))] == [40, 45]
    assert {s.program for s in strikes(fault("program-in-setup-track.mid"))} == {40}


def test_pizzicato_ends_where_a_repeat_leads_back(bars, strikes):
    listing = '<midi-instrument id="I"><midi-program>43</midi-program></midi-instrument>'
    score = bars(
        note("C"), words("pizz.") + note("D") + REPEAT, words("arco") + note("E"), listing=listing
    )
    assert [s.program for s in strikes(score)] == [42, 45, 42, 45, 42]


def test_sixteen_parts_keep_their_programs(strikes, reread):
    score = fault("16-parts")
    wanted = [
        (n.pitch.midi, score.parts[n.part].program)
        for m in score.measures
        for n in m.notes
        if n.pitch
    ]
    assert sorted((s.key, s.program) for s in strikes(score)) == sorted(wanted)
    assert [p.program for p in reread(score, ".mid").parts] == [p.program for p in score.parts]


def test_the_first_of_sixteen_parts_sounds_as_it_does_alone(tmp_path):
    score = fault("16-parts")
    measures = [replace(m, notes=tuple(n for n in m.notes if not n.part)) for m in score.measures]
    faint = [
        replace(m, notes=tuple(replace(n, velocity=1) if n.part else n for n in m.notes))
        for m in score.measures
    ]
    alone, among = (
        soundfile.read(
            xunpu.write(replace(score, measures=tuple(m)), tmp_path / "a.wav", plain=True)[0]
        )[0]
        for m in (measures, faint)
    )
    assert np.corrcoef(alone[:, 0], among[: len(alone), 0])[0, 1] > 0.95


@pytest.mark.parametrize(("name", "key"), [("clarinet", "C"), ("minor-mode", "Am")])
def test_the_midi_key_is_the_one_that_sounds(name, key, messages):
    assert [m.key for m in messages(fault(name)) if m.type == "key_signature"] == [key]


def test_a_minor_key_is_read_from_midi(reread):
    first = reread(fault("minor-mode"), ".mid").measures[0]
    assert (first.signatures, first.mode) == ((0,), "minor")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("小提琴", "gbk"), ("古筝", "gbk"), ("鋼琴", "big5"), ("バイオリン", "shift_jis"),
     ("Скрипка", "cp1251"), ("Große Flöte", "cp1252"), ("二胡", "utf-8")],
)  # fmt: skip
def test_a_track_name_in_any_usual_encoding(name, encoding, tmp_path, reread):
    file = mido.MidiFile(FAULTS / "name-gbk.mid")
    file.tracks[0][0].name = name.encode(encoding).decode("latin-1")
    file.save(tmp_path / "named.mid")
    score = xunpu.read(tmp_path / "named.mid")
    assert score.parts[0].name == reread(score, ".mid").parts[0].name == name


def level(name):
    return sign(f"<dynamics><{name}/></dynamics>")


def hairpin(kind):
    return sign(f'<wedge type="{kind}"/>')


@pytest.mark.parametrize(
    ("opening", "closing", "velocities"),
    [
        (level("f") + words("dim."), "", [85, 80, 76]),
        (level("p") + words("poco a poco cresc."), "", [52, 57, 61]),
        (hairpin("crescendo") + level("p"), hairpin("stop"), [52, 59, 66]),
        (level("p") + hairpin("crescendo"), hairpin("stop") + level("ff"), [52, 75, 98]),
        (level("p") + hairpin("crescendo"), level("pp") + hairpin("stop"), [52, 59, 40]),
        (level("f") + words("non dim."), "", [85, 85, 85]),
        (level("fp") * 2, "", [85, 52, 52]),
    ],
)
def test_swells_and_levels(opening, closing, velocities, bars, strikes):
    score = bars(opening + note("C"), note("D"), closing + note("E"))
    assert [s.velocity for s in strikes(score)] == pytest.approx(velocities, abs=1)


def lengths(score):
    """In quarters, by key."""
    return {n.midi: n.release - n.onset for n in perform(score).notes}


def test_the_mark_on_a_chord_is_for_all_its_notes(bars):
    first = note("C", 48, "<notations><articulations><staccato/></articulations></notations>")
    others = (note(letter).replace("<note>", "<note><chord/>") for letter in "EG")
    assert max(lengths(bars(first + "".join(others))).values()) <= 2


def test_a_tied_note_is_held_from_a_grace_note_and_up_to_a_staccato(from_text):
    assert lengths(from_text(kern("[8qc 1c]")))[60] > 2.5
    assert lengths(from_text(kern("[1c", "8c'] 8r 4r 2r")))[60] >= 4


def test_grace_notes_that_open_a_piece_come_one_by_one(from_text, strikes):
    played = strikes(from_text(kern("16qc 16qd 1e")), plain=False)
    assert letters(played) == "CDE"
    assert np.diff([s.seconds for s in played]) == pytest.approx([0.06, 0.06], abs=0.01)


def test_a_trill_keeps_its_pace_under_a_fermata(bars, strikes):
    marks = "<notations><fermata/><ornaments><trill-mark/></ornaments></notations>"
    played = strikes(bars(note("C", 48, marks)), plain=False)
    assert played[1].seconds - played[0].seconds == pytest.approx(1 / 12, abs=0.01)


QUARTERS = note("C", 12) * 4


def beat_lengths(strikes):
    return np.diff([strike.seconds for strike in strikes])


def test_a_ritardando_slows_by_degrees_until_a_tempo(bars, strikes):
    score = bars(
        QUARTERS, words("rit.") + QUARTERS, QUARTERS, QUARTERS, words("a tempo") + QUARTERS
    )
    lengths = beat_lengths(strikes(score, plain=False))
    assert lengths[:4].sum() == pytest.approx(4, abs=0.01)
    assert 4 < lengths[4:8].sum() < lengths[8:12].sum() < lengths[12:16].sum() < 4 / 0.7
    assert lengths[16:] == pytest.approx(1, abs=0.1)
    assert beat_lengths(strikes(score)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("said", "least", "most"),
    [
        ("poco rall.", 8.3, 9),
        ("molto rit.", 10, 12),
        ("accel.", 6.8, 7.5),
        ("senza rit.", 7.99, 8.01),
    ],
)
def test_a_change_that_nothing_ends_lasts_two_bars(bars, strikes, said, least, most):
    lengths = beat_lengths(strikes(bars(QUARTERS, words(said) + QUARTERS, *[QUARTERS] * 10), False))
    assert least < lengths[4:12].sum() < most
    assert lengths[12:16].sum() == pytest.approx(4, abs=0.01)


def test_tempo_primo_returns_to_the_opening_tempo(bars, strikes):
    marked = (words(said) + note("C") for said in ("dolce", "Meno mosso", "Presto", "Tempo I", ""))
    assert beat_lengths(strikes(bars(*marked))) == pytest.approx([4, 4 / 0.85, 240 / 168, 4], 1e-3)
