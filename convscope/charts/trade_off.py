"""Scores against a cost, with the Pareto front."""

from collections.abc import Sequence
from itertools import cycle
from textwrap import wrap
from typing import Any

import plotly.graph_objects as go

from convscope.charts.base import SYMBOLS, chart_text, colours_for, figure
from convscope.palette import GREY
from convscope.studies.comparison import Entry, descents, measure_of
from convscope.studies.costs import Cost

PLOT_HEIGHT = 330
LEGEND_LETTERS = 45
ERROR_BAR = {"color": GREY, "thickness": 1.5, "width": 0}


def trade_off_chart(entries: Sequence[Entry], cost: Cost) -> go.Figure:
    shown = cost.known(entries)
    title = f"Test {measure_of(entries)} (%)"
    chart = figure(PLOT_HEIGHT, xaxis=cost_axis(cost), yaxis_title=title, showlegend=True)
    _join(chart, descents(shown), cost, "Compressed from", dash="dash", width=1)
    _join(chart, cost.fronts(shown), cost, "Pareto front", dash="dot", shape="hv", width=1.5)
    colours = colours_for(sorted(entry.name for entry in entries))
    all_conditions = dict.fromkeys(entry.conditions for entry in shown)
    for conditions, symbol in zip(all_conditions, cycle(SYMBOLS), strict=False):
        own = [entry for entry in shown if entry.conditions == conditions]
        marker = {
            "size": 13,
            "color": [colours[entry.name] for entry in own],
            "line": {"width": 2.5, "color": [colours[entry.name] for entry in own]},
            "symbol": [symbol + "-open" * (len(entry.runs) == 1) for entry in own],
        }
        name = "<br>".join(map(chart_text, wrap(conditions, LEGEND_LETTERS)))
        chart.add_scatter(**_points(own, cost), marker=marker, name=name, showlegend=True)
    return chart


def cost_axis(cost: Cost) -> dict[str, str]:
    return {"title": cost.axis, "tickformat": "~g" if cost.runtime else "~s"}


def _join(
    chart: go.Figure, groups: Sequence[Sequence[Entry]], cost: Cost, name: str, **line: Any
) -> None:
    """Draws a line through each group, with one entry in the legend for all."""
    for position, group in enumerate(groups):
        chart.add_scatter(
            x=[cost.of(entry) for entry in group],
            y=[entry.mean for entry in group],
            mode="lines",
            line={"color": GREY} | line,
            hoverinfo="skip",
            name=name,
            legendgroup=name,
            showlegend=not position,
        )


def _points(entries: Sequence[Entry], cost: Cost) -> dict[str, Any]:
    timings = list(filter(None, map(cost.timing, entries)))
    quartiles = {
        "array": [timing.high_ms - timing.median_ms for timing in timings],
        "arrayminus": [timing.median_ms - timing.low_ms for timing in timings],
    }
    return {
        "x": [cost.of(entry) for entry in entries],
        "y": [entry.mean for entry in entries],
        "error_x": ERROR_BAR | quartiles,
        "error_y": ERROR_BAR | {"array": [entry.margin for entry in entries]},
        "customdata": [f"{chart_text(entry.name)}<br>{entry.score_text}" for entry in entries],
        "hovertemplate": f"%{{customdata}}<br>%{{x:,.3~f}} {cost.axis}<extra></extra>",
        "mode": "markers",
        "cliponaxis": False,
    }
