"""Progress and curves, redrawn while anything trains."""

from collections import Counter
from collections.abc import Sequence

import streamlit as st

from components.common import charts
from components.common.choices import remember, remembered
from components.common.run_controls import redrawn, run_row, stop
from components.common.server import workspace
from components.train.connections import connection_matrix
from components.train.study_form import STUDY
from convscope.charts.curves import Curve, loss_chart, score_chart
from convscope.data.builtin.catalogue import DEFAULT
from convscope.workspace import Run, Status
from convscope.workspace.run import Kind

MOST_SHOWN = 12
WATCHED = "watched-studies"
# Where not all runs fit, those that the user may want to stop or resume come first.
URGENCY = (
    Status.RUNNING,
    Status.FAILED,
    Status.INTERRUPTED,
    Status.STOPPED,
    Status.QUEUED,
    Status.FINISHED,
)


def live() -> None:
    redrawn(_panel)


def _panel() -> None:
    store = workspace().runs
    everything = store.all()
    active = [run for run in everything if run.status.active]
    runs = _most_urgent(_watched_runs(everything))
    if runs[0].shipped:
        st.caption(f"Until you train, these are the runs on {DEFAULT} that ship with the app.")
    names = _names(runs)
    trained = [run for run in runs if run.kind is not Kind.BRANCHES]
    curves = [Curve(names[run.id], run.task_info, store.curve(run.id)) for run in trained]
    timed = any(run.recipe.seconds for run in runs)
    epochs = None if timed else max(run.recipe.epochs for run in runs)
    left, middle, right = st.container(key="live").columns([5, 5, 3.4])
    with left:
        charts.show(loss_chart(curves, epochs), key="live-loss")
        st.caption("Thin lines: training batches. Dots: a sample of the validation images.")
    with middle:
        charts.show(score_chart(curves, epochs), key="live-accuracy")
        if any(run.recipe.progressive and not run.earlier for run in runs):
            st.caption("To save time, images may start small. A brief dip marks where they grow.")
    with right:
        several_seeds = len({run.seed for run in runs}) > 1
        for run in runs:
            run_row(run.model_copy(update={"name": names[run.id]}), with_seed=several_seeds)
        if len(active) > 1:
            st.button("Stop all", icon=":material/stop:", on_click=stop, args=(active,))
        elif not active:
            st.page_link(
                "pages/compare.py", label="Compare the runs", icon=":material/scatter_plot:"
            )
    connection_matrix(runs)


def _watched_runs(everything: Sequence[Run]) -> list[Run]:
    """The runs of the studies on show, oldest first.

    A study stays on show when it ends or is stopped, until another starts while none is under way.
    """
    active = {run.study for run in everything if run.status.active}
    started = remembered(STUDY)
    last_started, *watched = remembered(WATCHED, [None])
    new = (active | ({started} - {last_started, None})) - set(watched)
    if new and active.isdisjoint(watched):
        watched = []
    watched = [*watched, *sorted(new)]
    remember(WATCHED, [started, *watched])
    runs = [run for run in everything if run.study in watched]
    if not runs:
        example = workspace().runs.get(f"tiny-plain@{DEFAULT}")
        newest = example if everything[0].shipped else everything[0]
        runs = [run for run in everything if run.study == newest.study]
    return sorted(runs, key=lambda run: run.created)


def _most_urgent(runs: list[Run]) -> list[Run]:
    if len(runs) <= MOST_SHOWN:
        return runs
    st.caption(f"{sum(not run.status.active for run in runs)} of {len(runs)} runs have ended.")
    return sorted(runs, key=lambda run: URGENCY.index(run.status))[:MOST_SHOWN]


def _names(runs: Sequence[Run]) -> dict[str, str]:
    """By run. A network that is in several studies also gets the study's number."""
    studies = list(dict.fromkeys(run.study for run in runs))
    counts = Counter(name for name, _ in {(run.name, run.study) for run in runs})
    return {
        run.id: run.name + f" (study {studies.index(run.study) + 1})" * (counts[run.name] > 1)
        for run in runs
    }
