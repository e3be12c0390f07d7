"""The choices as stretches of one scale, and where the result fell on it."""

import textwrap
from itertools import pairwise

import plotly.graph_objects as go

from components.common import charts
from components.common.messages import chart_text
from convscope.lessons.checking import Finding
from convscope.lessons.lesson import Prediction
from convscope.palette import ACCENT, GREY, SERIES

RESULT = SERIES[5]
LETTERS_ACROSS = 54


def verdict_chart(prediction: Prediction, finding: Finding, choice: int | None) -> go.Figure:
    """Each choice gets an equal width, so the scale is even only within a choice."""
    limits = prediction.limits
    count = len(prediction.choices)
    low, high = finding.bounds or (finding.value, finding.value)
    step = (limits[-1] - limits[0]) / (len(limits) - 1) if len(limits) > 1 else abs(limits[0]) or 1
    first = limits[0] - max(step, 1.2 * (limits[0] - low))
    edges = [first, *limits, limits[-1] + max(step, 1.2 * (high - limits[-1]))]

    def place(value: float) -> float:
        index, (left, right) = next(b for b in enumerate(pairwise(edges)) if value < b[1][1])
        return index + (value - left) / (right - left)

    ticks = [f"{limit:g} {chart_text(finding.unit)}".replace("-", "−") for limit in limits]
    chart = (
        charts.figure(
            150,
            showlegend=False,
            margin={"t": 4},
            xaxis={"range": [0, count], "tickvals": list(range(1, count)), "ticktext": ticks},
            yaxis={"range": [0, 1], "visible": False},
        )
        .update_xaxes(fixedrange=True, zeroline=False)
        .update_yaxes(fixedrange=True)
    )
    for index, one in enumerate(prediction.choices):
        chosen = index == choice
        chart.add_shape(
            type="rect",
            x0=index + 0.01,
            x1=index + 0.99,
            y0=0,
            y1=1,
            layer="below",
            line_width=0,
            fillcolor=ACCENT if chosen else GREY,
            opacity=0.25 if chosen else 0.12,
        )
        lines = textwrap.wrap(one.text.partition(":")[0], LETTERS_ACROSS // count)
        lines = ["<b>Your prediction</b>"] * chosen + [chart_text(line) for line in lines]
        chart.add_annotation(
            x=index + 0.5, y=0.96, yanchor="top", text="<br>".join(lines), showarrow=False
        )
    line = {"color": RESULT, "width": 4}
    chart.add_scatter(
        x=[place(low), place(high)], y=[0.17] * 2, mode="lines", line=line, hoverinfo="skip"
    )
    return chart.add_scatter(
        x=[place(finding.value)],
        y=[0.17],
        mode="markers",
        marker={"color": RESULT, "size": 15},
        hovertemplate=f"The result: {finding.value:.3g}<extra></extra>",
    )
