"""Which runs are compared, and against what."""

from collections.abc import Sequence

import streamlit as st

from components.common.choices import RUN, following, remembered
from components.common.messages import message, showing_errors
from components.common.server import session, workspace
from convscope.data.builtin.catalogue import DEFAULT
from convscope.studies.comparison import (
    Entry,
    by_conditions,
    data_warnings,
    entries_of,
    related_conditions,
)
from convscope.studies.costs import COSTS, Cost
from convscope.workspace import Run
from convscope.workspace.run import Kind

MIXED = "These runs differ in data, budget or recipe. Compare only points of one shape."
CONDITIONS_HELP = "Only runs that agree in all three are averaged, or share a Pareto front."
MEASURE_HELP = (
    "Mean average precision. A box is right if it overlaps its object by 50 %, by 75 %, or on "
    "average over ten thresholds from 50 to 95 %."
)


def pick_entries() -> list[Entry]:
    """Lets the user choose conditions. It opens on those of the current run and its relatives."""
    groups = by_conditions(workspace().runs.all())
    homes = {run.id: label for label, runs in groups.items() for run in runs}
    own = (run.id for runs in groups.values() for run in runs if not run.shipped)
    for run in workspace().runs.of_kind(Kind.EVALUATED):  # an added model stands for its latest
        homes.setdefault(run.parent or "", homes[run.id])
    current = homes.get(remembered(RUN)) or homes[next(own, f"tiny-plain@{DEFAULT}")]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        related = related_conditions(groups, current)
        chosen = st.multiselect("Data, budget and recipe", groups, related, help=CONDITIONS_HELP)
        choices = (groups[label][0].task_info.rankings for label in chosen)
        metric = _pick_metric(max(choices, key=len, default={}))
    return entries_of({label: groups[label] for label in chosen}, workspace(), metric)


def _pick_metric(metrics: dict[str, str]) -> str:
    """Asks only if there are several."""
    usual = next(iter(metrics), "")
    if len(metrics) < 2:
        return usual
    return st.segmented_control(
        "Measure",
        metrics,
        required=True,
        format_func=metrics.__getitem__,
        help=MEASURE_HELP,
        **following("map-kind", remembered("map-kind", usual)),
    )


def cautions(entries: Sequence[Entry]) -> None:
    """Says what limits the comparison: unlike conditions, and faults in the data."""
    texts = data_warnings(entries)
    if len({entry.conditions for entry in entries}) > 1:
        texts.insert(0, MIXED)
    place = st.empty()  # kept in any case, so that the tabs below stay as they are
    if texts:
        place.warning("  \n".join(map(message, texts)))


def pick_cost() -> Cost:
    key = st.segmented_control(
        "Accuracy against",
        COSTS,
        required=True,
        format_func=lambda key: COSTS[key].name,
        **following("cost", remembered("cost", "flops")),
    )
    return COSTS[key]


def offer_timing(entries: Sequence[Entry], key: str) -> None:
    """Buttons that time whatever has not been timed on this machine, or everything again."""
    everything = {entry.run.structure: entry.run for entry in entries}
    untimed = {entry.run.structure: entry.run for entry in entries if not entry.is_timed}
    count = f"{len(untimed)} network{'s' * (len(untimed) != 1)}"
    row = st.container(horizontal=True)
    label = f"Measure the latency and file size of {count}"
    if untimed and row.button(label, icon=":material/timer:", type="primary", key=key):
        _time(list(untimed.values()))
    timed = everything.keys() - untimed.keys()
    if timed and row.button("Measure again", icon=":material/refresh:", key=f"{key}-again"):
        _time(list(everything.values()))


def _time(runs: Sequence[Run]) -> None:
    with st.empty(), showing_errors():
        for done, run in enumerate(runs):
            st.progress(done / len(runs), f"Timing network {done + 1} of {len(runs)}…")
            session().measure_latency(run)
        st.rerun()
