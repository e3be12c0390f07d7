"""Accuracy against cost, with the Pareto front."""

import math
from collections.abc import Sequence
from itertools import cycle
from textwrap import wrap

import plotly.graph_objects as go

from components.common import charts
from components.common.messages import chart_text
from convscope.palette import GREY
from convscope.studies.comparison import Entry, descents, measure_of
from convscope.studies.costs import Cost
from convscope.studies.statistics import score_range

SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross")
MOST_LABELS, LEGEND_LETTERS = 25, 50
EDGE_SHARE = 0.4  # of the axis, which on a phone is the length of a label


def trade_off_chart(entries: Sequence[Entry], cost: Cost) -> go.Figure:
    shown = [entry for entry in entries if cost.of(entry) is not None]
    xaxis = {"title": cost.axis, "type": "log", "tickformat": "~g" if cost.runtime else "~s"}
    title = f"Test {measure_of(entries)} (%)"
    yaxis = {"title": title, "range": score_range([end for e in shown for end in e.reach])}
    chart = charts.figure(400, xaxis=xaxis, yaxis=yaxis, showlegend=True)
    for position, pair in enumerate(descents(shown)):
        chart.add_scatter(
            x=[cost.of(entry) for entry in pair], y=[entry.accuracy[0] for entry in pair],
            mode="lines", line={"color": GREY, "width": 1.2}, hoverinfo="skip",
            name="Compressed from", legendgroup="descent", showlegend=not position,
        )  # fmt: skip
    fronts = cost.fronts(shown)
    for position, front in enumerate(fronts):
        chart.add_scatter(
            x=[cost.of(entry) for entry in front], y=[entry.accuracy[0] for entry in front],
            mode="lines", line={"color": GREY, "dash": "dot", "shape": "hv", "width": 1.5},
            name="Pareto front", legendgroup="front", showlegend=not position, hoverinfo="skip",
        )  # fmt: skip
    colours = charts.colours_for(sorted(entry.name for entry in entries))
    labelled = set(shown) if len(shown) <= MOST_LABELS else {e for front in fronts for e in front}
    places = _label_places(shown, cost)
    for conditions, symbol in zip(
        dict.fromkeys(e.conditions for e in shown), cycle(SYMBOLS), strict=False
    ):
        own = [entry for entry in shown if entry.conditions == conditions]
        timings = [timing for entry in own if (timing := cost.timing(entry))]
        bar = {"color": GREY, "thickness": 1.5, "width": 0}
        chart.add_scatter(
            x=[cost.of(entry) for entry in own],
            y=[entry.accuracy[0] for entry in own],
            error_y=bar | {"array": [entry.accuracy[1] for entry in own]},
            error_x=bar | {
                "array": [t.high_ms - t.median_ms for t in timings],
                "arrayminus": [t.median_ms - t.low_ms for t in timings],
            },
            text=[chart_text(entry.name) if entry in labelled else "" for entry in own],
            textposition=[places[entry] for entry in own],
            customdata=[f"{chart_text(entry.name)}<br>{entry.accuracy_text}" for entry in own],
            hovertemplate=f"%{{customdata}}<br>%{{x:,.3~f}} {cost.axis}<extra></extra>",
            marker={
                "size": 13, "line_width": 2.5, "line_color": [colours[entry.name] for entry in own],
                "color": [colours[entry.name] for entry in own],
                "symbol": [symbol + "-open" * (len(entry.runs) == 1) for entry in own],
            },
            mode="markers+text", cliponaxis=False,
            name="<br>".join(map(chart_text, wrap(conditions, LEGEND_LETTERS))),
        )  # fmt: skip
    return chart


def _label_places(entries: Sequence[Entry], cost: Cost) -> dict[Entry, str]:
    """Neighbours in accuracy take turns, so that the labels of near twins do not collide. Near
    either end of the axis they point inwards."""
    ranked = sorted(entries, key=lambda entry: -entry.accuracy[0])
    along = {entry: math.log(cost.of(entry) or 1) for entry in entries}
    low, high = min(along.values(), default=0), max(along.values(), default=0)
    places = {}
    for rank, entry in enumerate(ranked):
        height, side = (("top", "left"), ("bottom", "right"))[rank % 2]
        if min(along[entry] - low, high - along[entry]) < EDGE_SHARE * (high - low):
            side = "right" if along[entry] < (low + high) / 2 else "left"
        places[entry] = f"{height} {side}"
    return places
