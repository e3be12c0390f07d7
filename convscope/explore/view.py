"""The browser's code, and a scene as one HTML file that needs no server."""

import html
import json
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from convscope.errors import InputError
from convscope.explain.overlay import COLOUR_MAP, coloured
from convscope.explore.scene import Scene
from convscope.files import write_atomically

BROWSER = Path(__file__).with_name("browser")
COLOUR_MAPS = {"maps": "viridis", "heat": COLOUR_MAP}
NOTEBOOK_HEIGHT = 760

DOCUMENT = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:;
  style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
<body class="standalone">
<h1>{title}</h1>
<main></main>
<script type="application/json" id="scene">{scene}</script>
<script type="module">
{script}
const scene = JSON.parse(document.getElementById("scene").textContent);
new View(document.querySelector("main")).show(scene);
</script>
</html>
"""


@cache
def script() -> str:
    """Joins the modules into one, since neither a component nor a single file can import.

    Their order does not matter, as none uses another's names until it is called.
    """
    ramp = np.linspace(0, 1, 256)[None]
    tables = {use: list(coloured(ramp, name).tobytes()) for use, name in COLOUR_MAPS.items()}
    code = "\n".join(module.read_text("utf-8") for module in sorted(BROWSER.glob("*.js")))
    joined = re.sub(r"(?m)^(import .*\n|export )", "", code)
    return f"const COLOURS = {json.dumps(tables)};\n{joined}"


@cache
def style() -> str:
    return (BROWSER / "view.css").read_text("utf-8")


@dataclass(frozen=True)
class View:
    """An image's way through a network. A notebook shows it, and `save` writes it to a file."""

    title: str
    scene: Scene = field(repr=False)

    def html(self) -> str:
        scene = json.dumps(self.scene, separators=(",", ":")).replace("<", "\\u003c")
        title = html.escape(self.title)
        return DOCUMENT.format(title=title, style=style(), scene=scene, script=script())

    def save(self, path: str | Path) -> None:
        require_html(path)
        write_atomically(Path(path), self.html().encode())

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{html.escape(self.html())}" title="{html.escape(self.title)}" '
            f'sandbox="allow-scripts" width="100%" height="{NOTEBOOK_HEIGHT}" style="border: 0">'
            "</iframe>"
        )


def require_html(path: str | Path) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"`{path}` must end in .html.")
