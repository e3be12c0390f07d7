"""A heatmap over its image. The browser blends the two, and lets the user drag a box."""

import numpy as np
import streamlit as st

from components.common.browser_parts import component_beside, data_url
from convscope.explain.explanation import Explanation
from convscope.explain.overlay import OPACITY, SMALLEST_SHOWN_SIDE, coloured

KEY = "viewer"
SCALE = data_url(coloured(np.linspace(0, 1, 64)[None]))
_viewer = component_beside(__file__)


def opacity() -> float:
    return st.session_state.get("opacity", OPACITY)


def show_viewer(explanation: Explanation, subject: str) -> list[float] | None:
    """Returns the box that is hidden. It is forgotten when `subject` changes."""
    image, heatmap = explanation.image, explanation.heatmap
    box = st.session_state.get(KEY, {}).get("box")
    edges = box["edges"] if box and box["of"] == subject else None
    small = max(image.size) < SMALLEST_SHOWN_SIDE
    data = {
        "photo": data_url(image, "PNG" if small else "JPEG"), "small": small,
        "aspect": image.width / image.height, "heat": data_url(coloured(heatmap.values)),
        "rows": heatmap.layer.sides[0], "columns": heatmap.layer.sides[1], "scale": SCALE,
        "opacity": opacity(), "box": edges, "subject": subject,
    }  # fmt: skip

    def keep_opacity() -> None:
        st.session_state.opacity = st.session_state[KEY]["opacity"]

    _viewer(key=KEY, data=data, on_opacity_change=keep_opacity, on_box_change=lambda: None)
    return edges
