import json
from dataclasses import replace

import mido
import pytest

import xunpu
from continuation import (
    Controls,
    compose,
    generate_composition,
    generate_takes,
    parse_prompt,
    regenerate,
)
from continuation.evaluation.listening import Trial, score_answers, write_listening_test
from fixtures import pages
from tests.facts import heard, written
from xunpu import Key, Metre
from xunpu.score import tones_of


def bass_of_last_bar(score):
    return min(tone.midi for tone in tones_of(score.measures[-1:])) % 12


@pytest.mark.parametrize(
    ("prompt", "controls"),
    [
        (
            "keep the rhythm but make it calmer and sparser",
            {"similarity": "high", "mood": "calm", "density": "sparser"},
        ),
        ("Continue this for 12 bars in the same style.", {"bars": 12, "similarity": "high"}),
        ("more dramatic over the next four bars", {"bars": 4, "energy": "up"}),
        ("less busy, and don't get louder", {"density": "sparser", "energy": "same"}),
        (
            "30 seconds in F# minor at 90 bpm",
            {"seconds": 30, "to_key": Key(6, "minor"), "to_tempo": 90},
        ),
    ],
)
def test_a_prompt_becomes_controls(prompt, controls):
    request = parse_prompt(prompt)
    assert (request.controls, request.unknown) == (controls, ())


def test_an_option_wins_over_the_prompt_and_strange_words_are_named(command):
    options = [
        "--prompt",
        "six sad bars, 6 bars with bagpipes",
        "--bars",
        2,
        "--json",
        "-o",
        "a.mid",
    ]
    _, out, said = command("continue", pages.FOLDER / "minuet.krn", *options)
    assert json.loads(out)["bars"] == 2
    assert "From the prompt: --mood sad." in said
    assert "bagpipes" in said


def test_a_modulation_ends_in_its_key_and_signature(minuet):
    longer = generate_composition(Controls(to_key=Key.parse("b")), minuet)
    assert (bass_of_last_bar(longer), longer.measures[-1].signatures) == (11, (2,))


def test_a_sad_mood_turns_to_the_minor(minuet):
    new = tones_of(generate_composition(Controls(mood="sad"), minuet).measures[-8:])
    classes = [tone.midi % 12 for tone in new]
    assert classes.count(10) > 2 * classes.count(11)


def test_seconds_count_at_the_new_tempo_and_a_preview_starts_near_the_join(command):
    options = ["--seconds", 12, "--to-tempo", 60, "--preview", "-o", "a.mid"]
    assert command("continue", pages.FOLDER / "minuet.krn", *options)[0] == 0
    assert mido.MidiFile("a.mid").length == pytest.approx(4 * 1.8 + 12, abs=0.1)


def test_alternatives_differ(minuet):
    first, *others = (
        {*heard(replace(t.score, measures=t.score.measures[-8:]))}
        for t in generate_takes(Controls(), minuet, 3)
    )
    assert all(len(first & other) < 0.5 * len(first) for other in others)


def test_a_reported_motif_has_its_sources_rhythm(minuet):
    def onsets(score, position):
        return sorted(
            {n.onset for n in score.measures[position - 1].notes if n.staff == 1 and n.pitch}
        )

    takes = generate_takes(Controls(similarity="high"), minuet, 3)
    uses = [
        (take, use)
        for take in takes
        for use in take.motifs
        if use.how in ("restated", "transposed", "inverted")
    ]
    assert uses
    for take, use in uses:
        assert set(onsets(minuet, use.source)[:3]) <= set(onsets(take.score, use.measure))


def test_regenerating_changes_the_last_bars_alone(minuet, reread):
    longer = reread(generate_composition(Controls(), minuet))
    redone = reread(regenerate(Controls(bars=4, seed=5), longer)[0].score)
    assert redone.measures[:-4] == longer.measures[:-4]
    assert len(redone.measures) == len(longer.measures)
    assert written(redone) != written(longer)


def test_an_output_can_be_continued_with_one_final_barline(minuet, reread):
    twice = reread(
        generate_composition(
            Controls(bars=2), reread(generate_composition(Controls(bars=2), minuet))
        )
    )
    assert [
        m.number for m in twice.measures if m.barline == "light-heavy" and not m.repeat_times
    ] == ["22"]


def test_a_range_of_bars_sets_the_manner(minuet):
    def bass_attacks(reference):
        new = generate_composition(Controls(reference=reference), minuet).measures[-8:]
        return len({tone.onset for tone in tones_of(new) if tone.staff == 2})

    assert bass_attacks(range(11, 13)) > 1.5 * bass_attacks(range(2, 6))


def test_composing_from_nothing(reread):
    piece = reread(compose(Controls(bars=4), Key.parse("Eb"), Metre(6, 8))[0].score)
    assert [(m.length, m.signatures, m.is_silent) for m in piece.measures] == [
        (3, (-3,), False)
    ] * 4
    assert bass_of_last_bar(piece) == 3


def test_a_listening_test_hides_its_sources_and_scores_its_answers(minuet, tmp_path):
    page = write_listening_test(
        [Trial(s, "", minuet.until(6)) for s in ("Xunpu", "a rival")], 5, tmp_path
    )
    key = json.loads((tmp_path / "key.json").read_text())
    ours = key["clips"].index("Xunpu")
    answers = {f"follows:{ours}": "4", "prefers:0": "AB"[key["pairs"][0].index(ours)]}
    (tmp_path / "a.json").write_text(json.dumps({"version": 1, "answers": answers}))
    ratings, preferences = score_answers(tmp_path / "key.json", [tmp_path / "a.json"])
    assert "Xunpu" not in page.read_text()
    assert ratings.rows == {"Xunpu": {"follows": 4}}
    assert preferences.rows["a rival"]["Xunpu preferred"] == 1
    with pytest.raises(xunpu.InputError, match="does not belong"):
        score_answers(tmp_path / "key.json", [tmp_path / "key.json"])
