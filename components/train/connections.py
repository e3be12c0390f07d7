"""The connection matrix of a network with learned groups, as training thins it out."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from components.common import charts
from components.common.messages import chart_text, plain, showing_errors
from components.common.server import workspace
from convscope.palette import ACCENT
from convscope.training.connections import ABSENT, KEPT, Connections
from convscope.workspace import Run, Status
from convscope.workspace.connections import connections_of

COLOURS = ("rgba(0, 0, 0, 0)", "rgba(140, 140, 140, 0.2)", ACCENT)  # absent, dropped and kept
MOST_LABELS = 15


def connection_matrix(runs: Sequence[Run]) -> None:
    """For one of the runs, by preference one that trains. Other kinds of network show nothing."""
    with showing_errors():
        for run in sorted(runs, key=lambda run: run.status is not Status.RUNNING):
            if connections := connections_of(workspace(), run):
                _show(run, connections)
                return


def _show(run: Run, connections: Connections) -> None:
    words, control = st.columns([2, 1], vertical_alignment="center")
    moment = 1.0
    moments = connections.moments
    if len(moments) > 1 and not run.status.active and not connections.inherited:
        moment = control.select_slider(
            "After this much of training",
            moments,
            moments[-1],
            format_func=lambda progress: f"{100 * progress:.0f} %",
            key=f"moment-{run.id}",
        )
    with words:
        share = 100 * connections.share_kept(moment)
        st.markdown(f"**Connections of {plain(run.name)}**, seed {run.seed} · {share:.0f} % kept")
        st.caption(
            "Each row is a group of filters, coloured where it reads an input channel. "
            + (
                "This run keeps the connections of the run that it started from."
                if connections.inherited
                else "The weakest are dropped in stages, over the first half of training."
            )
        )
    charts.show(_chart(connections, moment), key="connections")


def _chart(connections: Connections, moment: float) -> go.Figure:
    layers = connections.layers
    matrix = connections.matrix(moment)
    rows = [
        f"{chart_text(layer.name)}, group {number}"
        for layer in layers
        for number in range(1, len(layer.groups) + 1)
    ]
    firsts = np.cumsum([0, *(len(layer.groups) for layer in layers[:-1])])
    every = -(-len(layers) // MOST_LABELS)
    yaxis = {
        "autorange": "reversed",
        "showgrid": False,
        "tickvals": [rows[first] for first in firsts[::every]],
        "ticktext": [chart_text(_short(layer.name)) for layer in layers[::every]],
    }
    chart = charts.figure(
        min(520, 160 + 5 * len(rows)), xaxis_title="Input channel", yaxis=yaxis, uirevision="kept"
    )
    return chart.add_heatmap(
        z=matrix,
        y=rows,
        zmin=ABSENT,
        zmax=KEPT,
        colorscale=COLOURS,
        showscale=False,
        hovertemplate="%{y}, channel %{x}<extra></extra>",
    )


def _short(name: str) -> str:
    return name.removesuffix(".learned").removesuffix(".gather")
