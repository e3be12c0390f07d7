"""The redundancy figures, and the chart that shows one of them by depth."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from components.common.charts import colours_for, figure
from components.common.messages import chart_text
from convscope.explain.features.redundancy import DEFINITIONS, Redundancy
from convscope.studies.statistics import interval

Reading = Callable[[Redundancy], float]
FIGURES: dict[str, tuple[str, Reading]] = {
    "Near twins": ("Near twins (% of channels)", lambda one: 100 * one.twin_share),
    "Nearest correlation": ("Mean nearest correlation", lambda one: one.nearest_correlation),
    "Effective rank": (
        "Effective rank (% of channels)",
        lambda one: 100 * one.effective_rank / one.channels,
    ),
    "Dead channels": (
        "Dead channels (% of channels)",
        lambda one: 100 * one.dead_channels / one.channels,
    ),
}


def pick_figure() -> tuple[str, Reading]:
    """Its axis title, and how to read it from a layer's figures."""
    name = st.segmented_control(
        "Figure",
        list(FIGURES),
        default="Near twins",
        required=True,
        key="figure",
        label_visibility="collapsed",
    )
    st.caption(DEFINITIONS[name])
    return FIGURES[name]


def _with_intervals(samples: Sequence[Sequence[float]]) -> dict[str, Any]:
    """A trace's means, with 95 % intervals where a point has several values."""
    means, halves = zip(*map(interval, samples), strict=True)
    return {"y": means, "error_y": {"array": halves, "thickness": 1.2, "visible": any(halves)}}


def depth_chart(
    series: Mapping[str, Mapping[str, Sequence[float]]], title: str, height: int = 340
) -> go.Figure:
    """`series` holds, for each line and layer, one value a seed."""
    same_layers = len({tuple(layers) for layers in series.values()}) == 1
    axis = {"type": "category"} if same_layers else {"title": "Depth (% of the layers)"}
    yaxis = {"title": title, "rangemode": "tozero"}
    chart = figure(height, xaxis=axis, yaxis=yaxis, showlegend=True)
    for (label, layers), colour in zip(series.items(), colours_for(series).values(), strict=True):
        names = [chart_text(name) for name in layers]
        depths = [100 * place / max(1, len(names) - 1) for place in range(len(names))]
        chart.add_scatter(
            x=names if same_layers else depths,
            text=names,
            name=chart_text(label),
            mode="lines+markers",
            line_color=colour,
            hovertemplate="%{text}: %{y:.3g}",
            **_with_intervals(list(layers.values())),
        )
    return chart
