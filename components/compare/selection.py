"""Which runs are compared, and against what."""

import streamlit as st

from components.common.choices import RUN, following, remembered
from components.common.messages import showing_errors
from components.common.server import queue, workspace
from convscope.data.builtin import DEFAULT
from convscope.jobs.timing import known_latencies, measure_latency
from convscope.studies.comparison import Entry, by_conditions, entries_of
from convscope.studies.costs import COSTS, Cost
from convscope.workspace.lookup import blueprint_of


def pick_entries() -> list[Entry]:
    """It opens on the runs that compare with the current one."""
    groups = by_conditions(workspace().runs.all())
    homes = {run.id: label for label, runs in groups.items() for run in runs}
    own = (run.id for runs in groups.values() for run in runs if not run.shipped)
    current = homes.get(remembered(RUN)) or homes[next(own, f"tiny-plain@{DEFAULT}")]
    chosen = st.multiselect(
        "Data, budget and recipe", groups, [current],
        help="Only runs that agree in all three are averaged, or share a Pareto front.",
    )  # fmt: skip
    return entries_of({label: groups[label] for label in chosen}, known_latencies(workspace()))


def pick_cost() -> Cost:
    key = st.segmented_control(
        "Accuracy against", COSTS, required=True, format_func=lambda key: COSTS[key].name,
        **following("cost", remembered("cost", "flops")),
    )  # fmt: skip
    return COSTS[key]


def offer_timing(entries: list[Entry], key: str) -> None:
    """A button that times whatever has not been timed on this machine."""
    untimed = {entry.run.structure: entry for entry in entries if entry.latency is None}
    label = f"Measure the latency of {len(untimed)} network{'s' * (len(untimed) != 1)}"
    if untimed and st.button(label, icon=":material/timer:", type="primary", key=key):
        with showing_errors():
            bar = st.progress(0.0)
            for done, entry in enumerate(untimed.values()):
                bar.progress(done / len(untimed), f"Timing network {done + 1} of {len(untimed)}…")
                measure_latency(workspace(), queue().local, blueprint_of(workspace(), entry.run))
            st.rerun()
