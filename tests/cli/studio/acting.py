"""What a user does on the page."""

from playwright.sync_api import expect

_HOLD = """ending => {
    const { fetch } = globalThis;
    globalThis.fetch = async (address, options) => {
        if (address.endsWith(ending)) {
            const gate = document.head.appendChild(document.createElement("held-request"));
            await new Promise((resume) => gate.onclick = resume);
            gate.remove();
        }
        return fetch(address, options);
    };
}"""


def hold(page, ending):
    """Until a reload, each request whose address ends so waits for `release`."""
    page.evaluate(_HOLD, ending)


def wait_until_held(page):
    expect(page.locator("held-request")).to_be_attached()


def release(page):
    page.locator("held-request").dispatch_event("click")


def press(page, key, selection):
    page.locator("#score g.note").first.wait_for()
    page.locator("#score").press(key)
    expect(page.locator("#selection")).to_contain_text(selection)


def keys(page, names):
    """One after another, with no wait for what they do."""
    for name in names.split():
        page.keyboard.press(name)


def click(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()


def compose(page, number):
    click(page, "Compose three")
    expect(page.locator("#round")).to_have_value(str(number))
    expect(page.locator("#new-music")).to_have_attribute("aria-busy", "false")


def restart(page, server):
    """The page is left meanwhile, since a request that it still had under way would fail."""
    address = page.url
    page.goto("about:blank")
    server.kill()
    server.start()
    page.goto(address)


def type_with_input_method(page, spelling, characters):
    """Enter chooses the characters for what was spelled, as it does in Chinese."""
    browser, end = page.context.new_cdp_session(page), len(spelling)
    composition = {"text": spelling, "selectionStart": end, "selectionEnd": end}
    browser.send("Input.imeSetComposition", composition)
    browser.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    browser.send("Input.insertText", {"text": characters})
