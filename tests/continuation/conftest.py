from pathlib import Path

import pytest

import xunpu

TYPED = Path(__file__).parents[1] / "faults/writing"


@pytest.fixture(scope="session")
def typed():
    """Short pieces as a user would type them, by name."""
    return lambda name: xunpu.read(TYPED / f"{name}.musicxml")
