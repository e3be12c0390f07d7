"""Which runs are compared, and against what."""

import streamlit as st

from components.common.choices import RUN, following, remembered
from components.common.messages import showing_errors
from components.common.server import queue, workspace
from convscope.data.builtin.catalogue import DEFAULT
from convscope.jobs.timing import known_latencies, measure_latency
from convscope.studies.comparison import Entry, by_conditions, entries_of
from convscope.studies.costs import COSTS, Cost
from convscope.workspace.run import MEASURES


def pick_entries() -> list[Entry]:
    """It opens on the runs that compare with the current one."""
    groups = by_conditions(workspace().runs.all())
    homes = {run.id: label for label, runs in groups.items() for run in runs}
    own = (run.id for runs in groups.values() for run in runs if not run.shipped)
    current = homes.get(remembered(RUN)) or homes[next(own, f"tiny-plain@{DEFAULT}")]
    row = st.container(horizontal=True, vertical_alignment="bottom")
    chosen = row.multiselect(
        "Data, budget and recipe", groups, [current],
        help="Only runs that agree in all three are averaged, or share a Pareto front.",
    )  # fmt: skip
    kinds, kind = MEASURES["detection"], "map50"
    if any(groups[label][0].task == "detection" for label in chosen):
        kind = row.segmented_control(
            "Measure", kinds, required=True, format_func=kinds.__getitem__,
            help="Mean average precision. A box is right if it overlaps its object by 50 %, by "
            "75 %, or on average over ten thresholds from 50 to 95 %.",
            **following("map-kind", remembered("map-kind", kind)),
        )  # fmt: skip
    shown = {label: groups[label] for label in chosen}
    return entries_of(shown, known_latencies(workspace()), kind)


def pick_cost() -> Cost:
    key = st.segmented_control(
        "Accuracy against", COSTS, required=True, format_func=lambda key: COSTS[key].name,
        **following("cost", remembered("cost", "flops")),
    )  # fmt: skip
    return COSTS[key]


def offer_timing(entries: list[Entry], key: str) -> None:
    """A button that times whatever has not been timed on this machine."""
    untimed = {entry.run.structure: entry for entry in entries if not entry.is_timed}
    label = (
        f"Measure the latency and file size of {len(untimed)} network{'s' * (len(untimed) != 1)}"
    )
    if untimed and st.button(label, icon=":material/timer:", type="primary", key=key):
        with showing_errors():
            bar = st.progress(0.0)
            for done, entry in enumerate(untimed.values()):
                bar.progress(done / len(untimed), f"Timing network {done + 1} of {len(untimed)}…")
                measure_latency(workspace(), queue().local, entry.run)
            st.rerun()
