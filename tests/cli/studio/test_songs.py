import csv
import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from cli.studio.archive import Archive
from cli.studio.database import MIGRATIONS, Database
from cli.studio.store import Store
from fixtures.band import saved, singer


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
    server.kill()
    server.start()
    page.goto(server.address + "recordings.html")
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.get_by_label("Add recordings").set_input_files(song)
    expect(page.locator("#rows td")).to_have_text(
        ["=song.wav", "reviewed", "4", "1, by 1.0 s", "1", "1", "Delete"]
    )
    with page.expect_download() as waiting:
        page.get_by_role("link", name="Export all").click()
    rows = list(csv.DictReader(waiting.value.path().read_text("utf-8-sig").splitlines()))
    assert [row["label"] for row in rows] == [*"AABA", *"AAA", "<b>coda"]
    assert {row["recording"] for row in rows} == {"'=song.wav"}


def test_lyrics_are_searched_and_stay_text(page):
    table = "id,text\n<i>1,山丹丹開花 <b>\n2,黄河流水\n".encode()
    page.get_by_role("link", name="Lyrics").click()
    page.wait_for_url("**/lyrics.html")
    page.get_by_label("Add .txt").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": table}
    )
    expect(page.locator("#rows")).to_contain_text("2 texts")
    page.get_by_label("Words, a line").fill("开花")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#hits mark")).to_have_text("山丹丹開花 <b>")


def test_a_store_of_the_first_version_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "studio.sqlite3")) as old:
        old.executescript(
            MIGRATIONS[0]
            + """PRAGMA user_version = 1;
            INSERT INTO pieces (title, musicxml, reading, cursor) VALUES ('Air', x'3c', '{}', 1);
            INSERT INTO edits VALUES (1, 1, '{"kind": "check"}');"""
        )
    database = Database(tmp_path)
    assert Store(database).original(1) == (b"<", {})
    assert Store(database).history(1)["edits"] == [{"kind": "check"}]
    assert Archive(database).recordings() == []
