"""Takes a picture of every page, light and dark. The README's is `build-light.png`.

python -m scripts.screenshots FOLDER
"""

import sys
import tempfile
from pathlib import Path

from app import PAGES
from tests.browser.building import card
from tests.driving import chromium, serve, visit


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as home, serve(home) as server, chromium() as browser:
        for scheme in ("light", "dark"):
            with visit(browser, server.url, scheme, height=768) as app:
                app.open()
                if scheme == "light":
                    card(app, "block1").locator(".port").drag_to(card(app, "block3"))
                    app.click("Add a 1×1 projection")
                card(app, "block3").click()
                for name in PAGES:
                    app.go(name).page.wait_for_timeout(1000)
                    app.page.mouse.move(700, 0)
                    app.settle().page.screenshot(path=folder / f"{name}-{scheme}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
