"""The trials' accuracy against their cost, with the Pareto front."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from convscope.charts.base import chart_text, figure
from convscope.palette import ACCENT, GREY, SERIES
from convscope.search.networks.record import State, Trial
from convscope.studies.searches import Search

# By the field of a trial: its name, its axis, and the option that limits it.
COSTS = {
    "macs": ("MACs", "MACs an image", "max_macs"),
    "params": ("Parameters", "Parameters", "max_params"),
    "latency_ms": ("Latency", "Latency in PyTorch (ms)", "max_latency"),
}


def front_chart(search: Search, cost: str) -> go.Figure:
    _, axis, limited_by = COSTS[cost]
    xaxis = {"title": axis, "tickformat": "~g" if cost == "latency_ms" else "~s"}
    chart = figure(310, xaxis=xaxis, yaxis_title=search.score_title, showlegend=True)
    front = search.front(cost)
    best = [search.best] if search.best else []
    behind = [trial for trial in search.record.in_state(State.FINISHED) if trial not in front]
    dotted = {"color": ACCENT, "dash": "dot", "shape": "hv", "width": 1.5}
    chosen = "Chosen" if search.record.chosen else "Most accurate"

    def add(name: str, trials: Sequence[Trial], mode: str = "markers", **marker: Any) -> None:
        chart.add_scatter(
            x=[getattr(trial, cost) for trial in trials],
            y=[100 * (trial.accuracy or 0) for trial in trials],
            customdata=[trial.number for trial in trials],
            text=[_hover(search, trial) for trial in trials],
            hovertemplate="<b>Trial %{customdata}: %{y:.1f} %</b><br>%{text}<extra></extra>",
            name=name,
            mode=mode,
            line=dotted,
            marker=marker,
            cliponaxis=False,
            unselected={"marker": {"opacity": 1}},
        )

    add("Behind the front", behind, color=GREY, size=9, symbol="circle-open", line_width=2)
    add("Pareto front", front, "lines+markers", color=ACCENT, size=11)
    add(chosen, best, color=SERIES[1], size=19, symbol="star")
    if limit := getattr(search.settings.options, limited_by):
        line = {"dash": "dash", "color": GREY, "width": 1}
        chart.add_vline(
            limit, line=line, annotation_text="limit", annotation_position="bottom left"
        )
    return chart


def _hover(search: Search, trial: Trial) -> str:
    values = search.values(trial).items()
    return "<br>".join(chart_text(f"{label}: {value}") for label, value in values)
