"""The likeliest classes, as bars."""

import plotly.graph_objects as go
from torch import Tensor

from components.common.charts import figure
from components.common.messages import chart_text
from convscope.explain.explainer import Explainer
from convscope.palette import ACCENT, SERIES

SHOWN = 5


def prediction_bars(explainer: Explainer, hidden: Tensor | None) -> go.Figure:
    """`hidden` holds the probabilities with a box hidden. Its winner is always among the bars."""
    classes = [guess.index for guess in explainer.predictions(SHOWN)]
    series = [("Whole image", explainer.probabilities, ACCENT)]
    if hidden is not None:
        series.append(("Box hidden", hidden, SERIES[1]))
        if (winner := int(hidden.argmax())) not in classes:
            classes[-1] = winner
    labels = [explainer.model.labels[index] for index in classes]
    chart = figure(
        170 if hidden is None else 230,
        xaxis={"range": [0, 125], "visible": False, "fixedrange": True},
        yaxis={
            "autorange": "reversed", "fixedrange": True, "tickvals": list(range(len(classes))),
            "ticktext": [chart_text(_short(label)) for label in labels], "showgrid": False,
            "zeroline": False,
        },
        margin={"t": 0, "b": 0}, hovermode=False, showlegend=hidden is not None,
    )  # fmt: skip
    for name, probabilities, colour in series:
        chart.add_bar(
            x=(100 * probabilities[classes]).tolist(), name=name, orientation="h",
            marker_color=colour, texttemplate="%{x:.1f} %", textposition="outside",
            constraintext="none",
        )  # fmt: skip
    return chart


def _short(label: str) -> str:
    return label if len(label) <= 22 else f"{label[:21]}…"
