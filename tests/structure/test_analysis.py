from dataclasses import replace

import pytest

import structure
import xunpu
from fixtures import pages


@pytest.fixture(scope="module")
def analysis(minuet):
    return structure.analyze(minuet)


def transposed(score, fifths):
    steps, semitones = (
        4 * fifths - 7 * round(7 * fifths / 12),
        7 * fifths - 12 * round(7 * fifths / 12),
    )

    def moved(measure):
        notes = [
            replace(n, pitch=n.pitch and n.pitch.transposed(steps, semitones))
            for n in measure.notes
        ]
        return replace(measure, notes=tuple(notes), signatures=(measure.signatures[0] + fifths,))

    return replace(score, measures=tuple(map(moved, score.measures)))


def test_the_minuet_closes_in_the_dominant_and_then_at_home(minuet, analysis):
    numbers = [measure.number for measure in minuet.measures]
    chords = {numbers[chord.measure - 1]: chord for chord in reversed(analysis.harmony)}
    assert str(analysis.key) == "G"
    assert {"8", "16"} <= {numbers[boundary.after - 1] for boundary in analysis.boundaries}
    assert ("16", "PAC") in [(numbers[c.measure - 1], c.type) for c in analysis.cadences]
    assert (chords["8"].root, chords["9"].root, chords["16"].numeral) == ("D", "D", "I")


def test_sections_cover_the_score(minuet, analysis):
    covered = [m for s in analysis.sections for m in range(s.start, s.end + 1)]
    assert covered == list(range(1, len(minuet.measures) + 1))


def test_the_last_boundary_is_before_an_unfinished_phrase_or_else_the_end(minuet, analysis):
    assert structure.last_boundary(minuet, analysis).after == 18
    closed = minuet.until(18)
    assert structure.last_boundary(closed, structure.analyze(closed)).after == 18


@pytest.mark.parametrize("fifths", [-5, -2, 1, 4])
def test_transposing_changes_no_boundary_and_no_numeral(fifths, minuet, analysis):
    moved = structure.analyze(transposed(minuet, fifths))
    assert moved.key.tonic == analysis.key.tonic + fifths
    assert [b.after for b in moved.boundaries] == [b.after for b in analysis.boundaries]
    assert [h.numeral for h in moved.harmony] == [h.numeral for h in analysis.harmony]


def test_a_melody_has_a_key():
    assert str(structure.analyze(pages.score("melody")).key) == "F"


def test_annotating_twice_does_not_double_the_labels(minuet, analysis, reread):
    once = reread(xunpu.annotate(reread(minuet), analysis))
    twice = reread(xunpu.annotate(once, analysis))
    assert sum(d.kind == "numeral" for m in once.measures for d in m.directions) == len(
        analysis.harmony
    )
    assert [m.directions for m in twice.measures] == [m.directions for m in once.measures]
