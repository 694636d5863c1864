import re
from pathlib import Path

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xunpu
from fixtures import pages
from tests.facts import heard, written
from tests.xunpu.readers import assert_ordinary
from xunpu import practice
from xunpu.engraving import engrave
from xunpu.performance.timeline import timeline_of
from xunpu.score import tones_of

FAULTS = Path(__file__).parents[1] / "faults"
DUET = """X:1
M:4/4
L:1/4
Q:"Allegro" 1/4=120
K:C
V:1 name="Flute"
cdef|gfed|cdef|g4:|[P:A][K:G][M:3/4]gab|gab|gab|"^rit."gab|gab|Hg3||g3|g3|g3|g3|]
V:2 name="Horn"
z4|z4|z4|z4:|[K:G][M:3/4]z3|z3|z3|z3|z3|Hz3||G3|z3|z3|z3|]
"""
MINUET = pages.FOLDER / "minuet.krn"


@given(st.integers(-12, 12))
def test_transposing_moves_every_note_and_keeps_the_signature_simple(minuet, reread, semitones):
    moved = reread(practice.transpose(reread(minuet), semitones))
    assert heard(moved) == [(at, midi + semitones, length) for at, midi, length in heard(minuet)]
    assert abs(moved.measures[0].signatures[0]) <= 6


def test_chord_symbols_are_transposed_with_the_notes(minuet, reread, from_text):
    symbol = "<harmony><root><root-step>G</root-step></root><kind>major</kind></harmony>"
    score = from_text(
        reread(minuet).source.decode().replace("<note>", symbol + "<note>", 1), ".xml"
    )
    source = b"".join(reread(practice.transpose(score, 3)).source.split())
    assert b"<root-step>B</root-step><root-alter>-1</root-alter>" in source


def test_a_range_of_one_hand_keeps_its_clefs_key_and_numbers(command, minuet):
    assert (
        command("render", MINUET, "--range", "9-12", "--hand", "left", "-o", "a.musicxml")[0] == 0
    )
    copy = xunpu.read("a.musicxml")
    left = [(t.onset, t.midi) for t in tones_of(minuet.measures[10:14]) if t.staff == 2]
    assert [(t.onset, t.midi) for t in tones_of(copy.measures)] == left
    assert copy.parts[0].staves == 1
    first = copy.measures[0]
    assert (
        first.number,
        first.signatures,
        [clef.sign for clef in first.clefs],
        str(first.metre),
    ) == (
        "9",
        (1,),
        ["F"],
        "3/4",
    )


def test_a_slow_track_without_repeats(command):
    assert command("--quiet", "render", MINUET, "--tempo", 50, "--no-repeats", "-o", "a.mid") == (
        0,
        "",
        "",
    )
    assert mido.MidiFile("a.mid").length == pytest.approx(55 * 1.2, abs=0.1)


def test_a_part_is_chosen_by_name(command):
    spines = [
        "**kern\t**kern",
        '*I"Cello\t*I"Flute',
        "*part2\t*part1",
        "*M2/4\t*M2/4",
        "2C\t2gg",
        "*-\t*-",
    ]
    Path("duet 二重奏.krn").write_text("\n".join(spines))
    assert command("render", "duet 二重奏.krn", "--part", "cello", "-o", "a.musicxml")[0] == 0
    assert [midi for _, midi, _ in heard(xunpu.read("a.musicxml"))] == [48]


def test_a_piano_that_is_written_as_two_parts_has_hands(command):
    voices = 'V:1 name="Piano (right)"\nc4|\nV:2 name="Piano (left)"\nC4|\n'
    Path("two.abc").write_text(f"X:1\nM:4/4\nL:1/4\nK:C\n{voices}")
    for hand, midi in (("right", 72), ("left", 60)):
        assert command("render", "two.abc", "--hand", hand, "-o", "a.musicxml")[0] == 0
        assert [key for _, key, _ in heard(xunpu.read("a.musicxml"))] == [midi]


def test_a_part_gathers_its_rests_and_keeps_what_all_must_see(from_text):
    part = practice.part_for(from_text(DUET, ".abc"), "horn")
    assert re.findall(rb"<multiple-rest>(\d+)", part.source) == [b"4", b"3", b"2", b"3"]
    said = [(i, d.text) for i, m in enumerate(part.measures) for d in m.directions]
    assert sorted(said) == [(0, "120"), (0, "Allegro"), (4, "A"), (7, "rit.")]
    assert_ordinary(part.source)
    (page,) = engrave(part)
    assert page.count('class="multiRest"') == 4 and page.count('class="meterSig"') == 2
    assert "Allegro" in page and "rit." in page


@pytest.mark.parametrize(
    "abc, wanted, signature, semitones",
    [
        ("K:G\nDEFG|G4|", "Eb", -3, -4),
        ("K:Am\ncBA^G|A4|", "D", -1, 5),
        ("K:Am\nA4|", "c", -3, 3),
        ("K:C\nFAc_B|AGF2|cAFG|F4|", "G", 2, 2),  # in F, though its signature does not say so
        ("K:G\nGABc|B2G2|[K:E]EFGA|E4|", "F", -1, -2),  # in G, and not in E minor
    ],
)
def test_a_key_is_reached_by_the_shorter_way_in_the_same_mode(
    from_text, abc, wanted, signature, semitones
):
    score = from_text(f"X:1\nM:4/4\nL:1/4\n{abc}", ".abc")
    moved = practice.to_key(score, wanted)
    assert moved.measures[0].signatures == (signature,)
    assert [midi - semitones for _, midi, _ in heard(moved)] == [m for _, m, _ in heard(score)]


def test_a_major_piece_is_not_made_minor(minuet):
    with pytest.raises(xunpu.OptionError, match="is in G major"):
        practice.to_key(minuet, "E minor")


@pytest.mark.parametrize(
    "name, above, signature, clef",
    [
        ("clarinet in Bb", 2, 2, "G"),
        ("A clarinet", 3, -3, "G"),
        ("E-flat alto sax", 9, 3, "G"),
        ("Horn in F", 7, 1, "G"),
        ("tenor saxophone", 14, 2, "G"),
        ("viola", 0, 0, "C"),
        ("oboe d'amore", 3, -3, "G"),
        ("Bb", 2, 2, "G"),
    ],
)
def test_an_instrument_reads_other_notes_and_sounds_the_same(
    from_text, name, above, signature, clef
):
    tune = from_text('X:1\nM:4/4\nL:1/4\nK:C\n"C"CEGc|"G7"BGFD|', ".abc")
    copy = practice.for_instrument(tune, name)
    first = copy.measures[0]
    assert heard(copy) == heard(tune) and not copy.notices
    assert (first.notes[0].pitch.midi, first.signatures) == (60 + above, (signature,))
    assert [c.sign for c in first.clefs] == [clef]
    assert [d.chord.root for d in first.directions if d.chord] == [signature]
    assert written(practice.for_instrument(copy, "flute")) == written(tune)
    assert_ordinary(copy.source)


@pytest.mark.parametrize(
    "name, sounding, written_as, clef",
    [
        ("Bb euphonium", "B,,", "C#4", "G"),
        ("baritone horn", "B,,", "C#4", "G"),
        ("Eb tuba", "E,,", "C#4", "G"),
        ("tuba in F", "F,,", "F2", "F"),
        ("contrabassoon", "C,,", "C3", "F"),
        ("alto recorder in F", "F", "F4", "G"),
        ("bass recorder", "F,", "F2", "F"),
    ],
)
def test_a_low_note_is_written_as_its_player_reads_it(from_text, name, sounding, written_as, clef):
    tune = from_text(f"X:1\nM:4/4\nL:1/4\nK:C\n{sounding}4|", ".abc")
    copy = practice.for_instrument(tune, name)
    first = copy.measures[0]
    assert (str(first.notes[0].pitch), first.clefs[0].sign) == (written_as, clef)
    assert heard(copy) == heard(tune)


def test_drums_have_no_say_in_how_the_new_key_is_spelled(from_text):
    band = from_text("X:1\nM:4/4\nL:1/4\nK:A\nV:1\nA4|\nV:2\nK:C clef=perc\nc4|", ".abc")
    assert practice.transpose(band, 4).measures[0].signatures == (-5, 0)


@pytest.mark.parametrize("change", ["[Q:1/4=128]", '"^Allegro"'])
def test_a_range_keeps_the_old_tempo_up_to_a_change_in_its_first_bar(from_text, change):
    score = from_text(f"X:1\nM:4/4\nL:1/4\nQ:1/4=50\nK:C\nC4|C2{change}C2|", ".abc")
    assert timeline_of(practice.extract(score, range(2, 3))).tempos == [(0, 50), (2, 128)]


@pytest.mark.parametrize(
    "wanted", [{"measures": range(0, 2)}, {"measures": range(90, 99)}, {"parts": [2]}]
)
def test_measures_and_parts_that_the_score_lacks_are_refused(minuet, wanted):
    with pytest.raises(xunpu.OptionError, match="1 to"):
        practice.extract(minuet, **wanted)


def test_a_tune_moves_by_octaves_into_the_compass():
    tune = xunpu.read(FAULTS / "writing/lead.musicxml")
    copy = practice.for_instrument(tune, "trombone")
    assert [midi + 12 for _, midi, _ in heard(copy)] == [midi for _, midi, _ in heard(tune)]
    assert "an octave lower" in copy.notices[0]


def test_a_title_and_composer_replace_those_that_are_printed(command, reread, minuet):
    credits = (
        '<credit page="1"><credit-words font-size="24" default-x="600" default-y="1500">Untitled'
        '</credit-words><credit-words>Second line</credit-words></credit><credit page="1">'
        '<credit-words font-size="12" default-x="1100" default-y="1400">Nobody</credit-words>'
        "</credit>"
    )
    source = reread(minuet).source.decode().replace("<part-list>", credits + "<part-list>")
    Path("old.musicxml").write_text(source)
    assert "Second line" in engrave(xunpu.read("old.musicxml"))[0]
    names = "--title", "A <b> & c", "--composer", "Anon."
    assert command("render", "old.musicxml", *names, "-o", "a.svg", "-o", "a.musicxml")[0] == 0
    page, copy = Path("a.svg").read_text(), xunpu.read("a.musicxml")
    assert (copy.title, copy.composer) == ("A <b> & c", "Anon.")
    assert "A &lt;b&gt; &amp; c" in page and "Anon." in page
    assert not re.search("Untitled|Second line|Nobody", page)


def test_both_staves_are_printed_though_the_file_does_not_count_them(from_text, reread, minuet):
    source = reread(minuet).source.decode()
    pages = engrave(from_text(source.replace("<staves>2</staves>", ""), ".musicxml"))
    assert sum(page.count('class="staff"') for page in pages) == 2 * len(minuet.measures)


def test_the_key_to_transpose_from_is_not_said_to_be_ignored(command, minuet):
    (path,) = xunpu.write(minuet, "a.musicxml")
    said = command("render", path, "--key", "e", "--to-key", "d", "-o", "b.musicxml")[2]
    assert "from E minor" in said and "were kept" not in said
