"""A policy search's children, redrawn while it runs."""

from itertools import accumulate

import plotly.graph_objects as go
import streamlit as st

from components.common import charts
from components.common.choices import choose
from components.common.messages import plain
from components.common.run_controls import redrawn, search_actions, unfinished_text
from components.common.server import workspace
from components.search.policy_form import SEARCH
from convscope.palette import ACCENT, GREY, SERIES
from convscope.search.augmentation.record import STRATEGIES, Record, example
from convscope.studies.policy_verdict import controller_verdict
from convscope.units import seconds_text
from convscope.workspace import Run
from convscope.workspace.policies import record_of
from convscope.workspace.run import Kind

EXAMPLE = "example"
TITLES = {"ppo": "PPO controller", "random": "Random search"}
MARKERS = {
    "ppo": {"color": ACCENT, "symbol": "circle"},
    "random": {"color": SERIES[1], "symbol": "diamond"},
}


def pick_search() -> Run | None:
    """Nothing stands for the example."""
    runs = {run.id: run for run in workspace().runs.of_kind(Kind.POLICY)}
    labels = {id: run.label for id, run in runs.items()}
    labels[EXAMPLE] = f"example · {example().data}"
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        chosen = choose(
            "Policy search",
            list(labels),
            SEARCH,
            next(iter(labels)),
            format_func=labels.__getitem__,
            width=380,
        )
        if run := runs.get(chosen):
            search_actions(run)
    return run


def shown_record(run: Run | None) -> Record:
    return record_of(workspace(), run) if run else example()


def search_progress(run: Run | None) -> None:
    redrawn(lambda: _panel(run and workspace().runs.get(run.id)), [run] if run else [])


def _panel(run: Run | None) -> None:
    record = shown_record(run)
    left, right = st.columns([2, 1], gap="medium")
    with left:
        charts.show(_chart(record), key="policy-children")
    with right:
        if run:
            st.progress(min(1.0, run.progress), _state(run, record))
        else:
            st.caption("This search ships with the app. Press **Search** for one on your data.")
        st.markdown(controller_verdict(record))
        settings = record.settings
        st.caption(
            f"Each dot is {plain(record.network)}, trained under one policy for "
            f"{settings.epochs:g} × {settings.images:,} images of {plain(record.data)}. The lines "
            "follow the best so far. The controller needs hundreds of children to learn much."
        )


def _state(run: Run, record: Record) -> str:
    unfinished = unfinished_text(run, f"{record.done} of {record.total} children")
    return unfinished or f"Finished {record.total} children in {seconds_text(record.seconds)}"


def _chart(record: Record) -> go.Figure:
    xaxis = {"title": "Child", "range": [0.5, record.settings.children + 0.5]}
    chart = charts.figure(290, xaxis=xaxis, yaxis_title="Validation accuracy (%)", showlegend=True)
    for strategy in STRATEGIES:
        scores = [100 * accuracy for accuracy in record.accuracies(strategy)]
        shared = {"x0": 1, "dx": 1, "legendgroup": strategy, "marker": MARKERS[strategy]}
        chart.add_scatter(
            y=list(accumulate(scores, max)),
            mode="lines",
            line={"shape": "hv", "width": 1.5},
            showlegend=False,
            hoverinfo="skip",
            **shared,
        ).add_scatter(
            y=scores,
            mode="markers",
            name=TITLES[strategy],
            marker_size=8,
            text=[
                "<br>".join(f"{first}, {then}" for first, then in child.sub_policies)
                for child in record.of(strategy)
            ],
            hovertemplate="<b>%{y:.1f} %</b><br>%{text}<extra></extra>",
            **shared,
        )
    if record.baseline is not None:
        chart.add_scatter(
            x=xaxis["range"],
            y=[100 * record.baseline] * 2,
            mode="lines",
            name="No policy",
            line={"color": GREY, "dash": "dash"},
            hoverinfo="skip",
        )
    return chart
