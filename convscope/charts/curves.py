"""Learning curves. Thin lines are training, those with dots validation. Seeds share a colour."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from convscope.charts.base import chart_text, colours_for, figure
from convscope.tasks import TaskInfo
from convscope.training.records import Point

OUTLIER_FACTOR = 3  # times the losses that a run's training usually stays under
HOVER = "%{customdata:,.3~r} at epoch %{x:.2f}<extra></extra>"
Values = dict[float, float]  # by epoch


@dataclass(frozen=True)
class Curve:
    name: str
    task: TaskInfo
    points: Sequence[Point]

    def values(self, field: str, scale: float = 1) -> Values:
        pairs = ((point.epoch, getattr(point, field)) for point in self.points)
        return {epoch: scale * value for epoch, value in pairs if value is not None}


def loss_chart(curves: Sequence[Curve], epochs: float | None = None) -> go.Figure:
    """A loss far above the others is drawn as a triangle at the top, so that it flattens nothing.

    A detector's first validation losses can be thousands of times its training loss.
    """
    lines = [(curve.name, curve.values("loss"), curve.values("val_loss")) for curve in curves]
    usual = [np.percentile(list(training.values()), 95) for _, training, _ in lines if training]
    limit = OUTLIER_FACTOR * max(usual, default=math.inf)
    losses = (loss for _, *splits in lines for split in splits for loss in split.values())
    ceiling = 1.1 * max((loss for loss in losses if loss <= limit), default=math.inf)
    return _chart(lines, "Loss", epochs, ceiling)


def score_chart(curves: Sequence[Curve], epochs: float | None = None) -> go.Figure:
    """Draws the main metric. It has a thin line only if training measures that same metric."""
    lines = []
    for curve in curves:
        same = curve.task.training_metric == curve.task.main_metric.title
        training = curve.values("accuracy", 100) if same else {}
        lines.append((curve.name, training, curve.values("val_accuracy", 100)))
    measures = " or ".join(
        sorted({curve.task.main_metric.title for curve in curves} or {"accuracy"})
    )
    return _chart(lines, f"{measures.replace('accuracy', 'Accuracy')} (%)", epochs, math.inf)


def _chart(
    lines: Sequence[tuple[str, Values, Values]], title: str, epochs: float | None, ceiling: float
) -> go.Figure:
    colours = colours_for(name for name, _, _ in lines)
    named = set()
    traces = []
    for name, training, validation in lines:
        thin = {
            "opacity": 0.55,
            "showlegend": False,
            "line": {"color": colours[name], "width": 1.2},
        }
        thin["mode"] = "lines" if len(training) > 1 else "lines+markers"
        dotted = {"showlegend": name not in named, "line": {"color": colours[name], "width": 2.4}}
        dotted["mode"] = "lines+markers"
        traces.append(_trace(name, "training", training, ceiling) | thin)
        traces.append(_trace(name, "validation", validation, ceiling) | dotted)
        named.add(name)
    xaxis = {"title": "Epoch", "range": [0, epochs * 1.02] if epochs else None}
    chart = figure(400, xaxis=xaxis, yaxis_title=title, showlegend=True, uirevision="kept")
    return chart.add_traces(traces)


def _trace(name: str, split: str, values: Values, ceiling: float) -> dict[str, Any]:
    values = values or {math.nan: math.nan}  # a trace with no points would lose its legend entry
    text = chart_text(name)
    trace: dict[str, Any] = {
        "x": list(values),
        "y": [min(value, ceiling) for value in values.values()],
        "customdata": list(values.values()),
        "name": text,
        "legendgroup": text,
        "hovertemplate": f"{text}, {split}: {HOVER}",
    }
    beyond = [value > ceiling for value in values.values()]
    if any(beyond):
        symbols = ["triangle-up" if off else "circle" for off in beyond]
        trace["marker"] = {"symbol": symbols, "size": [12 if off else 6 for off in beyond]}
    return trace
