"""Where a compression saves, and what the results cost in accuracy."""

from collections.abc import Callable, Sequence

import plotly.graph_objects as go

from components.common import charts
from components.common.messages import chart_text
from convscope.analysis.summary import Summary
from convscope.palette import ACCENT, GREY
from convscope.studies.compression import Outcome
from convscope.studies.statistics import score_range

COSTS: dict[str, tuple[str, Callable[[Outcome], float | None]]] = {
    "File size": ("ONNX file (bytes)", lambda found: found.file_bytes),
    "Zipped": ("Zipped ONNX file (bytes)", lambda found: found.zipped_bytes),
    "Latency": ("ONNX Runtime latency (ms, batch 1, one thread)", lambda found: found.milliseconds),
    "MACs": ("MACs an image", lambda found: found.run.macs),
}
HEIGHT = 300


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


def family_chart(found: Sequence[Outcome], featured: Outcome, cost: str) -> go.Figure:
    """A line joins each result to the run that it was made from. Numbers are the table's."""
    title, cost_of = COSTS[cost]
    ticks = "~g" if cost == "Latency" else "~s"
    accuracies = [each.accuracy for each in found]
    chart = charts.figure(
        HEIGHT,
        showlegend=False,
        xaxis={"title": title, "rangemode": "tozero", "tickformat": ticks},
        yaxis={"title": f"Test {featured.run.measure} (%)", "range": score_range(accuracies)},
    )
    by_id = {each.run.id: each for each in found}
    for child in found:
        if parent := by_id.get(child.run.parent or ""):
            chart.add_scatter(
                x=[cost_of(parent), cost_of(child)],
                y=[parent.accuracy, child.accuracy],
                mode="lines",
                line={"color": GREY, "width": 1, "dash": "dot"},
                hoverinfo="skip",
            )
    return chart.add_scatter(
        x=[cost_of(each) for each in found],
        y=accuracies,
        mode="markers+text",
        text=["original", *map(str, range(1, len(found)))],
        textposition="top center",
        customdata=[chart_text(each.run.name) for each in found],
        cliponaxis=False,
        hovertemplate="%{customdata}<br>%{y:.1f} %<extra></extra>",
        marker={
            "color": [GREY] + [ACCENT] * (len(found) - 1),
            "size": [16 if each is featured else 10 for each in found],
        },
    )
