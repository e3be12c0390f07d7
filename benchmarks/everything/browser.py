"""Every page and tab in Chromium, timed inside the page."""

import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from app import PAGES
from benchmarks.everything.inputs import Inputs, Timing
from convscope.workspace import Workspace
from tests.browser.building import card
from tests.driving import chromium, serve, visit

WATCH = Path(__file__).with_name("watch.js").read_text("utf-8")
WARMING_MS = 12_000  # the server loads the rest of its libraries while its first page is read


class Walk:
    def __init__(self, app: Any, workspace: Workspace) -> None:
        self.app, self.workspace = app, workspace
        app.page.evaluate(WATCH)

    def step(self, what: str, act: Callable[[], object]) -> Timing:
        """A gesture, until the page has answered in full."""
        self.app.page.evaluate("watch.reset()")
        act()
        self.app.settle()
        busy, silence = self.app.page.evaluate("[watch.busy, watch.longest]")
        return Timing(what, busy / 1000, silence / 1000)

    def job(self, what: str, button: str, shown: str | re.Pattern[str]) -> Timing:
        """A button that queues work, until the result is on the page."""

        def press_and_wait() -> None:
            self.app.press(button)
            while self.workspace.runs.active():
                self.app.page.wait_for_timeout(200)
            self.app.sees(shown)

        start = time.perf_counter()
        return self.step(what, press_and_wait)._replace(seconds=time.perf_counter() - start)

    def page(self, name: str, about: str = "") -> Iterator[Timing]:
        """The page, each of its tabs, and the first one again."""
        app, title = self.app, f"{name.title()}{about}"
        yield self.step(title, lambda: app.go(name))
        tabs = app.page.get_by_role("tab").all_inner_texts()
        for tab in (*tabs[1:], *tabs[:1]):
            yield self.step(f"{title}: {tab}", lambda: app.click(tab, "tab", True))  # noqa: B023


def walk(inputs: Inputs) -> Iterator[Timing]:
    workspace = inputs.workspace("browser")
    with (
        chromium() as browser,
        serve(workspace.folder, HF_HUB_OFFLINE="1") as server,
        visit(browser, server.url, height=768) as app,
    ):
        app.open().page.wait_for_timeout(WARMING_MS)
        walking = Walk(app, workspace)
        for part in (_building, _classifying, _improving, _detecting):
            yield from part(walking, inputs)


def _building(walk: Walk, inputs: Inputs) -> Iterator[Timing]:
    app = walk.app
    yield walk.step("open a file", lambda: app.click("File").upload(inputs.network))
    yield walk.step("add a block", app.page.locator("[data-block=se]").click)
    yield walk.step("choose a card", card(app, "input").click)
    yield walk.step("undo", lambda: app.click("Undo"))
    yield walk.step("scale", lambda: app.click("Scale").click("To a budget", "radio"))
    app.page.keyboard.press("Escape")
    yield walk.step("make a link", lambda: app.click("Share"))
    app.page.keyboard.press("Escape")
    for name in PAGES:
        yield from walk.page(name)


def _classifying(walk: Walk, inputs: Inputs) -> Iterator[Timing]:
    app = walk.app.go("data").click("Add your own images").upload(inputs.classes)
    yield walk.step("import classes", lambda: app.click("Import").sees("Stored at"))
    yield from walk.page("data", ", own")
    app.go("train").fill("Epochs", 0.5)
    yield walk.job("train", "Train", "% test accuracy")
    yield from walk.page("train", ", own")
    app.click("Review", "tab")
    yield walk.step("embedding map", lambda: app.click("Embedding map", "radio"))
    app.click("Export", "tab")
    yield walk.step("export onnx", lambda: app.click("Convert to ONNX"))
    app.go("compare").click("ONNX latency", "radio")
    yield walk.step("latency", lambda: app.click("Measure the latency"))
    yield from walk.page("features", ", own")
    app.go("explain")
    yield walk.step("explain", lambda: app.upload(inputs.photo).sees("Grad-CAM for"))
    yield from walk.page("explain", ", own")
    yield walk.step("faithfulness", app.page.get_by_text("Check faithfulness").click)


def _improving(walk: Walk, _: Inputs) -> Iterator[Timing]:
    app = walk.app
    yield walk.step("plan a compression", lambda: app.go("compress").fill("Epochs", 0))
    yield walk.job("compress", "Compress", re.compile("× faster|× slower|same speed"))
    app.go("search").fill("Trials", 2).toggle("Limits and budget").fill("Epochs a trial", 0.5)
    yield walk.job("search", "Search", "The budget of trials is spent")
    app.click("Augmentation", "tab").fill("Children", 8).fill("Images", 100).fill("Epochs", 1)
    yield walk.job("policy search", "Search", "Finished 17 children")
    lessons = app.go("learn").page.get_by_role("radiogroup", name="Lesson").get_by_role("radio")
    for lesson in lessons.all():
        lesson.click()
        app.settle()
        yield walk.step(f"lesson {lesson.inner_text()}", lambda: app.click("Just show the result"))


def _detecting(walk: Walk, inputs: Inputs) -> Iterator[Timing]:
    app = walk.app.go("build").select("Open", inputs.size.detector)
    app.go("data").click("Add your own images").upload(inputs.boxes)
    yield walk.step("import boxes", lambda: app.click("Import").sees("Objects"))
    yield from walk.page("data", ", boxes")
    app.go("train").click("Live", "tab").fill("Epochs", 0.3)
    yield walk.job("train a detector", "Train", "% test mAP50")
    for name in ("train", "compare", "features", "explain"):
        yield from walk.page(name, ", detector")
