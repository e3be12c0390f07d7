"""Learning curves."""

import math
from collections.abc import Sequence
from typing import Literal

import plotly.graph_objects as go

from components.common import charts
from components.common.messages import chart_text
from convscope.training.records import Point

Curves = Sequence[tuple[str, Sequence[Point]]]


def curves_chart(
    curves: Curves,
    measure: Literal["loss", "accuracy"],
    epochs: float | None = None,
    detects: bool = False,
) -> go.Figure:
    """Thin lines are training, and dotted ones validation. Seeds share a colour.

    A detector's accuracy is its mAP50, which is measured only in validation.
    """
    scale, title = (100, "Accuracy (%)") if measure == "accuracy" else (1, "Loss")
    if only_validated := detects and measure == "accuracy":
        title = "mAP50 (%)"
    colours, named, traces = charts.colours_for(name for name, _ in curves), set(), []
    for name, points in curves:  # a trace with no points would lose its place in the legend
        checked = [point for point in points if point.val_loss is not None]
        text = chart_text(name)
        for split, field, part in (
            ("training", measure, () if only_validated else points),
            ("validation", f"val_{measure}", checked),
        ):
            thin = split == "training"
            traces.append({
                "x": [point.epoch for point in part] or [math.nan],
                "y": [scale * getattr(point, field) for point in part] or [math.nan],
                "name": text, "legendgroup": text, "showlegend": not thin and name not in named,
                "opacity": 0.55 if thin else 1,
                "mode": "lines" if thin and len(part) > 1 else "lines+markers",
                "line": {"color": colours[name], "width": 1.2 if thin else 2.4},
                "hovertemplate": f"{text}, {split}: %{{y:.3g}} at epoch %{{x:.2f}}<extra></extra>",
            })  # fmt: skip
        named.add(name)
    xaxis = {"title": "Epoch", "range": [0, epochs * 1.02] if epochs else None}
    chart = charts.figure(400, xaxis=xaxis, yaxis_title=title, showlegend=True, uirevision="kept")
    return chart.add_traces(traces)
