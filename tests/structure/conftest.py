from pathlib import Path

import pytest

import xunpu


@pytest.fixture
def tune(from_text):
    """A score from a line of ABC, in quarters."""

    def typed(body, key="C", metre="4/4"):
        return from_text(f"X:1\nM:{metre}\nL:1/4\nK:{key}\n{body}\n", ".abc")

    return typed


@pytest.fixture
def song():
    return lambda name: xunpu.read(Path(__file__).parents[1] / f"faults/writing/{name}.musicxml")
