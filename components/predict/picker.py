"""Choosing a model with weights, which here may also be an INT8 one."""

import streamlit as st

from components.common.choices import RUN, remember, remembered
from components.common.model_picker import Chosen, load, model_labels
from components.common.networks import TYPING_HELP
from components.common.server import workspace
from convscope.errors import InputError
from convscope.workspace.lookup import find_run

DEFAULT = "tiny-residual@fashion-mini"
CHOICE = "predict-model"  # a name that is no run, and the current run when it was chosen


def usable_models(task: str | None = None) -> dict[str, str]:
    runs = (run for run in workspace().runs.finished() if task in (None, run.task))
    return {run.id: run.label for run in runs} | model_labels(task=task)


def pick_name() -> str:
    """The current run, unless a library network has been chosen here since."""
    labels = usable_models()
    name, replaced = remembered(CHOICE, (None, None))
    if not name or replaced != remembered(RUN):
        name = remembered(RUN) if remembered(RUN) in labels else DEFAULT

    def keep() -> None:
        typed = st.session_state[CHOICE].strip()
        if run := find_run(workspace(), typed):
            remember(RUN, run.id)
        remember(CHOICE, None if run else [typed, remembered(RUN)])

    st.session_state[CHOICE] = name
    return st.selectbox(
        "Network",
        list(labels | {name: ""}),
        key=CHOICE,
        on_change=keep,
        help=TYPING_HELP,
        format_func=lambda name: labels.get(name, name),
        accept_new_options=True,
        width=380,
    )


def load_trained(name: str) -> Chosen:
    chosen = load(name)
    if not chosen.model.trained:
        raise InputError(f"`{name}` has no weights. Train it, and choose its run.")
    return chosen
