"""Hearing a piece, and playing it on a MIDI keyboard."""

from playwright.sync_api import expect

from tests.cli.studio.acting import click, keys, press
from tests.facts import kern
from xunpu.score import tones_of

# A keyboard in the place of the browser's own, and a count of the sounds that the page starts.
PLUG_IN = """() => {
    const input = globalThis.piano = { name: "Piano", state: "connected" };
    navigator.requestMIDIAccess = async () => ({ inputs: new Map([["1", input]]) });
    const { start } = AudioBufferSourceNode.prototype;
    globalThis.sounds = 0;
    AudioBufferSourceNode.prototype.start = function (when) {
        sounds++;
        start.call(this, when);
    };
}"""
# All at once, each with the time at which it is to have been played.
PLAY = """keys => {
    const start = performance.now();
    for (const [seconds, midi] of keys) {
        piano.onmidimessage({ data: [0x90, midi, 70], timeStamp: start + 1000 * seconds });
    }
}"""


def test_a_loop_plays_its_bar_again_until_it_is_switched_off(opened, from_text):
    def is_from_the_start(request):
        return request.url.endswith("/sound") and request.post_data_json.get("step") == 0

    page = opened(from_text(kern("1c", "2d 2e", "1f", head="*clefG2 *M4/4 *MM240")))
    keys(page, "Home PageDown")
    press(page, "Shift+ArrowRight", "E4")
    click(page, "Loop", "Play")
    for _ in range(2):
        asked = page.wait_for_event("request", is_from_the_start).post_data_json
        assert (asked["first"], asked["last"]) == (2, 2)
    click(page, "Loop")
    expect(page.locator("#play")).to_contain_text("Play")


def test_a_keyboard_moves_the_cursor_turns_the_page_and_is_accompanied(opened, minuet):
    page = opened(minuet)
    page.set_viewport_size({"width": 950, "height": 480})
    page.evaluate(PLUG_IN)
    sampled = set()
    page.on("request", lambda r: "/samples/" in r.url and sampled.add(int(r.url.split("/")[-1])))
    click(page, "Practise")
    page.get_by_label("Left hand").uncheck()
    click(page, "Start")
    expect(page.locator("#practice-status")).to_contain_text("Listening to Piano")
    assert sampled == {tone.midi for tone in tones_of(minuet.measures) if tone.staff == 2}
    tones = tones_of(minuet.measures[:18])
    played = sorted([float(tone.onset) / 2, tone.midi] for tone in tones if tone.staff == 1)
    played[6][1] += 1
    page.evaluate(PLAY, played)
    expect(page.locator("#practice-status")).to_contain_text(f"Bar {minuet.measures[17].number},")
    expect(page.locator("#score .cursor")).to_be_in_viewport()
    expect(page.locator("#score g.note").first).not_to_be_in_viewport()
    assert page.evaluate("sounds") > sum(tone.staff == 2 for tone in tones) / 2
    click(page, "Finish")
    expect(page.locator("#practice-status")).to_contain_text("1 wrong, 0 missed, 0 extra")
    expect(page.locator("#score [data-mistake=wrong]")).to_have_count(1)
    with page.expect_download() as waiting:
        click(page, "Marked score as PDF")
    assert waiting.value.path().read_bytes().startswith(b"%PDF")
