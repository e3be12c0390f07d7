"""Netron's own web files, served from the app's port as a component.

`netron.start` would need a second port, and the stock page calls outside services.
"""

import hashlib
import re
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path

import netron
from streamlit.components.v1 import declare_component

from components.common.server import workspace
from convscope.files import new_folder

HOST = Path(__file__).with_name("netron_host.js")
POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:"
HEIGHT = 520


def show_netron(content: bytes) -> None:
    digest = hashlib.sha256(content).hexdigest()
    viewer: Callable[..., object] = declare_component("netron", path=_folder())
    viewer(content=content, digest=digest, height=HEIGHT, key="netron")


@cache
def _folder() -> Path:
    package = Path(netron.__file__).parent
    page = (package / "index.html").read_text("utf-8")
    page = re.sub(r'<meta name="date"[^>]*>', "", page)  # it locks the page after 180 days
    page = re.sub(r'(Content-Security-Policy" content=")[^"]*', rf"\g<1>{POLICY}", page)
    page = page.replace("</head>", f'<script src="{HOST.name}"></script></head>')
    version = hashlib.sha256(page.encode() + HOST.read_bytes()).hexdigest()[:12]
    folder = workspace().home / "cache" / f"netron-{version}"
    if not folder.exists():
        with new_folder(folder) as scratch:
            ignore = shutil.ignore_patterns("*.py", "__pycache__")
            shutil.copytree(package, scratch, ignore=ignore, dirs_exist_ok=True)
            shutil.copy(HOST, scratch)
            (scratch / "index.html").write_text(page, "utf-8")
    return folder
