"""Shows a chart of scores against a cost, with each point's name in a clear place."""

from pathlib import Path

import plotly.graph_objects as go
import streamlit as st

from components.common import charts
from convscope.charts.point_names import LAPTOP_WIDTH, WIDTH_STEPS, with_names
from convscope.studies.scatter import Scatter

RULER = Path(__file__).with_suffix(".js").read_text("utf-8")


def show_scatter(chart: go.Figure, scatter: Scatter, key: str) -> None:
    """Draws `chart`, whose points are the scatter's marks. Its height is that of the plot alone."""
    key = f"width-{key}"
    width = (st.session_state.get(key) or {}).get("width")
    if width not in WIDTH_STEPS[:-1]:
        width = LAPTOP_WIDTH
    with st.container(gap=None):
        ruler = st.components.v2.component("ruler", html="<div></div>", js=RULER)
        data = {"steps": WIDTH_STEPS[:-1], "width": width}
        ruler(key=key, data=data, on_width_change=lambda: None)
        charts.show(with_names(chart, scatter, width))
