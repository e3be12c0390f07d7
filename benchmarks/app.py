"""The app as a user meets it, in Chromium: starting, editing, training and comparing.

python -m benchmarks.app
"""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks.targets import Targets
from convscope.architecture import gallery, to_yaml
from convscope.workspace import Workspace
from convscope.workspace.runs import shipped_runs
from tests.browser.building import card
from tests.driving import chromium, serve, visit

# Timed inside the page: from a gesture to the frame after its result is in the document.
TIMER = """async ([act, done]) => {
    const roots = [...document.querySelectorAll("*")].map((element) => element.shadowRoot);
    const canvas = roots.find((root) => root?.querySelector(".card"));
    const netron = () => document.querySelector("iframe").contentDocument;
    const [gesture, test] = [act, done].map((code) => new Function("canvas", "netron", code));
    const start = performance.now();
    gesture(canvas, netron);
    do await new Promise(requestAnimationFrame); while (!test(canvas, netron));
    return performance.now() - start;
}"""
ADD = 'canvas.querySelector("[data-block=conv]").click()'


def milliseconds(app: Any, act: str, done: str) -> float:
    result = app.page.evaluate(TIMER, [act, f"return {done}"])
    app.settle().page.wait_for_timeout(300)
    return float(result)


def edit_milliseconds(app: Any) -> float:
    cards = app.page.locator(".card").count()
    more = (f"canvas.querySelectorAll('.card').length > {cards + n}" for n in range(7))
    return statistics.median(milliseconds(app, ADD, done) for done in more)


def editing(app: Any, targets: Targets) -> None:
    targets.at_most("an edit to a starter", edit_milliseconds(app), 200, "ms")
    card(app.select("Open", "long"), "conv1").click()
    targets.at_most("an edit to 200 blocks", edit_milliseconds(app.settle()), 400, "ms")
    app.select("Open", "tiny-residual").page.get_by_text("Netron beside it").click()
    app.page.frame_locator("iframe").locator(".default .graph-node").first.wait_for()
    nodes = app.page.frame_locator("iframe").locator(".graph-node").count()
    drawn = (
        f"netron().querySelectorAll('.default .graph-node').length > {nodes + 3 * n}"
        for n in range(5)
    )
    following = statistics.median(milliseconds(app.settle(), ADD, done) for done in drawn)
    targets.at_most("Netron follows an edit", following, 1000, "ms")
    app.select("Open", "tiny-residual")


def training(app: Any, server: Any, workspace: Workspace, targets: Targets) -> None:
    app.go("train").page.wait_for_timeout(1000)
    press = "document.querySelector('button[kind=primary]').click()"
    plots = "[...document.querySelectorAll('.js-plotly-plot')]"
    drawn = f"{plots}.some((plot) => plot.data?.length === 2 && plot.data[0].y[0])"
    targets.at_most("first point of a curve", milliseconds(app, press, drawn) / 1000, 3, "s")
    process, peak, summed = psutil.Process(server.pid), 0, 0
    while workspace.runs.active():
        usage = [member.memory_full_info() for member in (process, *process.children())]
        peak = max(peak, sum(memory.pss for memory in usage))
        summed = max(summed, sum(memory.rss for memory in usage))
        time.sleep(2)
    run = workspace.runs.all()[0]
    targets.at_least("tiny-residual on fashion-mini", 100 * (run.test_score or 0), 90, "%")
    targets.at_most("its training, with the browser drawing", run.train_seconds or 0, 25, "s")
    targets.at_most("memory of the app and its worker", peak / 1e9, 2, "GB")
    targets.note("the same, with the libraries that they share counted twice", summed / 1e9, "GB")


def comparing(app: Any, workspace: Workspace, targets: Targets) -> None:
    app.go("compare").go("inspect")
    model = workspace.runs.all()[0]
    copies = (
        model.model_copy(
            update={
                "id": f"copy{n}",
                "name": f"net{n // 5}",
                "structure": f"s{n // 5}",
                "seed": n % 5,
                "macs": model.macs + 100_000 * (n // 5),
                "test_accuracy": 0.8 + n * 37 % 101 / 1000,
            }
        )
        for n in range(1000 - len(shipped_runs()))
    )
    workspace.runs.add([(copy, {}) for copy in copies], None)
    link = "[...document.querySelectorAll('a')].find((a) => a.href.endsWith('/compare')).click()"
    times = []
    for _ in range(3):
        times.append(milliseconds(app, link, "document.querySelectorAll('.point').length > 190"))
        app.go("inspect")
    targets.at_most("Compare with 1,000 runs", statistics.median(times), 1000, "ms")


def main(home: Path) -> None:
    targets, workspace = Targets(), Workspace(home)
    layers = [{"block": "conv", "channels": 16 + n % 7} for n in range(199)]
    long = gallery.load("tiny-plain").replace(name="long", layers=[*layers, "classifier"])
    workspace.networks.put("long", to_yaml(long))
    with chromium() as browser:
        start = time.perf_counter()
        with serve(home) as server, visit(browser, server.url) as app:
            app.page.goto(server.url, wait_until="commit")
            app.page.get_by_role("heading", name="Explore").wait_for()
            targets.at_most("the first page is drawn", time.perf_counter() - start, 3, "s")
            app.page.locator(".answer").first.wait_for()
            targets.note("its maps are drawn", time.perf_counter() - start, "s")
            card(app.go("build"), "head").wait_for()
            app.page.wait_for_timeout(8000)
            editing(app, targets)
            training(app, server, workspace, targets)
            comparing(app, workspace, targets)
    targets.exit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
