import csv
from pathlib import Path

import cv2
import pytest
from distributed import LocalCluster

import xunpu
from fixtures import pages
from tests.facts import written


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as running:
        yield "--scheduler", running.scheduler_address


def rows(name):
    with Path("out", name).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def statuses():
    return {row["input"]: row["status"] for row in rows("manifest.csv")}


@pytest.fixture
def library(command, minuet):
    for name in ("in/a/one.musicxml", "in/b/one.musicxml", "in/b/one.mid"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        xunpu.write(minuet, name)


def test_the_tree_is_mirrored_and_a_bad_file_stops_nothing(command, library):
    Path("in/=bad.xml").write_text("<score")
    assert command("batch", "analyze", "in", "-o", "out", "--workers", 1)[0] == 1
    assert statuses() == {
        "'=bad.xml": "failed",
        "a/one.musicxml": "done",
        "b/one.mid": "done",
        "b/one.musicxml": "done",
    }
    command("analyze", "in/a/one.musicxml", "-o", "single.json")
    for name in ("a/one.json", "b/one.musicxml.json"):
        assert Path("out", name).read_bytes() == Path("single.json").read_bytes()
    assert ("a/one.musicxml", "16", "PAC") in [
        (r["input"], r["bar"], r["type"]) for r in rows("cadences.csv")
    ]


def test_a_second_run_does_what_changed_and_keeps_what_was_edited(
    command, library, cluster, minuet
):
    batch = ("batch", "render", "in", "-o", "out", "--to", "musicxml", *cluster)
    assert command(*batch)[0] == 0
    for name in ("in/a/one.musicxml", "in/b/one.musicxml"):
        xunpu.write(minuet.until(5), name)
    Path("out/a/one.musicxml").write_text("my correction")
    assert command(*batch)[0] == 0
    assert list(statuses().values()) == ["kept your edit", "unchanged", "done"]
    assert Path("out/a/one.musicxml").read_text() == "my correction"
    assert len(xunpu.read("out/b/one.musicxml.musicxml").measures) == 5


def test_a_folder_of_photos_is_one_score_in_the_order_of_their_numbers(command, cluster, minuet):
    Path("in/book").mkdir(parents=True)
    cv2.imwrite("in/book/page2.png", pages.page("melody"))
    cv2.imwrite("in/book/page10.png", pages.page("durations"))
    assert command("batch", "omr", "in", "-o", "out", "--per-folder", *cluster)[0] == 0
    assert written(xunpu.read("out/book.musicxml")) == written(pages.score("melody"))
    assert Path("out/book-piece2.musicxml").exists()
