"""A search's progress, front and trials, redrawn while it runs."""

import streamlit as st

from components.common import charts
from components.common.choices import choose
from components.common.messages import plain
from components.common.run_controls import redrawn, search_actions, unfinished_text
from components.common.server import workspace
from components.search.form import SEARCH
from components.search.trial import select_trial, trial_panel, trials_table
from convscope.charts.front import COSTS, front_chart
from convscope.studies.searches import Search, find_search, search_runs
from convscope.units import seconds_text
from convscope.workspace import Run


def pick_search() -> Run:
    runs = {run.id: run for run in search_runs(workspace())}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        chosen = choose(
            "Search to show",
            list(runs),
            SEARCH,
            next(iter(runs)),
            width=520,
            format_func=lambda id: "Example: " * runs[id].shipped + runs[id].label,
            label_visibility="collapsed",
        )
        if runs[chosen].shipped:
            st.caption("This search ships with the app. Press **Search** for one of your own.")
        else:
            search_actions(runs[chosen])
    return runs[chosen]


def search_results(run: Run) -> None:
    redrawn(lambda: _panel(find_search(workspace(), run.id)), [run])


def _panel(search: Search) -> None:
    left, right = st.columns([2, 1], gap="medium")
    with left:
        place = st.container()
        with st.container(horizontal=True, vertical_alignment="center"):
            cost = st.segmented_control(
                "Accuracy against",
                COSTS,
                default="macs",
                required=True,
                key="search-cost",
                format_func=lambda key: COSTS[key][0],
                label_visibility="collapsed",
            )
            st.caption(f"Trials train for {search.run.recipe.budget}. Click one to select it.")
        with place:
            key = f"front-{search.run.id}"
            charts.show(
                front_chart(search, cost),
                key=key,
                selection_mode="points",
                on_select=lambda: _clicked(search, key),
            )
    with right:
        st.progress(min(1.0, search.run.progress), _state(search))
        trial_panel(search)
    trials_table(search)


def _clicked(search: Search, key: str) -> None:
    for point in st.session_state[key].selection.points:
        if "customdata" in point:
            select_trial(search, int(point["customdata"]))


def _state(search: Search) -> str:
    finished = f"{search.tally} · {seconds_text(search.record.seconds)}."
    return unfinished_text(search.run, search.tally) or f"{finished} {plain(search.record.ending)}"
