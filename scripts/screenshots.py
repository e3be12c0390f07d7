"""Remakes the pictures in the README and the tour.

python -m scripts.screenshots [FOLDER]
"""

import sys
import tempfile
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image

from tests.browser.building import card
from tests.driving import chromium, serve, visit

DOCS = Path(__file__).parents[1] / "docs" / "images"


def take_explore(app: Any, folder: Path) -> None:
    """Points at a cell, so that its receptive field shows."""
    size = app.page.viewport_size
    app.page.set_viewport_size(size | {"height": 870})
    app.page.get_by_label("block3, channel").nth(2).hover(position={"x": 28, "y": 28})
    app.page.wait_for_timeout(1200)
    Image.open(BytesIO(app.page.screenshot())).save(folder / "explore.webp", quality=90)
    app.page.set_viewport_size(size)


def main(folder: Path) -> None:
    def take(app: Any, name: str) -> None:
        app.page.mouse.move(700, 0)
        app.settle().page.wait_for_timeout(1200)
        Image.open(BytesIO(app.page.screenshot())).save(folder / f"{name}.webp", quality=85)

    with (
        tempfile.TemporaryDirectory() as home,
        serve(home, HF_HUB_OFFLINE="1") as server,
        chromium() as browser,
        visit(browser, server.url, height=768) as app,
    ):
        take_explore(app.open("explore"), folder)
        card(app.open(), "block1").locator(".port").drag_to(card(app, "block3"))
        card(app.click("Add a 1×1 projection"), "block3").click()
        take(app, "build")
        take(app.go("inspect"), "inspect")
        take(app.go("data").select("Data set", "shapes-boxes"), "data")
        take(app.select("Data set", "fashion-mini").go("train"), "train")
        for name in ("compare", "features", "search"):
            take(app.go(name), name)
        take(app.go("compress").press("Compress").sees("× faster"), "compress")
        take(app.go("explain").select("Network", "tiny-pdnet · shapes-boxes"), "explain")
        take(app.go("predict"), "predict")
        take(app.go("learn").click("FLOPs and time", "radio"), "learn")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else DOCS)
