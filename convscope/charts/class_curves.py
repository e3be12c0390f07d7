"""A ROC or precision-recall curve for each class."""

from collections.abc import Mapping

import plotly.graph_objects as go

from convscope.charts.base import chart_text, colours_for, figure
from convscope.tasks.classification.review import Curve


def class_curves_chart(curves: Mapping[str, Curve], across: str, up: str) -> go.Figure:
    axis = {"range": [-1, 101], "ticksuffix": " %"}
    chart = figure(400, xaxis=axis | {"title": across}, yaxis=axis | {"title": up})
    chart.update_layout(showlegend=True, legend={"orientation": "v", "x": 1.02, "y": 0})
    for name, colour in colours_for(curves).items():
        chart.add_scatter(
            x=100 * curves[name].x,
            y=100 * curves[name].y,
            mode="lines",
            name=chart_text(name),
            line={"color": colour},
            hovertemplate="%{x:.1f} %, %{y:.1f} %",
        )
    return chart
