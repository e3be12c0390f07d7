"""A heatmap over its image. The browser blends the two, and lets the user drag or click a box."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st
from PIL import ImageColor

from components.common.browser_parts import component_beside, data_url
from convscope.data.drawing import LIGHT, class_colour
from convscope.data.images import SMALLEST_SHOWN_SIDE
from convscope.data.preprocessing import Preprocessing
from convscope.explain.heatmaps.box_explanation import BoxExplanation
from convscope.explain.heatmaps.explanation import Explanation
from convscope.explain.overlay import OPACITY, coloured

KEY, BOXES_KEY = "viewer", "box-viewer"
SCALE = data_url(coloured(np.linspace(0, 1, 64)[None]))
MOST_FULL_TAGS = 8  # more would hide the image, so they show only their number until pointed at
_viewer = component_beside(__file__)


def opacity() -> float:
    return st.session_state.get("opacity", OPACITY)


def show_viewer(explanation: Explanation, subject: str) -> list[float] | None:
    """Returns the box that is hidden. It is forgotten when `subject` changes."""
    box = st.session_state.get(KEY, {}).get("box")
    edges = box["edges"] if box and box["of"] == subject else None
    data = {"input": [0, 0, 1, 1], "box": edges, "subject": subject}
    _show(KEY, explanation, data, on_box_change=lambda: None)
    return edges


def show_box_viewer(
    explanation: BoxExplanation, seen: Preprocessing, choose: Callable[[int | None], None]
) -> None:
    """`choose` is told the number of the box that the user takes, or None for all of them."""
    size, meant = explanation.image.size, explanation.heatmap.boxes
    left, top, across, down = seen.placement(*size)
    whole_input = (-left, -top, seen.shape[2] - left, seen.shape[1] - top)
    boxes = [
        {
            "number": number, "text": f"{one.label} {one.probability:.2f}",
            "edges": np.divide(one.box, size * 2).tolist(), "aside": one not in meant,
            "brief": len(meant) > MOST_FULL_TAGS, "chosen": number == explanation.focus.box,
            **_colours(one.index),
        }
        for number, one in enumerate(explanation.predictions, 1)
    ]  # fmt: skip

    def pass_on() -> None:
        if choice := st.session_state[BOXES_KEY].get("choice"):
            choose(choice["number"])

    data = {
        "input": np.divide(whole_input, (across, down) * 2).tolist(), "boxes": boxes,
        "bare": explanation.heatmap.blank,
    }  # fmt: skip
    _show(BOXES_KEY, explanation, data, on_choice_change=pass_on)


def _colours(class_index: int) -> dict[str, str]:
    colour = class_colour(class_index)
    light = np.ravel(ImageColor.getcolor(colour, "L"))[0] > LIGHT
    return {"colour": colour, "ink": "black" if light else "white"}


def _show(
    key: str, explanation: Explanation | BoxExplanation, more: dict[str, Any], **callbacks: Any
) -> None:
    image, heatmap = explanation.image, explanation.heatmap
    small = max(image.size) < SMALLEST_SHOWN_SIDE
    data = {
        "photo": data_url(image, "PNG" if small else "JPEG"), "small": small,
        "aspect": image.width / image.height, "heat": data_url(coloured(heatmap.values)),
        "rows": heatmap.layer.sides[0], "columns": heatmap.layer.sides[1], "scale": SCALE,
        "opacity": opacity(),
    }  # fmt: skip

    def keep_opacity() -> None:
        st.session_state.opacity = st.session_state[key]["opacity"]

    _viewer(key=key, data=data | more, on_opacity_change=keep_opacity, **callbacks)
