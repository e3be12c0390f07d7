"""One look for every chart."""

import html
from collections.abc import Iterable
from importlib import import_module
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from convscope.palette import SERIES

WORD_JOINER = "\u2060"
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross")


def chart_text(text: str) -> str:
    """For Plotly, which reads some HTML, and `%{…}` in hover templates."""
    return html.escape(text, quote=False).replace("%{", f"%{WORD_JOINER}{{")


def colours_for(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(names), cycle(SERIES), strict=False))


def figure(height: int = 340, **layout: Any) -> go.Figure:
    """An empty figure. A theme supplies the rest, as Streamlit's does, light or dark."""
    # Plotly uses pandas as soon as any thread has begun to import it. This waits for the end.
    import_module("pandas")
    legend = {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0, "title": None}
    margin = {"l": 8, "r": 8, "t": 16, "b": 8}
    return go.Figure(layout={"height": height, "margin": margin, "legend": legend}).update_layout(
        **layout
    )
