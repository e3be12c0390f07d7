import streamlit as st

from components.common.frame import heading
from components.compare.budget import budget_view
from components.compare.controls import offer_controls
from components.compare.pair import pair_view
from components.compare.published import published_view
from components.compare.results import downloads, overlaid_curves, results_table
from components.compare.selection import cautions, offer_timing, pick_cost, pick_entries
from components.compare.trade_off import trade_off_view
from convscope.studies.comparison import runs_of

heading("Compare", "What accuracy costs, and which differences are more than noise.")
choice, files = st.columns([7, 1], vertical_alignment="bottom")
with choice:
    entries = pick_entries()
cautions(entries)
offer_controls(runs_of(entries), "compare-controls")

trade_off, pair, budget, curves, published = st.tabs(
    ["Accuracy and cost", "Two networks", "Best under a budget", "Curves", "Published results"],
    on_change="rerun",
)
with trade_off:
    cost = pick_cost()
with files:
    downloads(entries, cost)

if trade_off.open:
    with trade_off:
        if cost.is_measured:
            offer_timing(entries, "time-all")
        trade_off_view(entries, cost)
        st.caption(
            "A hollow point is a single seed. A filled one is the mean of several, with its 95 % "
            "interval over seeds. Nothing beats a point on the Pareto front in both accuracy and "
            "cost."
        )
        results_table(entries, cost)
elif pair.open:
    with pair:
        pair_view(entries)
elif budget.open:
    with budget:
        budget_view(entries)
elif curves.open:
    with curves:
        overlaid_curves(entries)
else:
    with published:
        published_view()
