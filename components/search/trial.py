"""One trial and what can be done with it, and the table of them all."""

from functools import partial

import streamlit as st

from components.build.actions import open_network
from components.common.files import file_name
from components.common.messages import message, showing_errors
from components.common.server import session
from components.train.study_form import watch
from convscope.search.networks.record import State, Trial
from convscope.spreadsheet import csv_text
from convscope.studies.searches import Search, TrialRequest
from convscope.units import count_text

BEST = 0  # stands for whichever trial leads


def select_trial(search: Search, number: int) -> None:
    st.session_state[f"trial-{search.run.id}"] = number


def trial_panel(search: Search) -> None:
    if not search.trials:
        st.caption("The first trial will appear here.")
        return
    labels = {BEST: "The best"} | {t.number: f"Trial {t.number}, {t.state}" for t in search.trials}
    number = st.selectbox(
        "Trial",
        labels,
        format_func=labels.__getitem__,
        key=f"trial-{search.run.id}",
        label_visibility="collapsed",
    )
    trial = search.trial(number) if number else search.best or search.trials[-1]
    st.markdown(_figures(trial, search.run.measure))
    values = " · ".join(f"`{label}={value}`" for label, value in search.values(trial).items())
    with st.container(height=110, border=False):
        st.markdown(message(values))
    with showing_errors():
        _actions(search, trial)


def trials_table(search: Search) -> None:
    if not search.trials:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        rejected = len(search.record.in_state(State.REJECTED))
        everything = rejected and st.toggle("Show rejected candidates", key="show-rejected")
        st.download_button(
            "Trials as CSV",
            lambda: csv_text(search.rows(search.trials)),
            file_name(search.run.name, ".csv"),
            on_click="ignore",
            icon=":material/download:",
        )
    formats = {
        search.score_title: "%.1f",
        "MACs": "localized",
        "Parameters": "localized",
        "Latency (ms)": "%.2f",
        "Training (s)": "%.1f",
    }
    st.dataframe(
        search.rows(search.trials if everything else search.record.trained),
        column_config={key: st.column_config.NumberColumn(format=f) for key, f in formats.items()},
        placeholder="–",
    )


def _figures(trial: Trial, measure: str) -> str:
    outcome = message(trial.reason)
    if trial.accuracy is not None:
        outcome = f"{100 * trial.accuracy:.1f} % validation {measure}."
    costs = [f"{count_text(trial.macs)} MACs", f"{count_text(trial.params)} parameters"]
    costs += [f"{trial.latency_ms:.2g} ms"] if trial.latency_ms else []
    return f"**Trial {trial.number}**: {outcome}  \n{' · '.join(costs) if trial.macs else ''}"


def _actions(search: Search, trial: Trial) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        if st.button("Open in Build", icon=":material/account_tree:"):
            open_network(partial(search.network, trial.number))
            st.switch_page("pages/build.py")
        with st.popover("Train properly", icon=":material/play_circle:"):
            st.caption(
                "A trial is short, and the best of many is partly luck. This makes ordinary runs "
                f"of {search.settings.full_recipe.budget} on new seeds, for Compare."
            )
            seeds = st.number_input("Seeds", 1, 20, 3)
            original = st.checkbox("Train the original network too", True)
            pressed = st.button("Start training", type="primary")
    if pressed:
        request = TrialRequest(search, trial.number, seeds, with_original=original)
        watch(session().submit(request)[0])
        st.switch_page("pages/train.py")
