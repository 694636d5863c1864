from dataclasses import replace

import pytest

import structure
from xunpu.score import Direction

A = "C D E C | E F G2 | A G F D | C4 |"
B = "c c B A | B2 G2 | A B c ^F | G4 |"
LINES = "C C G G | A A HG2 | F F E E | D D HC2 "
LAST_LINES = "c c B A | B d HG2 | A c G E | F D HC2 |]"


def layout(score):
    analysis = structure.analyze(score)
    return analysis.form, [(section.start, section.label) for section in analysis.sections]


def joined(*stretches):
    return tuple(replace(m, id=f"m{i}") for i, m in enumerate(m for own in stretches for m in own))


def plain(measures):
    return [replace(m, repeat_start=False, repeat_times=0, barline="") for m in measures]


def transposed(measures, steps, semitones):
    def moved(note):
        return replace(note, pitch=note.pitch and note.pitch.transposed(steps, semitones))

    return [replace(m, notes=tuple(map(moved, m.notes))) for m in measures]


def test_a_song_has_the_letters_of_its_strains(tune):
    assert layout(tune(A + A + B + A)) == ("A A B A", [(1, "A"), (5, "A"), (9, "B"), (13, "A")])


def test_a_strain_with_another_close_has_a_prime(tune):
    assert layout(tune(A + "C D E C | E F G2 | c A B2 | c4 |" + B + A))[0] == "A A' B A"


@pytest.mark.parametrize("stollen", [f"{LINES}:|", f"{LINES}|{LINES}|"])
def test_a_chorale_is_in_bar_form_with_a_repeat_sign_or_without(stollen, tune):
    assert layout(tune(stollen + LAST_LINES))[0] == "A A B"


@pytest.mark.parametrize("is_headed", [True, False])
def test_variations_share_the_letter_of_their_theme(is_headed, minuet):
    theme = [*minuet.measures[:17], replace(minuet.measures[17], repeat_times=2)]
    heading = (Direction(0, "words", "Var. I"),) * is_headed
    varied = [replace(theme[0], directions=heading), *transposed(theme[1:], 7, 12)]
    analysis = structure.analyze(replace(minuet, measures=joined(theme, *3 * [varied])))
    assert analysis.form == "theme and variations"
    assert [(s.start, s.label, s.role) for s in analysis.sections] == [
        (1, "A", "theme"),
        (19, "A'", "variation 1"),
        (37, "A'", "variation 2"),
        (55, "A'", "variation 3"),
    ]


def with_bass(tune, upper, lower):
    return tune(f"V:1\n{upper}\nV:2 clef=bass\n{lower}")


FIRST = (
    2 * "c2 e g | B3/2 c/4d/4 c z | A2 g c' | g f/e/ d/B/ c |",
    2 * "[C,E,G,]4 | [D,F,G,]2 [C,E,G,]2 | [C,F,A,]2 [C,E,G,]2 | [C,E,G,]2 [G,,F,] [C,E,] |",
)
SECOND = (
    2 * "e/c/ z/G/ A/B/ c/e/ | d/B/ z/G/ f/d/ B/G/ | A/d/ f/a/ g/e/ d/B/ | c2 z2 |",
    2 * "C, z [E,G,] z | G,, z [F,G,] z | F, F, G, G,, | [C,E,]2 z2 |",
)
MIDDLE = (
    2 * "(3ABc (3def e2 | (3^GAB (3cde d2 | (3cde (3dcB A^G | A4 |",
    2 * "[A,,C,E,]4 | [E,,B,,E,]4 | A,, D, E, E,, | [A,,C,]4 |",
)


def test_a_second_theme_that_returns_at_home_makes_a_sonata(tune):
    first, second, middle = (
        plain(with_bass(tune, *own).measures) for own in (FIRST, SECOND, MIDDLE)
    )
    away = transposed(second, 4, 7)
    away[-1] = replace(away[-1], repeat_times=2)
    score = replace(with_bass(tune, *FIRST), measures=joined(first, away, middle, first, second))
    analysis = structure.analyze(score)
    assert analysis.form == "sonata"
    assert [(s.start, s.role) for s in analysis.sections] == [
        (1, "exposition"),
        (9, "second theme"),
        (17, "development"),
        (25, "recapitulation"),
        (33, "second theme"),
    ]


def test_a_refrain_between_two_episodes_makes_a_rondo(tune):
    first, second, middle = (
        plain(with_bass(tune, *own).measures) for own in (FIRST, SECOND, MIDDLE)
    )
    away = transposed(second, 4, 7)
    measures = joined(first, away, away, first, middle, middle, first)
    analysis = structure.analyze(replace(with_bass(tune, *FIRST), measures=measures))
    assert analysis.form == "rondo"
    assert [s.start for s in analysis.sections if s.role == "refrain"] == [1, 25, 49]


@pytest.mark.parametrize("bars", [1, 2, 3, 5, 9, 12])
def test_sections_cover_any_excerpt(bars, minuet, song):
    for score in minuet.until(bars), song("jazz").until(bars):
        sections = structure.analyze(score).sections
        assert [m for s in sections for m in range(s.start, s.end + 1)] == [*range(1, bars + 1)]
