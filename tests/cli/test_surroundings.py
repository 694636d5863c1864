"""What a fresh process does in the user's home folder and terminal."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

import xunpu
from fixtures import pages

COMMAND = "from cli.main import main; main()"


@pytest.fixture
def python(tmp_path):
    (tmp_path / "home").mkdir()
    # The first two would hide a leak: ONNX Runtime also keeps quiet on what it takes for CI.
    dropped = ("ORT_", "CI", "GITHUB_", "XDG_")
    inherited = {name: text for name, text in os.environ.items() if not name.startswith(dropped)}

    def run(program, *arguments, **variables):
        places = {"HOME": str(tmp_path / "home"), "PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.run(
            [sys.executable, "-c", program, *arguments],
            cwd=tmp_path,
            env=inherited | places | variables,
            capture_output=True,
            check=True,
        ).stdout

    return run


@pytest.mark.parametrize(
    "arguments",
    [
        (COMMAND, "omr", pages.EXAMPLE),
        (COMMAND, "batch", "analyze", pages.FOLDER / "minuet.krn", "-o", "out", "--workers", "1"),
        ("import sys, graphomr; graphomr.recognize(sys.argv[1])", pages.EXAMPLE),
    ],
)
def test_nothing_is_left_in_the_home_folder(arguments, python, tmp_path):
    python(*arguments)
    assert not [path for path in (tmp_path / "home").rglob("*") if path.is_file()]


def test_events_are_turned_off_in_a_runtime_that_was_imported_first(python):
    program = (
        "import sys, onnxruntime; onnxruntime.disable_telemetry_events = lambda: print('off');"
        "import structure, xunpu; structure.analyze(xunpu.read(sys.argv[1]))"
    )
    assert b"off" in python(program, pages.FOLDER / "minuet.krn", ORT_DISABLE_TELEMETRY="1")


def test_a_title_that_the_terminal_cannot_show_costs_no_result(python, minuet, tmp_path):
    xunpu.write(replace(minuet, title="茉莉花 é"), tmp_path / "a.musicxml")
    shown = python(COMMAND, "analyze", "a.musicxml", PYTHONIOENCODING="cp1252").decode("cp1252")
    assert " é" in shown and "G major" in shown
