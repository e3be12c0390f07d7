"""A heatmap over its image. The browser blends the two, and lets the user drag or click a box."""

import numpy as np
import streamlit as st
from PIL import ImageColor

from components.common.browser_parts import component_beside
from components.explain.request import Request
from convscope.data.drawing import LIGHT
from convscope.data.images import SMALLEST_SHOWN_SIDE
from convscope.explain.heatmaps.explainer import Explainer
from convscope.explain.heatmaps.explanation import Explanation
from convscope.explain.overlay import OPACITY, coloured
from convscope.explore.encoding import data_url

KEY = "viewer"
SCALE = data_url(coloured(np.linspace(0, 1, 64)[None]))
MOST_FULL_TAGS = 8  # more would hide the image, so they show only their number until pointed at
_viewer = component_beside(__file__)


def opacity() -> float:
    return st.session_state.get("opacity", OPACITY)


def show_viewer(request: Request, explanation: Explanation) -> list[float] | None:
    """Returns the box that the user has hidden, which is forgotten when the image changes."""
    image, heatmap = explanation.image, explanation.heatmap
    subject = request.subject.picture.key
    dragged = st.session_state.get(KEY, {}).get("box")
    hidden = dragged["edges"] if dragged and dragged["of"] == subject else None
    small = max(image.size) < SMALLEST_SHOWN_SIDE
    boxes = _boxes(explanation)
    data = {
        "photo": data_url(image, "PNG" if small else "JPEG"),
        "small": small,
        "aspect": image.width / image.height,
        "heat": data_url(coloured(heatmap.values)),
        "bare": heatmap.blank and boxes is not None,
        "input": _input_edges(request.subject.explainer),
        "rows": heatmap.layer.sides[0],
        "columns": heatmap.layer.sides[1],
        "scale": SCALE,
        "opacity": opacity(),
        "subject": subject,
        "box": hidden,
        "boxes": boxes,
    }

    def keep_opacity() -> None:
        st.session_state.opacity = st.session_state[KEY]["opacity"]

    def choose() -> None:
        if choice := st.session_state[KEY].get("choice"):
            request.choose_box(choice["number"])

    _viewer(
        key=KEY,
        data=data,
        on_opacity_change=keep_opacity,
        on_choice_change=choose,
        on_box_change=lambda: None,
    )
    return hidden


def _input_edges(explainer: Explainer) -> list[float]:
    """Places the network's whole input, with any margins, in shares of the image."""
    left, top, across, down = explainer.placement
    height, width = explainer.input.shape[2:]
    return np.divide((-left, -top, width - left, height - top), (across, down) * 2).tolist()


def _boxes(explanation: Explanation) -> list[dict[str, object]] | None:
    outlines = explanation.outlines()
    if outlines is None:
        return None
    brief = sum(one.explained for one in outlines) > MOST_FULL_TAGS
    return [
        {
            "number": number,
            "text": one.text,
            "edges": np.divide(one.edges, explanation.image.size * 2).tolist(),
            "aside": not one.explained,
            "brief": brief,
            "chosen": number == explanation.focus.box,
            "colour": one.colour,
            "ink": "black"
            if np.ravel(ImageColor.getcolor(one.colour, "L"))[0] > LIGHT
            else "white",
        }
        for number, one in enumerate(outlines, 1)
    ]
