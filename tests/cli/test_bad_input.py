from pathlib import Path

import numpy as np
import pytest

import xunpu
from fixtures import pages
from tests.facts import kern

VERBS = ["analyze", "continue", "render"]


@pytest.fixture
def refusal(command):
    def refused(*arguments, code=1):
        before = {path: path.read_bytes() for path in Path().iterdir()}
        status, out, said = command(*arguments)
        assert (status, out, len(said.splitlines())) == (code, "", 1)
        assert {path: path.read_bytes() for path in Path().iterdir()} == before
        return said

    return refused


@pytest.mark.parametrize("verb", ["omr", *VERBS])
def test_a_missing_or_empty_file(verb, refusal):
    assert "No such file" in refusal(verb, "a.png")
    Path("a.png").touch()
    assert "empty" in refusal(verb, "a.png")


@pytest.mark.parametrize("suffix", [".musicxml", ".mxl", ".mid", ".png", ".pdf"])
def test_a_cut_off_file(suffix, minuet, refusal):
    path = xunpu.write(minuet, f"a{suffix}")[0]
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "cut-off" in refusal("continue", path)


@pytest.mark.parametrize("level", [0, 255, None])
def test_an_image_without_staves(level, saved_image, refusal):
    noise = np.random.default_rng(0).integers(0, 256, (900, 700), np.uint8)
    assert "no staves" in refusal("omr", saved_image(noise if level is None else 0 * noise + level))


@pytest.mark.parametrize("verb", VERBS)
def test_a_score_without_notes(verb, refusal):
    Path("a.krn").write_text(kern("1r", "1r"))
    assert "no notes" in refusal(verb, "a.krn")


@pytest.mark.parametrize("verb", VERBS)
def test_an_output_that_cannot_be_written(verb, minuet, refusal):
    xunpu.write(minuet, "a.musicxml")
    assert "nowhere" in refusal(verb, "a.musicxml", "-o", "b.pdf", "-o", "nowhere/b.pdf")
    assert "is the input" in refusal(verb, "a.musicxml", "-o", "./a.musicxml")
    assert "must end in" in refusal(verb, "a.musicxml", "-o", "b.docx")


@pytest.mark.parametrize("option", [("--bars", 0), ("--from-bar", 99), ("--meter", "waltz")])
def test_a_senseless_option_is_bad_usage(option, refusal):
    assert refusal("continue", pages.FOLDER / "minuet.krn", *option, code=2).startswith("xunpu: ")
