import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

import xunpu
from xunpu.formats.musicxml import read_musicxml

expect.set_options(timeout=60_000)


class Server:
    def __init__(self, home):
        self.home, self.port = home, 0
        self.start()

    def start(self):
        options = ["studio", "--no-browser", "--home", self.home, "--port", str(self.port)]
        command = [sys.executable, "-c", "from cli.main import main; main()", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()
        self.port = int(self.address.rsplit(":", 1)[1].strip("/"))

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture(scope="module")
def start_server():
    with ExitStack() as running:

        def start(home):
            running.callback((server := Server(home)).kill)
            return server

        yield start


@pytest.fixture(scope="module")
def server(start_server, tmp_path_factory):
    return start_server(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def browser():
    installed = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=next(installed, None))


@pytest.fixture
def page(browser, server):
    """The studio's first page. Any error in the console, but for a refusal, fails the test."""
    context, errors = browser.new_context(), []
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.on("pageerror", errors.append)
    page.on(
        "console",
        lambda m: m.type == "error" and "status of 4" not in m.text and errors.append(m.text),
    )
    page.goto(server.address)
    yield page
    context.close()
    assert not errors


@pytest.fixture
def opened(page, tmp_path):
    def import_score(score):
        page.get_by_label("Choose files").set_input_files(
            xunpu.write(score, tmp_path / "in.musicxml")
        )
        page.locator("#score g.note").first.wait_for()
        return page

    return import_score


@pytest.fixture
def exported():
    def download(page, name="MusicXML"):
        """A score, or else the file's bytes."""
        page.get_by_text("Export", exact=True).click()
        with page.expect_download() as waiting:
            page.get_by_role("button", name=name, exact=True).click()
        content = waiting.value.path().read_bytes()
        return read_musicxml(content) if "MusicXML" in name else content

    return download
