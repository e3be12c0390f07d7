"""Shows a chart on a page."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from convscope.charts.base import colours_for as colours_for
from convscope.charts.base import figure as figure


def show(chart: go.Figure, **arguments: Any) -> Any:
    config = {"displaylogo": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"]}
    return st.plotly_chart(chart, config=config, **arguments)
