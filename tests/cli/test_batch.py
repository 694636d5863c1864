import csv
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import pytest
from distributed import LocalCluster

import xunpu
from fixtures import pages
from tests.facts import kern, written

FILES = Path(__file__).parents[1] / "faults/batch"


def cluster_of(workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def cluster():
    with cluster_of(1) as running:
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


@pytest.fixture
def analyze(command, cluster):
    shutil.copytree(FILES / "two-runs", ".", dirs_exist_ok=True)

    def run(folder):
        status, _, said = command("batch", "analyze", folder, "-o", "out", *cluster)
        assert status == 0
        return said

    return run


def names(pattern="*.json"):
    return sorted(path.name for path in Path("out").glob(pattern))


def test_a_run_on_another_folder_keeps_the_firsts_results_and_rows(analyze):
    analyze("a")
    first, chords = Path("out/01.json").read_bytes(), rows("harmonies.csv")
    analyze("c")
    assert Path("out/01.json").read_bytes() == first != Path("out/01-c.json").read_bytes()
    assert statuses() == {"01.krn": "done", "02.krn": "done", "c/01.krn": "done"}
    assert rows("harmonies.csv")[: len(chords)] == chords
    assert rows("harmonies.csv")[-1]["input"] == "c/01.krn"
    assert "2 unchanged" in analyze("a") and "1 unchanged" in analyze("c")
    assert names() == ["01-c.json", "01.json", "02.json"]


def test_inputs_that_have_moved_are_still_the_same(analyze):
    analyze("a")
    Path("a").rename("b")
    assert "2 unchanged" in analyze("b")
    assert list(statuses()) == ["01.krn", "02.krn"]


def test_edited_tables_stay_and_new_ones_go_beside_them(analyze):
    analyze("a")
    for name in ("out/manifest.csv", "out/cadences.csv"):
        Path(name).write_text("my notes")
    assert "manifest-2.csv" in analyze("c")
    analyze("c")
    assert (
        Path("out/manifest.csv").read_text() == Path("out/cadences.csv").read_text() == "my notes"
    )
    assert names("*-?.csv") == ["cadences-2.csv", "manifest-2.csv"]
    assert len(rows("manifest-2.csv")) == 3


def test_a_further_page_and_a_score_of_that_name_are_both_written(command, cluster, minuet):
    Path("in").mkdir()
    measures = tuple(replace(m, id=f"{m.id}.{n}") for n in range(5) for m in minuet.measures)
    xunpu.write(replace(minuet, measures=measures, source=None), "in/sonata.musicxml")
    xunpu.write(minuet, "in/sonata-2.musicxml")
    singles = [
        page.read_bytes()
        for name, stem in (("sonata", "long"), ("sonata-2", "short"))
        for page in xunpu.write(xunpu.read(f"in/{name}.musicxml"), f"{stem}.png")
    ]
    for _ in range(2):
        assert command("batch", "render", "in", "-o", "out", "--to", "png", *cluster)[0] == 0
        assert sorted(path.read_bytes() for path in Path("out").glob("*.png")) == sorted(singles)
    assert len(singles) > 2
    assert Path("out/sonata-2.png").read_bytes() == singles[-1]


def test_no_result_replaces_an_input_or_another_commands(command, cluster, minuet):
    xunpu.write(minuet.until(5), "01.mxl")
    command("batch", "render", "01.mxl", "-o", "out", "--to", "musicxml", *cluster)
    before = Path("out/01.musicxml").read_bytes()
    for source in ("out/01.musicxml", "01.mxl"):
        assert command("batch", "continue", source, "-o", "out", "--bars", 1, *cluster)[0] == 0
    assert Path("out/01.musicxml").read_bytes() == before
    assert names("*.musicxml") == ["01-continue-2.musicxml", "01-continue.musicxml", "01.musicxml"]


def test_a_line_of_the_record_that_a_power_cut_garbled_is_passed_over(analyze):
    analyze("a")
    with Path("out/.xunpu-batch.jsonl").open("ab") as record:
        record.write(b"\n" + bytes(7))
    assert "2 unchanged" in analyze("a")


def test_the_manifest_has_what_continuing_had_to_say(command, cluster):
    Path("odd.krn").write_text(kern("1c 2.d", "1e 2.c", head="*clefG2 *M7/4"))
    assert command("batch", "continue", "odd.krn", "-o", "out", "--bars", 1, *cluster)[0] == 0
    assert "is in a rare metre" in rows("manifest.csv")[0]["message"]


def test_a_record_of_the_first_version_is_gone_on_with(analyze):
    shutil.copytree(FILES / "version-1", "out")
    chords = rows("harmonies.csv")
    analyze("c")
    assert rows("harmonies.csv")[: len(chords)] == chords
    assert "2 unchanged" in analyze("a")
    assert statuses() == {"c/01.krn": "done", "01.krn": "unchanged", "02.krn": "unchanged"}
    assert names() == ["01-c.json", "01.json", "02.json"] and not names("*-2.csv")


def test_what_changed_since_the_first_version_is_renewed_and_edits_are_kept(analyze):
    shutil.copytree(FILES / "version-1", "out")
    shutil.copy("c/01.krn", "a/01.krn")
    edited = Path("out/manifest.csv").read_bytes().replace(b"0.01,", b"0.01,look at bar 2")
    Path("out/manifest.csv").write_bytes(edited)
    assert "1 done, 1 unchanged" in analyze("a")
    assert Path("out/manifest.csv").read_bytes() == edited
    assert names() == ["01.json", "02.json"] and names("*-2.csv") == ["manifest-2.csv"]


def test_it_says_that_it_waits_for_a_worker_and_blames_no_file_for_a_lost_scheduler(library):
    program = [sys.executable, "-c", "from cli.main import main; main()"]
    with cluster_of(0) as idle:
        options = ["batch", "analyze", "in", "-o", "out", "--scheduler", idle.scheduler_address]
        batch = subprocess.Popen([*program, *options], stderr=subprocess.PIPE, text=True)
        assert "Waiting for a worker" in batch.stderr.readline()
    said = batch.communicate()[1]
    assert len(said.splitlines()) == 1, said
    assert (batch.returncode, "lost the Dask scheduler" in said) == (1, True)
    assert set(statuses().values()) == {"not reached"}


def test_a_folder_of_tunes_is_accompanied(command, tmp_path):
    (tmp_path / "tunes").mkdir()
    (tmp_path / "tunes/air.krn").write_bytes((pages.FOLDER / "melody.krn").read_bytes())
    options = "--style", "choir", "--workers", 1
    assert command("batch", "accompany", "tunes", "-o", "out", *options)[0] == 0
    assert [part.name for part in xunpu.read("out/air.musicxml").parts[1:]] == [
        "Alto",
        "Tenor",
        "Bass",
    ]


def test_a_score_that_has_become_shorter_loses_its_pages_but_for_an_edited_one(command, from_text):
    def rendered(bars):
        xunpu.write(from_text(kern(*["8c 8d 8e 8f 8g 8a 8b 8a"] * bars)), "in/long.musicxml")
        assert command("batch", "render", "in", "-o", "out", "--to", "png")[0] == 0
        return sorted(path.name for path in Path("out").glob("*.png"))

    Path("in").mkdir()
    assert len(rendered(150)) > 2
    Path("out/long-2.png").write_bytes(b"with pencil marks")
    assert rendered(4) == ["long-2.png", "long.png"]
