"""One look for every chart."""

from collections.abc import Iterable
from importlib import import_module
from itertools import cycle
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from convscope.palette import SERIES


def colours_for(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(names), cycle(SERIES), strict=False))


def figure(height: int = 340, **layout: Any) -> go.Figure:
    """An empty figure. Streamlit's theme supplies the rest, light or dark."""
    # Plotly uses pandas as soon as any thread has begun to import it. This waits for the end.
    import_module("pandas")
    legend = {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0, "title": None}
    margin = {"l": 8, "r": 8, "t": 16, "b": 8}
    return go.Figure(layout={"height": height, "margin": margin, "legend": legend}).update_layout(
        **layout
    )


def show(chart: go.Figure, **arguments: Any) -> Any:
    config = {"displaylogo": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"]}
    return st.plotly_chart(chart, config=config, **arguments)
