"""Where a compression saves, and what the results cost in accuracy."""

from collections.abc import Callable, Sequence

import plotly.graph_objects as go

from components.common import charts
from components.common.messages import chart_text
from components.common.scatter_chart import show_scatter
from convscope.analysis.summary import Summary
from convscope.palette import ACCENT, GREY
from convscope.studies.compression import Outcome, parent_among
from convscope.studies.scatter import Mark, Scatter

COSTS: dict[str, tuple[str, Callable[[Outcome], float | None]]] = {
    "File size": ("ONNX file (bytes)", lambda found: found.file_bytes),
    "Zipped": ("Zipped ONNX file (bytes)", lambda found: found.zipped_bytes),
    "Latency": ("ONNX Runtime latency (ms, batch 1, one thread)", lambda found: found.milliseconds),
    "MACs": ("MACs an image", lambda found: found.run.macs),
}
HEIGHT = 300
PLOT_HEIGHT = 240


def layer_chart(parent: Summary, planned: Summary | None, field: str) -> go.Figure:
    """`field` is `macs` or `params`."""
    title = "MACs an image" if field == "macs" else "Parameters"
    chart = charts.figure(
        HEIGHT, yaxis={"title": title, "tickformat": "~s"}, xaxis_type="category", showlegend=True
    )
    for name, summary, colour in (("Now", parent, GREY), ("Planned", planned, ACCENT)):
        if summary:
            layers = [layer for layer in summary.layers if layer.params or layer.macs]
            chart.add_bar(
                x=[layer.id for layer in layers],
                y=[getattr(layer, field) for layer in layers],
                name=name,
                marker_color=colour,
                hovertemplate=f"%{{x}}: %{{y:,}}<extra>{name}</extra>",
            )
    return chart


def show_family(found: Sequence[Outcome], featured: Outcome, cost: str) -> None:
    """Charts score against a cost, with a line from each result to its parent."""
    title, cost_of = COSTS[cost]
    chart = charts.figure(
        PLOT_HEIGHT,
        showlegend=False,
        xaxis={"title": title, "tickformat": "~g" if cost == "Latency" else "~s"},
        xaxis_nticks=4,
        xaxis_tickangle=0,
        yaxis_title=f"Test {featured.run.measure} (%)",
    )
    marks = []
    for position, each in enumerate(found):
        x = cost_of(each)
        if not x:
            continue
        marks.append(Mark(row_name(position), x, each.accuracy))
        if parent := parent_among(found, each):
            chart.add_scatter(
                x=[cost_of(parent), x],
                y=[parent.accuracy, each.accuracy],
                mode="lines",
                line={"color": GREY, "width": 1, "dash": "dot"},
                hoverinfo="skip",
            )
    chart.add_scatter(
        x=[cost_of(each) for each in found],
        y=[each.accuracy for each in found],
        mode="markers",
        customdata=[chart_text(each.run.name) for each in found],
        hovertemplate="%{customdata}<br>%{y:.1f} %<extra></extra>",
        marker_color=[GREY] + [ACCENT] * (len(found) - 1),
        marker_size=[16 if each is featured else 10 for each in found],
    )
    show_scatter(chart, Scatter(marks), "compress")


def row_name(position: int) -> str:
    """What a run is called in the table and on the chart."""
    return str(position or "original")
