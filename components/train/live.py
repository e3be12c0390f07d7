"""Progress and curves, redrawn while anything trains."""

from collections.abc import Sequence

import streamlit as st

from components.common import charts
from components.common.choices import remembered
from components.common.curves import curves_chart
from components.common.messages import message, plain, reporting_errors
from components.common.server import queue, workspace
from components.train.study_form import STUDY
from convscope.data.builtin import DEFAULT
from convscope.units import seconds_text
from convscope.workspace import Run, Status

REDRAW_SECONDS = 1  # each redraw takes time from training on a small machine
MOST_SHOWN = 12


def live() -> None:
    active = bool(workspace().runs.active())
    st.fragment(_panel, run_every=REDRAW_SECONDS if active else None)(active)


def _panel(was_active: bool) -> None:
    store = workspace().runs
    everything = store.all()
    active = [run for run in everything if run.status.active]
    if bool(active) != was_active:
        st.rerun()  # starts or stops the clock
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
    curves = [(run.name, store.curve(run.id)) for run in runs]
    epochs = (
        max(run.recipe.epochs for run in runs) if not any(r.recipe.seconds for r in runs) else None
    )
    left, middle, right = st.columns([5, 5, 3.4])
    with left:
        charts.show(curves_chart(curves, "loss", epochs), key="live-loss")
        st.caption("Thin lines: training batches. Dots: up to 500 validation images.")
    with middle:
        charts.show(curves_chart(curves, "accuracy", epochs), key="live-accuracy")
    with right:
        for run in runs:
            _row(run, with_seed=len({run.seed for run in runs}) > 1)
        if len(active) > 1:
            st.button("Stop all", icon=":material/stop:", on_click=_stop, args=(active,))
        elif not active:
            st.page_link(
                "pages/compare.py", label="Compare the runs", icon=":material/scatter_plot:"
            )


def _row(run: Run, with_seed: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        seed = f", seed {run.seed}" if with_seed else ""
        st.progress(min(1.0, run.progress), f"**{plain(run.name)}**{seed} · {_state(run)}")
        if run.status.active:
            st.button("Stop", key=f"stop-{run.id}", on_click=_stop, args=([run],))
        elif run.status is not Status.FINISHED:
            st.button("Resume", key=f"resume-{run.id}", on_click=_resume, args=(run,))


def _state(run: Run) -> str:
    if run.status is Status.FINISHED:
        accuracy = f"{100 * (run.test_accuracy or 0):.1f} % test accuracy"
        return f"{accuracy} in {seconds_text(run.train_seconds or 0)}"
    if run.status is Status.RUNNING:
        if run.note or run.seconds_left is None:
            return message(run.note) or "starting"
        return f"{100 * run.progress:.0f} %, {seconds_text(run.seconds_left)} left"
    colour = "red" if run.status in (Status.FAILED, Status.INTERRUPTED) else "gray"
    return f":{colour}[{run.status}] {message(run.note)}"


def _stop(runs: Sequence[Run]) -> None:
    for run in sorted(runs, key=lambda run: run.status is Status.RUNNING):
        workspace().runs.stop(run.id)


def _resume(run: Run) -> None:
    with reporting_errors():
        queue().resume(run.id)
