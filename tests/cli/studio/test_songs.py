import csv
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from cli.studio.database import MIGRATIONS, Database
from cli.studio.pieces.store import PieceStore
from cli.studio.songs.store import SongStore
from fixtures.band import saved, singer
from tests.cli.studio.acting import (
    click,
    hold,
    release,
    restart,
    type_with_input_method,
    wait_until_held,
)


def test_a_review_outlives_a_restart_and_a_new_run(page, server, tmp_path):
    song = saved(singer("AABA"), tmp_path / "=song.wav")
    page.get_by_role("link", name="Recordings").click()
    page.wait_for_url("**/recordings.html")
    page.get_by_label("Add recordings").set_input_files(song)
    page.get_by_role("link", name="=song.wav").click()
    expect(page.locator("#sections tr")).to_have_count(4)
    for key in (
        "ArrowDown",
        "Shift+ArrowRight",
        "ArrowDown",
        "Delete",
        "ArrowDown",
        "k",
        "k",
        "k",
        "k",
        "a",
        "l",
    ):
        page.keyboard.press(key)
    page.keyboard.type("<b>coda\n")
    page.keyboard.press("r")
    expect(page.get_by_label("Reviewed", exact=True).last).to_be_checked()
    expect(page.locator("#saved")).to_have_text("Saved")
    restart(page, server)
    page.goto(server.address + "recordings.html")
    page.get_by_label("Add recordings").set_input_files(song)
    expect(page.get_by_role("alert")).to_contain_text("was here already")
    expect(page.locator("#rows td")).to_have_text(
        ["=song.wav", "reviewed", "4", "1, by 1.0 s", "1", "1", "Delete"]
    )
    with page.expect_download() as waiting:
        page.get_by_role("link", name="Export all").click()
    rows = list(csv.DictReader(waiting.value.path().read_text("utf-8-sig").splitlines()))
    assert [row["label"] for row in rows] == [*"AABA", *"AAA", "<b>coda"]
    assert {row["recording"] for row in rows} == {"'=song.wav"}


@pytest.fixture
def review(page, server, tmp_path):
    """A recording of four sections, open for review, and deleted afterwards."""
    page.goto(server.address + "recordings.html")
    page.get_by_label("Add recordings").set_input_files(
        saved(singer("ABAB"), tmp_path / "four.wav")
    )
    page.get_by_role("link", name="four.wav").click()
    expect(page.locator("#sections tr")).to_have_count(4)
    address = f"{server.address}api/recordings/{page.url.rsplit('#', 1)[1]}"
    yield page
    page.request.delete(address)


def test_the_boundary_that_was_clicked_is_the_one_deleted(review):
    def middle_of(index):
        box = review.locator(f"#wave [part~='marker'][part~='{index}']").bounding_box()
        return box["x"] + 1, box["y"] + box["height"] / 2

    starts = review.locator("#sections td:first-child")
    before, (x, y) = starts.all_inner_texts(), middle_of(1)
    review.mouse.move(x, y)
    review.mouse.down()
    review.mouse.move(x + 30, y, steps=5)
    review.mouse.up()
    expect(starts.nth(1)).not_to_have_text(before[1])
    dragged = starts.all_inner_texts()
    review.mouse.click(*middle_of(3))
    review.get_by_role("button", name="Delete the boundary").click()
    expect(starts).to_have_text(dragged[:3])
    starts.nth(1).click()
    review.get_by_role("button", name="Delete the boundary").click()
    expect(starts).to_have_text([before[0], before[2]])


def test_a_label_that_is_being_typed_outlives_a_reload_and_going_back(review):
    for number, leave in ((1, review.reload), (2, lambda: (review.go_back(), review.go_forward()))):
        review.get_by_label(f"label of section {number}").select_text()
        review.keyboard.type("first verse")
        leave()
        expect(review.get_by_label(f"label of section {number}")).to_have_value("first verse")


def test_a_recording_that_was_left_while_it_loaded_takes_no_keys(review, tmp_path):
    review.go_back()
    hold(review, "/sound")
    review.get_by_role("link", name="four.wav").click()
    wait_until_held(review)
    review.go_back()
    release(review)
    review.get_by_label("Add recordings").set_input_files(tmp_path / "four.wav")
    expect(review.get_by_role("alert")).to_contain_text("was here already")
    review.keyboard.press("r")
    review.reload()
    expect(review.locator("#rows tr", has_text="four.wav")).to_contain_text("to review")


def test_all_that_was_typed_in_a_field_is_undone_at_once(review):
    review.get_by_label("label of section 1").select_text()
    review.keyboard.type("intro\nz")
    expect(review.get_by_label("label of section 1")).to_have_value("A")
    review.keyboard.press("Control+Shift+z")
    expect(review.get_by_label("label of section 1")).to_have_value("intro")
    valence = review.get_by_label("valence of section 1")
    saved_value = valence.input_value()
    valence.fill("7")
    valence.press("Enter")
    expect(review.get_by_role("alert")).to_contain_text("from -1 to 1")
    expect(valence).to_have_value(saved_value)


def test_enter_from_an_input_method_ends_no_label(review):
    label = review.get_by_label("label of section 1")
    label.select_text()
    type_with_input_method(review, "fuge", "副歌")
    expect(label).to_have_value("副歌")
    expect(label).to_be_focused()
    review.keyboard.press("Enter")
    expect(review.locator("#wave")).to_be_focused()


def test_no_lyrics_are_lost_to_a_namesake_or_a_bad_file(page, server):
    def add(*files):
        chosen = [{"name": name, "mimeType": "text/plain", "buffer": text} for name, text in files]
        page.get_by_label("Add texts").set_input_files(chosen)

    page.goto(server.address + "lyrics.html")
    add(("lyrics.txt", b"the moon rises"))
    add(("lyrics.txt", b"the moon sets"))
    add(("bad.csv", b"no header"), ("lyrics.txt", b"the moon rises"), ("more.txt", b"moon river"))
    expect(page.get_by_role("alert")).to_contain_text("bad.csv")
    names = page.locator("#rows td:first-child", has_text=".txt")
    expect(names).to_have_text(["lyrics (2).txt", "lyrics.txt", "more.txt"])
    page.get_by_label("Words, a line").fill("moon")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#hits mark")).to_have_count(3)
    page.on("dialog", lambda question: question.accept())
    page.get_by_label("Delete more.txt").click()
    expect(page.locator("#hits mark")).to_have_count(2)
    page.keyboard.press("Control+z")
    expect(page.locator("#hits mark")).to_have_count(3)


def test_a_deleted_file_comes_back_once_its_namesake_has_gone(page, server):
    def add(table):
        file = {"name": "twice.csv", "mimeType": "text/csv", "buffer": b"id,text\n" + table}
        page.get_by_label("Add texts").set_input_files(file)

    page.goto(server.address + "lyrics.html")
    page.on("dialog", lambda question: question.accept())
    row = page.locator("#rows tr", has_text="twice.csv")
    add(b"1,reed\n2,rush\n")
    click(page, "Delete twice.csv")
    expect(row).to_have_count(0)
    add(b"1,sedge\n")
    expect(row).to_contain_text("1 text")
    page.keyboard.press("Control+z")
    expect(page.get_by_role("alert")).to_contain_text("Delete that one first")
    click(page, "Dismiss")
    click(page, "Delete twice.csv")
    expect(row).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(row).to_contain_text("2 texts")


def test_an_undo_that_fails_can_be_tried_again(page, server):
    page.goto(server.address + "lyrics.html")
    page.on("dialog", lambda question: question.accept())
    row = page.locator("#rows tr", has_text="again.csv")
    file = {"name": "again.csv", "mimeType": "text/csv", "buffer": b"id,text\n1,reed\n"}
    page.get_by_label("Add texts").set_input_files(file)
    click(page, "Delete again.csv")
    expect(row).to_have_count(0)
    busy = {"status": 429, "json": {"error": "Busy"}}
    page.route("**/trash/*", lambda route: route.fulfill(**busy), times=1)
    page.keyboard.press("Control+z")
    expect(page.get_by_role("alert")).to_contain_text("Busy")
    page.keyboard.press("Control+z")
    expect(row).to_contain_text("1 text")


def test_lyrics_are_searched_and_stay_text(page):
    table = "id,text\n<i>1,山丹丹開花 <b>\n2,黄河流水\n".encode()
    page.get_by_role("link", name="Lyrics").click()
    page.wait_for_url("**/lyrics.html")
    page.get_by_label("Add texts").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": table}
    )
    expect(page.locator("#rows")).to_contain_text("2 texts")
    page.get_by_label("Words, a line").fill("开花")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#hits mark")).to_have_text("山丹丹開花 <b>")
    expect(page.locator("#hits small")).to_have_text("in a.csv")


def test_hits_come_twenty_at_a_time(page, server):
    table = "id,text\n" + "".join(f"{number},a lantern {number}\n" for number in range(23))
    page.goto(server.address + "lyrics.html")
    page.get_by_label("Add texts").set_input_files(
        {"name": "many.csv", "mimeType": "text/csv", "buffer": table.encode()}
    )
    expect(page.locator("#rows")).to_contain_text("23 texts")
    page.get_by_label("Words, a line").fill("lantern")
    click(page, "Search")
    expect(page.locator("#found")).to_have_text("The best 20 are shown.")
    click(page, "Show more")
    expect(page.locator("#found")).to_have_text("23 found.")


def test_recordings_of_one_name_are_told_apart(tmp_path):
    archive = SongStore(Database(tmp_path))
    added = [archive.add_recording("take.wav", digest, b"", [], []) for digest in "aba"]
    assert added == [("take.wav", True), ("take (2).wav", True), ("take.wav", False)]


def test_a_store_of_the_first_version_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "studio.sqlite3")) as old:
        old.executescript(
            MIGRATIONS[0]
            + """PRAGMA user_version = 1;
            INSERT INTO pieces (title, musicxml, reading, cursor) VALUES ('Air', x'3c', '{}', 1);
            INSERT INTO edits VALUES (1, 1, '{"kind": "check"}');"""
        )
    database = Database(tmp_path)
    assert PieceStore(database).original(1).musicxml == b"<"
    assert PieceStore(database).history(1)["edits"] == [{"kind": "check"}]
    assert SongStore(database).recordings() == []
