"""The predictions as bars."""

import plotly.graph_objects as go

from convscope.charts.base import chart_text, figure
from convscope.explain.heatmaps.explainer import Bar

SERIES_NAMES = "Whole image", "Box hidden"
ROW_HEIGHT = 32  # in pixels
SECOND_SERIES_HEIGHT = 60
LONGEST_LABEL = 22


def prediction_chart(series: list[list[Bar]]) -> go.Figure:
    labels = [chart_text(_short(bar.label)) for bar in series[0]]
    compared = len(series) > 1
    chart = figure(
        ROW_HEIGHT * len(labels) + 10 + SECOND_SERIES_HEIGHT * compared,
        xaxis={"range": [0, 125], "visible": False, "fixedrange": True},
        yaxis={"autorange": "reversed", "fixedrange": True, "showgrid": False, "zeroline": False},
        margin={"t": 0, "b": 0},
        hovermode=False,
        showlegend=compared,
    )
    for name, bars in zip(SERIES_NAMES, series, strict=False):
        chart.add_bar(
            x=[100 * bar.probability for bar in bars],
            name=name,
            marker_color=[bar.colour for bar in bars],
            marker_opacity=[0.3 if bar.faint else 1 for bar in bars],
            orientation="h",
            texttemplate="%{x:.1f} %",
            textposition="outside",
            constraintext="none",
        )
    return chart.update_yaxes(tickvals=list(range(len(labels))), ticktext=labels)


def _short(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"
