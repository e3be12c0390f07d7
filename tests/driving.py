"""A real server and a real browser, for tests, benchmarks and screenshots."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 90_000
PHONE_WIDTH = 768
MENUS = {"search": "Optimise", "compress": "Optimise"}
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")  # the lightest first
QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-quic")
FAKE_CAMERA = ("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream")
expect.set_options(timeout=PATIENCE_MS)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serve(home, command=None, cwd=None, *, flags=(), port=None, stdout=None, **environment):
    """Yields the server's process, with its `url`. `command` gets the port appended."""
    port = port or free_port()
    command = command or [sys.executable, "-m", "convscope", *flags, "--no-browser", "--port"]
    env = os.environ | {"CONVSCOPE_HOME": str(home)} | environment
    stdout = stdout or subprocess.DEVNULL
    process = subprocess.Popen([*command, str(port)], env=env, cwd=cwd, stdout=stdout)
    process.port, process.url = port, f"http://127.0.0.1:{port}"
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not _answers(port):
            assert process.poll() is None and time.monotonic() < deadline, "no server"
            time.sleep(0.02)
        yield process
    finally:
        process.terminate()
        try:
            process.wait(20)
        finally:
            process.kill()


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, BROWSERS)), None)
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, *FAKE_CAMERA])


@contextmanager
def visit(browser, url, scheme="light", width=1366, height=900):
    """Yields an `App`. Any request that would leave loopback is blocked, and fails the visit."""
    context = browser.new_context(color_scheme=scheme, viewport={"width": width, "height": height})
    context.set_default_timeout(PATIENCE_MS)
    outside = []

    def block(route):
        outside.append(route.request.url)
        route.abort()

    context.route(lambda address: urlsplit(address).hostname != "127.0.0.1", block)
    try:
        yield App(context.new_page(), url)
    finally:
        context.close()
    assert not outside, f"requests left loopback: {outside}"


class App:
    """The steps that a user takes, each waiting until the page has answered."""

    def __init__(self, page, url):
        self.page, self.url = page, url

    def open(self, name="build"):
        self.page.goto(f"{self.url}/{'' if name == 'explore' else name}")
        return self._arrive(name)

    def go(self, name):
        """On a phone's width the pages are in a drawer."""
        links = self.page.get_by_test_id("stTopNavLink")
        if self.page.viewport_size["width"] < PHONE_WIDTH:
            self.page.get_by_test_id("stExpandSidebarButton").click()
            links = self.page.get_by_test_id("stSidebarNavLink")
        elif name in MENUS:
            self.page.get_by_test_id("stTopNavSection").filter(has_text=MENUS[name]).click()
            links = self.page.get_by_test_id("stTopNavDropdownLink")
        links.filter(has=self.page.get_by_text(name.title(), exact=True)).click()
        return self._arrive(name)

    def follow(self, link, name="build", code=None):
        """Opens a link that leads to the page `name`, past the sign-in page if a code is given."""
        self.page.goto(link)
        if code:
            self.page.get_by_label("Access code").fill(code)
            self.page.get_by_role("button", name="Enter").click()
        return self._arrive(name)

    def _arrive(self, name):
        expect(self.page.get_by_role("heading", name=name.title(), exact=True)).to_be_visible()
        expect(self.page.get_by_text("Loading PyTorch")).to_have_count(0)
        return self.settle()

    def settle(self):
        """Waits for the script to end, and fails if it raised."""
        idle = self.page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]')
        for _ in range(2):
            self.page.wait_for_timeout(150)
            idle.wait_for()
        raised = self.page.get_by_test_id("stException").all_inner_texts()
        assert not raised, raised
        return self

    def click(self, name, role="button", exact=False):
        self.page.get_by_role(role, name=name, exact=exact).locator("visible=true").first.click()
        return self.settle()

    def press(self, name):
        """The page's main button, whose name a tab or another button may share."""
        self.page.locator('button[kind="primary"]').filter(has_text=name).first.click()
        return self.settle()

    def toggle(self, label):
        self.page.get_by_test_id("stCheckbox").filter(has_text=label).locator("label").first.click()
        return self.settle()

    def select(self, label, option):
        """Types into a select box or a multiselect, and takes the best match."""
        boxes = self.page.locator('[data-testid="stSelectbox"], [data-testid="stMultiSelect"]')
        labelled = boxes.filter(has=self.page.get_by_text(label, exact=True))
        box = labelled.locator("visible=true").first.locator("input").first
        options = self.page.get_by_role("option").filter(has_text=option)
        best = options.and_(self.page.locator(":not(.card)")).first
        # The list closes if the page moves under it, as when an expander is still opening.
        for patience in (5000, PATIENCE_MS):
            box.click()
            box.fill(option)
            try:
                best.click(timeout=patience)
                break
            except PlaywrightTimeout:
                if patience == PATIENCE_MS:
                    raise
                box.blur()
        box.blur()
        return self.settle()

    def fill(self, label, text):
        field = self.page.get_by_label(label, exact=True).locator("visible=true").first
        field.fill(str(text))
        field.press("Enter")
        return self.settle()

    def upload(self, *paths):
        self.page.locator('input[type="file"]').first.set_input_files(paths)
        return self.settle()

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).locator("visible=true").first.click()
        return started.value.path().read_bytes()

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()
        return self
