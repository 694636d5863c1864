import cv2
import pytest
from hypothesis import HealthCheck, settings

import xunpu
from cli.main import main
from fixtures import pages

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def minuet():
    return pages.score("minuet")


@pytest.fixture
def reread(tmp_path):
    """A score after being written to a file and read again."""

    def through_file(score, suffix=".musicxml", **options):
        return xunpu.read(xunpu.write(score, tmp_path / f"written{suffix}", **options)[0])

    return through_file


@pytest.fixture
def from_text(tmp_path):
    def parsed(text, suffix=".krn"):
        path = tmp_path / f"typed{suffix}"
        path.write_text(text, encoding="utf-8")
        return xunpu.read(path)

    return parsed


@pytest.fixture
def saved_image(tmp_path):
    def saved(image, name="page.png"):
        cv2.imwrite(str(tmp_path / name), image)
        return tmp_path / name

    return saved


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run `xunpu` in an empty folder: its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, *capsys.readouterr()

    return run
