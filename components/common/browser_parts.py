"""Small pieces of browser code, for what must answer at once."""

from pathlib import Path
from typing import Any

import streamlit as st


def component_beside(module_file: str) -> Any:
    """The component in the `.html`, `.css` and `.js` files that share a module's name."""
    path = Path(module_file)
    parts = {
        kind: path.with_suffix(f".{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    }
    return st.components.v2.component(
        path.stem, html=parts["html"], css=parts["css"], js=parts["js"]
    )
