"""Explore's targets, timed in a browser whose camera is Chromium's fake one.

python -m benchmarks.explore [starter] [resnet18] [resnet50]

The ResNets are the gallery's, untrained. They cost what trained ones do, and need no download.
"""

import statistics
import sys
import tempfile
import time
from typing import Any

from benchmarks.targets import Targets
from tests.driving import chromium, serve, visit

CAMERA_SECONDS = 4
# Notes when each scene has been drawn, and when the user last pressed anything.
WATCH = """(element) => {
    const view = element.getRootNode().view;
    const show = view.show.bind(view);
    window.drawn = [];
    view.show = (scene) => {
        show(scene);
        const { picture, answering } = scene;
        requestAnimationFrame(() => drawn.push({ picture, answering, time: performance.now() }));
    };
    addEventListener("pointerup", () => (window.pressed = performance.now()), true);
}"""
SINCE_PRESS = "(name) => drawn.find((s) => s.picture === name && s.time > pressed)?.time - pressed"
ANSWERED = "new Set(drawn.map((scene) => scene.answering)).size"


def new_image_ms(app: Any) -> float:
    times = []
    for name in ("coffee", "rocket", "astronaut"):
        app.select("Image", name)
        after = app.page.wait_for_function(SINCE_PRESS, arg=name)
        times.append(after.json_value())
    return statistics.median(times)


def frames_a_second(app: Any) -> float:
    button = app.page.get_by_role("button", name="Camera", exact=True)
    button.click()
    app.page.wait_for_timeout(1000)
    before = app.page.evaluate(ANSWERED)
    app.page.wait_for_timeout(1000 * CAMERA_SECONDS)
    frames = app.page.evaluate(ANSWERED) - before
    button.click()
    app.settle()
    return frames / CAMERA_SECONDS


def synthesis_seconds(app: Any) -> float:
    """Times a channel of the last layer, with the search for its patches."""
    app.page.get_by_label(", channel").last.click()
    start = time.perf_counter()
    app.sees("By gradient ascent, from noise.")
    return time.perf_counter() - start


def starter(app: Any, targets: Targets) -> None:
    targets.at_most("a new image on a starter", new_image_ms(app), 300, "ms")
    targets.at_least("the camera on a starter", frames_a_second(app), 15, "frames/s")


def resnet18(app: Any, targets: Targets) -> None:
    app.select("Network", "resnet18 · untrained").sees("512×7×7")
    targets.at_least("the camera on ResNet-18", frames_a_second(app), 5, "frames/s")
    targets.at_most("a synthesised image on ResNet-18", synthesis_seconds(app), 10, "s")


def resnet50(app: Any, targets: Targets) -> None:
    app.select("Network", "resnet50 · untrained").sees("2048×7×7")
    targets.at_most("a new image on ResNet-50", new_image_ms(app), 1000, "ms")


def main(*only: str) -> None:
    targets = Targets()
    with (
        tempfile.TemporaryDirectory() as home,
        serve(home, HF_HUB_OFFLINE="1") as server,
        chromium() as browser,
        visit(browser, server.url) as app,
    ):
        app.open("explore").page.locator(".explore").evaluate(WATCH)
        app.page.wait_for_timeout(7000)  # the server is still importing what later pages need
        for part in (starter, resnet18, resnet50):
            if part.__name__ in (only or [part.__name__]):
                part(app, targets)
    targets.exit()


if __name__ == "__main__":
    main(*sys.argv[1:])
