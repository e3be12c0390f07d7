"""The best model under a budget."""

from collections.abc import Sequence
from statistics import median_high

import streamlit as st

from components.common import charts
from components.common.choices import RUN, remember
from components.common.messages import chart_text, plain, showing_errors
from components.compare.selection import offer_timing
from components.train.study_form import TAB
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
from convscope.studies.comparison import Entry
from convscope.studies.costs import COSTS
from convscope.studies.statistics import score_range

MOST_LABELS = 8


def budget_view(entries: list[Entry]) -> None:
    if not entries:
        st.caption("Choose some runs above.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        key = st.segmented_control(
            "Budget of", UNITS, default="macs", required=True,
            format_func=lambda key: COSTS[key].name, key="budget-of", persist_state="session",
        )  # fmt: skip
        costs = [cost for entry in entries if (cost := COSTS[key].of(entry)) is not None]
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
            f"{amount_text(key, COSTS[key].of(entry) or 0)}. Test: {entry.accuracy_text}.",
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
    xaxis = {"title": cost.axis, "type": "log", "tickformat": "~g" if cost.runtime else "~s"}
    scores = [validation_percent(entry) for entry in (*choice.within, *choice.over)]
    yaxis = {"title": "Validation score (%)", "range": score_range(scores)}
    chart = charts.figure(310, xaxis=xaxis, yaxis=yaxis, showlegend=True)
    mode = "markers+text" if len(scores) <= MOST_LABELS else "markers"
    groups: dict[str, tuple[Sequence[Entry], str, int, str]] = {
        "Best": (choice.within[:1], "star", 18, ACCENT),
        "Within the budget": (choice.within[1:], "circle", 10, ACCENT),
        "Over it": (choice.over, "circle-open", 10, GREY),
    }
    for name, (own, symbol, size, colour) in groups.items():
        chart.add_scatter(
            x=[cost.of(entry) for entry in own], y=[validation_percent(entry) for entry in own],
            text=[chart_text(entry.name) for entry in own], name=name, mode=mode,
            textposition="top center",
            marker={"symbol": symbol, "size": size, "color": colour}, cliponaxis=False,
            hovertemplate="%{text}<br>%{y:.1f} % at %{x}<extra></extra>",
        )  # fmt: skip
    chart.add_vline(limit, line={"dash": "dash", "color": GREY, "width": 1})
    charts.show(chart)
    st.caption("The test split takes no part in the choice, so the winner's test score stays fair.")
