"""The best model under a budget."""

from collections.abc import Sequence
from statistics import median_high

import streamlit as st

from components.common import charts
from components.common.choices import RUN, remember
from components.common.messages import chart_text, plain, showing_errors
from components.common.scatter_chart import show_scatter
from components.compare.selection import offer_timing
from components.train.study_form import TAB
from convscope.charts.trade_off import cost_axis
from convscope.palette import ACCENT, GREY
from convscope.studies.budget import (
    UNITS,
    Choice,
    amount_text,
    best_within,
    read_limit,
    round_limit,
    validation_percent,
)
from convscope.studies.comparison import Entry, distinct_names
from convscope.studies.costs import COSTS
from convscope.studies.scatter import Mark, Scatter

PLOT_HEIGHT = 240


def budget_view(entries: list[Entry]) -> None:
    if not entries:
        st.caption("Choose some runs above.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        key = st.segmented_control(
            "Budget of",
            UNITS,
            default="macs",
            required=True,
            format_func=lambda key: COSTS[key].name,
            key="budget-of",
            persist_state="session",
        )
        costs = [COSTS[key].of(entry) or 0 for entry in COSTS[key].known(entries)]
        example = round_limit(key, median_high(costs)) if costs else ""
        help = "For one image, on one thread." if COSTS[key].runtime else "As in 250k or 1.5M."
        given = st.text_input("At most", example, help=help, width=140, disabled=not costs)
    if COSTS[key].runtime:
        offer_timing(entries, "time-budget")
    if COSTS[key].runtime and not all(entry.is_timed for entry in entries):
        st.caption("A fair choice needs the latency of every network on this machine.")
    elif costs:
        with showing_errors():
            limit = read_limit(key, given)
            choice = best_within(entries, {key: limit})
            _winner(choice, key)
            _chart(choice, key, limit)


def _winner(choice: Choice, key: str) -> None:
    entry = choice.entry
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{plain(entry.name)}** is the best of {len(choice.within)} within the budget: "
            f"{validation_percent(entry):.1f} % on the validation split, for "
            f"{amount_text(key, COSTS[key].of(entry) or 0)}. Test: {entry.score_text}.",
            width="stretch",
        )
        if st.button("Explain it", icon=":material/visibility:"):
            remember(RUN, choice.run.id)
            st.switch_page("pages/explain.py")
        if st.button("Export it", icon=":material/download:"):
            remember(RUN, choice.run.id)
            st.session_state[TAB] = "Export"
            st.switch_page("pages/train.py")


def _chart(choice: Choice, key: str, limit: float) -> None:
    cost = COSTS[key]
    names = distinct_names(cost.known([*choice.within, *choice.over]))
    marks = {e: Mark(name, cost.of(e) or 0, validation_percent(e)) for e, name in names.items()}
    title = "Validation score (%)"
    chart = charts.figure(PLOT_HEIGHT, xaxis=cost_axis(cost), yaxis_title=title, showlegend=True)
    groups: dict[str, tuple[Sequence[Entry], str, int, str]] = {
        "Best": (choice.within[:1], "star", 18, ACCENT),
        "Within the budget": (choice.within[1:], "circle", 10, ACCENT),
        "Over it": (cost.known(choice.over), "circle-open", 10, GREY),
    }
    for name, (own, symbol, size, colour) in groups.items():
        chart.add_scatter(
            x=[marks[entry].cost for entry in own],
            y=[marks[entry].score for entry in own],
            text=[chart_text(names[entry]) for entry in own],
            name=name,
            showlegend=True,
            mode="markers",
            marker={"symbol": symbol, "size": size, "color": colour},
            hovertemplate="%{text}<br>%{y:.1f} % at %{x}<extra></extra>",
        )
    chart.add_vline(limit, line={"dash": "dash", "color": GREY, "width": 1})
    show_scatter(chart, Scatter(list(marks.values())), "budget")
    st.caption("The test split takes no part in the choice, so the winner's test score stays fair.")
