import http.client
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import xunpu
from fixtures import pages
from tests.cli.studio.acting import (
    click,
    compose,
    hold,
    keys,
    press,
    release,
    restart,
    wait_until_held,
)
from tests.facts import written


def test_import_a_page_fix_a_note_and_see_it_in_the_export(page, exported, minuet):
    click(page, "Try the example")
    page.locator("#score g.note .notehead").first.click(force=True)
    expect(page.locator("#selection")).to_contain_text("D5 quarter")
    expect(page.locator("#scan .symbol")).to_be_visible()
    click(page, "Play")
    expect(page.locator("#scan .cursor")).to_be_attached()
    expect(page.locator("#score .cursor")).to_be_attached()
    press(page, "ArrowUp", "E5 quarter")
    press(page, "-", "E♭5 quarter")
    press(page, "Control+z", "E5 quarter")
    result = written(exported(page))
    assert result[0][0][4] == "E5"
    assert result[1:] == written(minuet)[1:]
    # What the page showed is the first reading offered for a bar that no longer adds up.
    keys(page, "PageDown 6")
    expect(page.locator("#readings button").first).to_contain_text("G5 quarter, not half")
    keys(page, "q ArrowRight")
    expect(page.locator("#scan .bar.wrong")).to_have_count(0)
    keys(page, "Home PageDown ArrowRight |")
    expect(page.locator("#scan .bar")).to_have_count(len(minuet.measures) + 1)


def test_continue_choose_b_chain_and_export(opened, exported, minuet):
    page = opened(minuet)
    click(page, "Continue")
    expect(page.get_by_label("Go on after")).to_have_value("18")
    page.get_by_label("Bars", exact=True).fill("4")
    compose(page, 1)
    click(page, "Play B")
    expect(page.locator(".bar.playing")).to_have_count(1)
    expect(page.locator("#later-bars")).to_contain_text("The 2 later bars will follow")
    page.get_by_label("Replace instead").check()
    click(page, "Accept B")
    expect(page.get_by_label("Take B")).to_contain_text("Accepted")
    expect(page.get_by_label("Go on after")).to_have_value("22")
    first = exported(page)
    compose(page, 2)
    click(page, "Accept A")
    expect(page.get_by_label("Go on after")).to_have_value("26")
    assert written(exported(page))[:22] == written(first)
    assert written(first)[:18] == written(minuet)[:18]


def test_the_scan_stays_linked_to_the_bars_after_a_take(page, exported, minuet):
    click(page, "Try the example")
    click(page, "Continue")
    expect(page.get_by_label("Go on after")).to_have_value("18")
    page.get_by_label("Bars", exact=True).fill("2")
    press(page, "Home", "Bar 0")
    press(page, "Shift+PageDown", "Bar 1")
    compose(page, 1)
    expect(page.locator("#round")).to_contain_text("in the manner of bars 0 to 1")
    click(page, "Accept A")
    expect(page.get_by_label("Take A")).to_contain_text("Accepted")
    assert written(exported(page))[20:] == written(minuet)[18:]
    click(page, "Correct")
    page.locator("#scan .bar").last.click()
    expect(page.locator("#selection")).to_contain_text(
        f"Bar {int(minuet.measures[-1].number) + 2},"
    )


def test_a_numeral_that_is_being_typed_outlives_a_reload(opened, minuet):
    page = opened(minuet)
    press(page, "ArrowRight", "D5")
    click(page, "Understand")
    page.get_by_label("Numeral 1").select_text()
    page.keyboard.type("bII")
    page.reload()
    press(page, "ArrowRight", "D5")
    expect(page.get_by_label("Numeral 1")).to_have_value("bII")


def test_a_phrase_end_stays_ticked_while_an_earlier_edit_is_answered(opened, minuet):
    page = opened(minuet)
    press(page, "ArrowRight", "D5")
    click(page, "Understand")
    hold(page, "/edits")
    page.get_by_label("Key of chord 1").select_option("Eb major")
    page.get_by_label("A phrase ends here").check()
    release(page)
    wait_until_held(page)
    expect(page.get_by_label("A phrase ends here")).to_be_checked()
    release(page)
    expect(page.locator("#reasons")).to_contain_text("your correction")


def test_edits_that_wait_their_turn_are_saved_when_the_piece_is_left(opened, minuet):
    page = opened(replace(minuet, title="Left early"))
    press(page, "ArrowRight", "D5")
    hold(page, "/edits")
    keys(page, "ArrowDown ArrowDown")
    page.get_by_role("link", name="Pieces").click()
    release(page)
    release(page)
    page.get_by_role("link", name="Left early").click()
    press(page, "ArrowRight", "B4")


def test_a_tab_asks_before_it_closes_on_edits_that_wait(opened, minuet):
    page = opened(minuet)
    press(page, "ArrowRight", "D5")
    may_close = "dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    hold(page, "/edits")
    assert page.evaluate(may_close)
    keys(page, "ArrowDown ArrowDown")
    assert not page.evaluate(may_close)
    release(page)
    release(page)


def test_a_piece_that_is_opened_again_goes_on_from_its_last_phrase_end(opened, minuet):
    page = opened(replace(minuet, title="Opened again"))
    for _ in range(2):
        click(page, "Continue")
        expect(page.get_by_label("Go on after")).to_have_value("18")
        page.get_by_role("link", name="Pieces").click()
        page.get_by_role("link", name="Opened again").click()


def test_dropped_images_are_one_piece_in_the_order_of_their_numbers(page, exported, saved_image):
    paths = [
        saved_image(pages.page(name), f"p{n}.png") for n, name in ((10, "durations"), (2, "melody"))
    ]
    drop = """files => {
        const dataTransfer = new DataTransfer();
        for (const [name, bytes] of files) {
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        }
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.get_by_label("Choose files").wait_for()
    page.evaluate(drop, [(path.name, list(path.read_bytes())) for path in paths])
    expect(page.locator("#scan img")).to_have_count(2)
    melody, found = written(pages.score("melody")), written(exported(page))
    assert found[: len(melody)] == melody
    assert len(found) == len(melody) + len(pages.score("durations").measures)


def test_each_of_several_scores_is_a_piece_and_a_bad_one_stops_none(page, minuet, tmp_path):
    (tmp_path / "b.xml").write_text("<score")
    good = [
        xunpu.write(replace(minuet, title=f"Suite {n}"), tmp_path / f"{n}.xml")[0] for n in "ac"
    ]
    page.get_by_label("Choose files").set_input_files([*good, tmp_path / "b.xml"])
    expect(page.locator("#pieces a", has_text="Suite")).to_have_count(2)
    expect(page.get_by_role("alert")).to_contain_text("b.xml")


def test_everything_outlives_a_killed_server(opened, exported, server, minuet):
    page = opened(minuet)
    press(page, "ArrowRight", "D5")
    press(page, "ArrowDown", "C5")
    click(page, "Understand")
    page.get_by_label("Numeral 1").fill("bII")
    page.get_by_label("Numeral 1").press("Enter")
    page.get_by_label("A phrase ends here").click()
    expect(page.locator("#reasons")).to_contain_text("your correction")
    click(page, "Continue")
    expect(page.get_by_label("Go on after")).to_have_value("18")
    compose(page, 1)
    restart(page, server)
    expect(page.locator(".card")).to_have_count(3)
    press(page, "ArrowRight", "C5")
    click(page, "Understand")
    expect(page.get_by_label("Numeral 1")).to_have_value("bII")
    expect(page.get_by_label("A phrase ends here")).to_be_checked()


def test_a_second_tab_never_overwrites_the_first(opened, exported, minuet):
    page = opened(minuet)
    other = page.context.new_page()
    other.goto(page.url)
    press(other, "ArrowRight", "D5")
    press(page, "ArrowRight", "D5")
    press(page, "ArrowUp", "E5")
    press(other, "ArrowDown", "E5")
    expect(other.get_by_role("alert")).to_contain_text("another tab")
    assert written(exported(page))[0][0][4] == "E5"
    press(other, "ArrowUp", "F♯5")
    expect(other.get_by_role("alert")).to_be_hidden()


def test_a_title_with_markup_stays_text_and_deleting_asks_first(opened, exported, minuet):
    title = '<img src=x onerror="throw 1">"\n;/谱'
    page = opened(replace(minuet, title=title))
    expect(page.locator("#title")).to_have_text(title)
    assert exported(page).title == title
    page.get_by_role("link", name="Pieces").click()
    entry = page.locator("#pieces li", has_text="onerror")
    entry.get_by_role("button").click()  # an unanswered question counts as "no"
    page.reload()
    expect(entry).to_have_count(1)
    page.on("dialog", lambda question: question.accept())
    entry.get_by_role("button").click()
    expect(entry).to_have_count(0)
    page.keyboard.press("Control+z")
    entry.get_by_role("link").click()
    assert written(exported(page)) == written(minuet)


def test_a_bad_upload_gives_a_message_and_the_studio_goes_on(page, opened, minuet):
    file = {"name": "scan.png", "mimeType": "image/png", "buffer": b"not an image"}
    page.get_by_label("Choose files").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("Cannot read scan.png")
    expect(opened(minuet).locator("#title")).to_have_text("Minuet")


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/api/pieces", {}, 200),
        ("GET", "/api/pieces", {"Host": "studio.example"}, 403),
        ("POST", "/api/uploads/pieces?name=a.png", {"Origin": "http://studio.example"}, 403),
        ("POST", "/api/uploads/pieces?name=a.png", {"Content-Length": "999999999"}, 413),
        ("GET", "/../store.py", {}, 404),
    ],
)
def test_the_server_answers_only_its_own_page(method, path, headers, status, server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request(method, path, headers=headers)
    assert connection.getresponse().status == status
