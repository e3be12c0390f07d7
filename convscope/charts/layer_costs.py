"""Where a network's cost goes."""

import plotly.graph_objects as go

from convscope.analysis.summary import Summary
from convscope.charts.base import figure
from convscope.palette import FAMILIES

MEASURES = {
    "MACs": ("macs", "MACs an image"),
    "Parameters": ("params", "Parameters"),
    "Activations": ("activation_bytes", "Activations an image (bytes)"),
}


def layer_cost_chart(summary: Summary, measure: str) -> go.Figure:
    field, title = MEASURES[measure]
    order = {
        "type": "category",
        "categoryorder": "array",
        "categoryarray": [layer.id for layer in summary.layers],
    }
    chart = figure(430, xaxis=order, yaxis={"title": title, "tickformat": "~s"}, barmode="overlay")
    for family in dict.fromkeys(layer.family for layer in summary.layers):
        layers = [layer for layer in summary.layers if layer.family is family]
        chart.add_bar(
            x=[layer.id for layer in layers],
            y=[getattr(layer, field) for layer in layers],
            customdata=[layer.block for layer in layers],
            name=family.value,
            marker_color=FAMILIES[family],
            hovertemplate="%{x} (%{customdata}): %{y:,}<extra></extra>",
        )
    return chart
