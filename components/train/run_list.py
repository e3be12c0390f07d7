"""All runs, and what can be done with one."""

from collections.abc import Sequence

import streamlit as st

from components.common.choices import RUN, choose
from components.common.messages import message, plain
from components.common.run_controls import action
from components.common.server import session, workspace
from components.train.connections import connection_matrix
from components.train.study_form import watch
from convscope.api.requests import ExtendRequest
from convscope.workspace import Run, Status
from convscope.workspace.lookup import recipe_used
from convscope.workspace.run import Kind


def pick_run(runs: Sequence[Run]) -> Run:
    by_id = {run.id: run for run in runs}
    return by_id[
        choose(
            "Run", list(by_id), RUN, runs[0].id, format_func=lambda id: by_id[id].label, width=380
        )
    ]


def run_list() -> None:
    runs = workspace().runs.all()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        run = pick_run(runs)
        _actions(run)
    if run.note:
        st.caption(message(run.note))
    st.caption(plain(f"Recipe: {recipe_used(workspace(), run).summary}."))
    for warning in run.data_warnings:
        st.caption(f":material/warning: {message(warning)}")
    one_decimal = st.column_config.NumberColumn(format="%.1f")
    st.dataframe(
        [
            {
                "Id": run.id,
                "Name": run.name,
                "Data": run.data,
                "Recipe": run.recipe.name,
                "Budget": run.budget,
                "Seed": run.seed,
                "Status": "ships with the app" if run.shipped else run.status.value,
                "Test score (%)": run.test_score and 100 * run.test_score,
                "Measure": run.measure,
                "Training (s)": run.train_seconds,
            }
            for run in runs
        ],
        column_config={"Test score (%)": one_decimal, "Training (s)": one_decimal},
        placeholder="–",
    )
    connection_matrix([run])


def _actions(run: Run) -> None:
    store = workspace().runs
    finished = run.status is Status.FINISHED
    if run.status.active:
        action("Stop", lambda: store.stop(run.id))
    elif not finished:
        action("Resume", lambda: watch(session().resume(run.id)))
    with st.popover("Extend", disabled=not finished or run.kind.is_from_elsewhere):
        st.number_input("More epochs", 0.01, 10_000.0, 2.0, 1.0, "%g", key="more-epochs")
        action("Train on as a new run", lambda: _extend(run, st.session_state["more-epochs"]))
    with st.popover("Rename", disabled=run.shipped or run.kind is Kind.ADDED):
        key = f"name-{run.id}"
        st.text_input("New name", run.name, key=key)
        action("Save the name", lambda: store.rename(run.id, st.session_state[key]))
    with st.popover("Delete", disabled=run.shipped or run.status.active, key=f"delete-{run.id}"):
        action("Delete it and its weights for good", lambda: store.delete(run.id))


def _extend(run: Run, epochs: float) -> None:
    watch(session().submit(ExtendRequest(run, epochs))[0])
