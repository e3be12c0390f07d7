"""How the figures moved during training."""

import json
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from plotly.colors import sample_colorscale

from components.common import charts
from components.common.messages import chart_text, plain
from components.common.server import workspace
from components.features.figures import Reading, pick_figure
from components.features.setting import Setting
from convscope.explain.features.history import RedundancyHistory
from convscope.explain.features.redundancy import Redundancy


def show_history(setting: Setting) -> None:
    title, read = pick_figure()
    for column, chosen in zip(st.columns(len(setting.networks)), setting.networks, strict=True):
        with column:
            st.markdown(f"**{plain(chosen.label)}**")
            file = f"{RedundancyHistory.name}.json"
            kept = workspace().runs.read(chosen.run.id, file) if chosen.run else None
            history = json.loads(kept or "{}")
            if not history.get("moments"):
                cause = history.get("failure", "it is recorded while Convscope trains a network")
                st.info(f"There is no history: {plain(cause.rstrip('.'))}.")
                continue
            charts.show(_chart(history["moments"], title, read), key=f"history{hash(chosen.name)}")
            st.caption(
                f"Recorded on {history['images']} validation images, with twins from "
                f"{history['threshold']}."
            )


def _chart(moments: list[dict[str, Any]], title: str, read: Reading) -> go.Figure:
    yaxis = {"title": title, "rangemode": "tozero"}
    chart = charts.figure(360, xaxis_title="Training (% done)", yaxis=yaxis)
    layers = list(zip(*(moment["layers"] for moment in moments), strict=True))
    depths = [0.2 + 0.7 * place / len(layers) for place in range(len(layers))]
    for course, colour in zip(layers, sample_colorscale("Viridis", depths), strict=True):
        chart.add_scatter(
            x=[100 * moment["progress"] for moment in moments],
            y=[read(Redundancy(**figures)) for figures in course],
            name=chart_text(course[0]["layer"]),
            mode="lines+markers",
            line_color=colour,
            hovertemplate="%{y:.3g} at %{x:.0f} %",
        )
    return chart
