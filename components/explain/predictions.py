"""The likeliest classes, or the surest boxes, as bars."""

import plotly.graph_objects as go
from torch import Tensor

from components.common.charts import figure
from components.common.messages import chart_text
from convscope.data.drawing import class_colour
from convscope.explain.heatmaps.box_explanation import BoxExplanation
from convscope.explain.heatmaps.explainer import Explainer
from convscope.palette import ACCENT, SERIES

SHOWN, BOXES_SHOWN = 5, 8
BAR_HEIGHT = 28
BARS = {
    "orientation": "h", "texttemplate": "%{x:.1f} %", "textposition": "outside",
    "constraintext": "none",
}  # fmt: skip


def prediction_bars(explainer: Explainer, hidden: Tensor | None) -> go.Figure:
    """`hidden` holds the probabilities with a box hidden. Its winner is always among the bars."""
    classes = [guess.index for guess in explainer.predictions(SHOWN)]
    series = [("Whole image", explainer.probabilities, ACCENT)]
    if hidden is not None:
        series.append(("Box hidden", hidden, SERIES[1]))
        if (winner := int(hidden.argmax())) not in classes:
            classes[-1] = winner
    labels = [explainer.model.labels[index] for index in classes]
    chart = _bar_chart(labels, 170 if hidden is None else 230, legend=hidden is not None)
    for name, probabilities, colour in series:
        percents = (100 * probabilities[classes]).tolist()
        chart.add_bar(x=percents, name=name, marker_color=colour, **BARS)
    return chart


def box_bars(explanation: BoxExplanation) -> go.Figure:
    """Those that the heatmap is not of are faint. A chosen box is always among the bars."""
    rows, chosen = list(enumerate(explanation.predictions, 1)), explanation.focus.box
    shown = rows[:BOXES_SHOWN]
    if chosen and chosen > BOXES_SHOWN:
        shown[-1] = rows[chosen - 1]
    labels = [f"{number} · {one.label}" for number, one in shown]
    marker = {
        "color": [class_colour(one.index) for _, one in shown],
        "opacity": [1 if one in explanation.heatmap.boxes else 0.3 for _, one in shown],
    }
    chart = _bar_chart(labels, BAR_HEIGHT * len(shown) + 10, legend=False)
    return chart.add_bar(x=[100 * one.probability for _, one in shown], marker=marker, **BARS)


def _bar_chart(labels: list[str], height: int, legend: bool) -> go.Figure:
    return figure(
        height,
        xaxis={"range": [0, 125], "visible": False, "fixedrange": True},
        yaxis={
            "autorange": "reversed", "fixedrange": True, "tickvals": list(range(len(labels))),
            "ticktext": [chart_text(_short(label)) for label in labels], "showgrid": False,
            "zeroline": False,
        },
        margin={"t": 0, "b": 0}, hovermode=False, showlegend=legend,
    )  # fmt: skip


def _short(label: str) -> str:
    return label if len(label) <= 22 else f"{label[:21]}…"
