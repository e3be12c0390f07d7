"""Progress and curves, redrawn while anything trains."""

import streamlit as st

from components.common import charts
from components.common.choices import remembered
from components.common.curves import curves_chart
from components.common.run_controls import redrawn, run_row, stop
from components.common.server import workspace
from components.train.connections import connection_matrix
from components.train.study_form import STUDY
from convscope.data.builtin.catalogue import DEFAULT
from convscope.workspace import Status
from convscope.workspace.run import Kind

MOST_SHOWN = 12


def live() -> None:
    redrawn(_panel)


def _panel() -> None:
    store = workspace().runs
    everything = store.all()
    active = [run for run in everything if run.status.active]
    newest = store.get(f"tiny-plain@{DEFAULT}") if everything[0].shipped else everything[0]
    studies = {run.study for run in active} or {remembered(STUDY)}
    runs = [run for run in everything if run.study in studies]
    runs = runs or [run for run in everything if run.study == newest.study]
    runs.sort(key=lambda run: run.created)
    if len(runs) > MOST_SHOWN:
        st.caption(f"{sum(not run.status.active for run in runs)} of {len(runs)} runs have ended.")
        runs = sorted(runs, key=lambda r: (r.status is not Status.RUNNING, not r.status.active))[
            :MOST_SHOWN
        ]
    if runs[0].shipped:
        st.caption(f"Until you train, these are the runs on {DEFAULT} that ship with the app.")
    curves = [(run.name, store.curve(run.id)) for run in runs if run.kind is not Kind.BRANCHES]
    epochs = (
        max(run.recipe.epochs for run in runs) if not any(r.recipe.seconds for r in runs) else None
    )
    detects = runs[0].task == "detection"
    left, middle, right = st.container(key="live").columns([5, 5, 3.4])
    with left:
        charts.show(curves_chart(curves, "loss", epochs), key="live-loss")
        st.caption("Thin lines: training batches. Dots: a sample of the validation images.")
    with middle:
        charts.show(curves_chart(curves, "accuracy", epochs, detects), key="live-accuracy")
        if any(run.recipe.progressive and not run.earlier for run in runs):
            st.caption("To save time, images may start small. A brief dip marks where they grow.")
    with right:
        for run in runs:
            run_row(run, with_seed=len({run.seed for run in runs}) > 1)
        if len(active) > 1:
            st.button("Stop all", icon=":material/stop:", on_click=stop, args=(active,))
        elif not active:
            st.page_link(
                "pages/compare.py", label="Compare the runs", icon=":material/scatter_plot:"
            )
    connection_matrix(runs)
