"""What is known and assumed of an added model, with a check of that on labelled images."""

import streamlit as st

from components.common.choices import LIBRARY, RUN, remember
from components.common.data_picker import pick_data
from components.common.messages import message, plain, reporting_errors, showing_errors
from components.common.server import workspace
from convscope.api.adding import (
    AddedModel,
    adopt_preprocessing,
    check_preprocessing,
    numbers_text,
    remove_model,
)
from convscope.inference.preprocessing_check import Trial
from convscope.units import count_text
from convscope.workspace import Run

TITLES = {"input": "Input", "crop": "Crop", "mean": "Mean", "std": "Deviation", "labels": "Labels"}


def model_details(run: Run, place: str) -> None:
    """`place` keeps the widgets apart where it is shown twice."""
    model = AddedModel.of(workspace(), run)
    facts = {
        "From": model.report.origin,
        "Costs": f"{count_text(run.params)} parameters, {count_text(run.macs)} MACs",
        **{TITLES[key]: text for key, text in model.facts.items()},
    }
    st.markdown("  \n".join(f"**{title}:** {plain(text)}" for title, text in facts.items()))
    for note in model.report.notes:
        st.caption(f":material/info: {message(note)}")
    if model.report.trained:
        _check(run, place)


def details_popover(run: Run) -> None:
    with st.popover("About this model", icon=":material/info:", key=f"about-{run.id}"):
        model_details(run, "page")
        about = "Runs that were made from it stay."
        st.button("Remove it and its weights for good", help=about, on_click=_remove, args=(run,))


def _check(run: Run, place: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        data = pick_data(f"check-data-{place}", "fashion-mini")
        clicked = st.button("Check the preprocessing", key=f"check-{place}")
    key = (run.id, run.created, data)
    if clicked:
        with showing_errors(), st.spinner("Trying the usual kinds of preprocessing…"):
            st.session_state.checked = key, check_preprocessing(run, data, workspace=workspace())
    checked_for, check = st.session_state.get("checked", (None, None))
    if checked_for != key:
        return
    (st.success if check.above_chance and not check.better else st.warning)(plain(check.text))
    if better := check.better:
        label = f"Use mean {numbers_text(better.mean)} and deviation {numbers_text(better.std)}"
        label += ", with red and blue swapped" * better.swapped
        st.button(label, key=f"adopt-{place}", on_click=_adopt, args=(run, better))


def _adopt(run: Run, trial: Trial) -> None:
    with reporting_errors():
        adopt_preprocessing(workspace(), run.id, trial)


def _remove(run: Run) -> None:
    with reporting_errors():
        remove_model(run.id, workspace=workspace())
        remember(RUN, None)
        remember(LIBRARY, None)
