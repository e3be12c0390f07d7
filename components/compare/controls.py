"""Offers to train the fair controls of compressed runs, and follows them."""

from collections.abc import Sequence

import streamlit as st

from components.common.messages import message
from components.common.run_controls import action, redrawn, run_row
from components.common.server import session, workspace
from convscope.studies.controls import ControlRequest, control_runs, missing_controls, needs_text
from convscope.workspace import Run


def offer_controls(runs: Sequence[Run], key: str) -> None:
    """Shows nothing unless one of the runs trained while it was compressed, and lacks a control."""
    store = workspace().runs
    known = store.all()
    missing = missing_controls(runs, known)
    training = [run for run in control_runs(runs, known) if run.status.active]
    # One place is kept for both, so that the tabs below stay as they are.
    with st.empty():
        if not missing and not training:
            return
        box = st.container(border=True)

    def progress() -> None:
        for run in training:
            run_row(store.get(run.id))

    with box:
        if missing:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(message(needs_text(missing)), width="stretch")
                label = f"Train the fair control{'s' * (len(missing) > 1)}"
                request = ControlRequest(runs)
                action(label, lambda: session().submit(request), icon=":material/balance:", key=key)
        if training:
            redrawn(progress, training)
