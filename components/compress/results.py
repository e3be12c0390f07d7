"""A run against those that were compressed from it."""

from collections.abc import Sequence

import streamlit as st

from components.common import charts
from components.common.messages import message, plain
from components.common.run_controls import redrawn, run_row
from components.common.server import queue, workspace
from components.compress.figures import COSTS, family_chart, layer_chart
from components.exporting.panel import export_run
from convscope.analysis.summary import summarise
from convscope.errors import InputError
from convscope.jobs.timing import measure_latency
from convscope.model import Blueprint
from convscope.studies.compression import Outcome, descendants, origin, outcomes
from convscope.units import bytes_text, count_text
from convscope.workspace import Run, Status
from convscope.workspace.lookup import blueprint_of

WAITING_SECONDS = 3


def results(parent: Run, planned: Blueprint | None) -> None:
    everything = workspace().runs.all()
    root = origin({run.id: run for run in everything}, parent)
    children = descendants(everything, root)
    unfinished = [run for run in children if run.status is not Status.FINISHED]
    # Its place is kept when it ends, or what follows would be drawn twice during the timing.
    progress = st.empty()
    if unfinished:
        with progress.container():
            redrawn(lambda: _progress(unfinished), unfinished)
    timing = st.container()
    found = outcomes(workspace(), [root, *children])
    headline, figures = st.container(), st.container()
    featured = _table(found)
    with headline:
        _headline(found[0], featured)
    with figures:
        _figures(parent, planned, found, featured)
    if len(found) > 1:
        if st.toggle(f"Export {plain(featured.run.name)}", key="compress-export"):
            export_run(featured.run)
        with timing:
            _time([each.run for each in found if not each.is_timed])


def _progress(runs: Sequence[Run]) -> None:
    for run in runs:
        run_row(workspace().runs.get(run.id))


def _headline(parent: Outcome, child: Outcome) -> None:
    compared = child is not parent
    hint = "" if compared else " :gray[· its size and latency are measured with its first result]"
    st.markdown(f"**{plain(child.run.name)}**{hint}")
    fewer = f"{100 * child.run.macs / max(1, parent.run.macs):.0f} % of the parent's"
    figures = (
        *(
            (f"Test {name}", f"{score:.1f} %", f"{score - parent.scores[name]:+.1f} points")
            for name, score in child.scores.items()
        ),
        ("ONNX file", _size(child.file_bytes), child.size_against(parent)),
        ("Latency", _time_text(child.milliseconds), child.speed_against(parent)),
        ("MACs an image", count_text(child.run.macs), fewer),
    )  # fmt: skip
    with st.container(horizontal=True):
        for label, value, change in figures:
            shown = change if compared and change else None
            st.metric(label, value, shown, delta_color="off", delta_arrow="off")


def _figures(
    parent: Run, planned: Blueprint | None, found: Sequence[Outcome], featured: Outcome
) -> None:
    columns = st.columns(2 if len(found) > 1 else 1, gap="medium")
    with columns[-1]:
        field = _switch(
            "Layer by layer", {"macs": "MACs by layer", "params": "Parameters by layer"}
        )
        now = summarise(blueprint_of(workspace(), parent))
        charts.show(layer_chart(now, summarise(planned) if planned else None, field))
    if len(found) > 1:
        with columns[0]:
            cost = _switch("Accuracy against", {name: name for name in COSTS})
            charts.show(family_chart(found, featured, cost))


def _switch(label: str, names: dict[str, str]) -> str:
    return st.segmented_control(
        label, list(names), default=next(iter(names)), required=True, key=f"compress-{label}",
        format_func=names.__getitem__, label_visibility="collapsed",
    )  # fmt: skip


def _table(found: Sequence[Outcome]) -> Outcome:
    """The row that is chosen, or else the latest."""
    if len(found) == 1:
        return found[0]
    number = st.column_config.NumberColumn
    event = st.dataframe(
        [
            {
                "": str(position or "parent"),
                "Run": each.run.name,
                **{f"Test {name}": score for name, score in each.scores.items()},
                "File": each.file_bytes and each.file_bytes / 1000,
                "Zipped": each.zipped_bytes and each.zipped_bytes / 1000,
                "Latency": each.milliseconds,
                "MACs": each.run.macs / 1e6,
                "Training": each.run.budget,
            }
            for position, each in enumerate(found)
        ],
        column_config={
            **{f"Test {name}": number(format="%.1f %%") for name in found[0].scores},
            "File": number(format="%,.0f kB"),
            "Zipped": number(format="%,.0f kB"), "Latency": number(format="%.3f ms"),
            "MACs": number(format="%.3g M"),
        },
        placeholder="–", on_select="rerun", selection_mode="single-row",
        key=f"compress-table-{found[0].run.id}-{len(found)}",
    )  # fmt: skip
    st.caption(
        "Latency is ONNX Runtime's for one image on one thread of this machine. A result that has "
        "trained longer than its parent owes some of its accuracy to that."
    )
    return found[next(iter(event.selection.rows), -1)]


def _time(untimed: Sequence[Run]) -> None:
    """Comes last, so that the rest of the page is there meanwhile."""
    failures = st.session_state.setdefault("untimed", {})
    due = {run.structure: run for run in untimed if run.id not in failures}
    if due and workspace().machine_is_busy():
        st.fragment(_await_quiet, run_every=WAITING_SECONDS)()
    elif due:
        for run in due.values():
            try:
                with st.spinner(f"Timing {plain(run.name)}…"):
                    measure_latency(workspace(), queue().local, run)
            except InputError as error:
                failures[run.id] = str(error)
        st.rerun()
    elif untimed:
        st.warning(message(failures[untimed[0].id]), icon=":material/timer_off:")
        st.button("Time them again", on_click=failures.clear)


def _await_quiet() -> None:
    if not workspace().machine_is_busy():
        st.rerun()
    st.caption("Latency is measured as soon as nothing trains.")


def _size(count: int | None) -> str:
    return bytes_text(count) if count else "–"


def _time_text(milliseconds: float | None) -> str:
    return f"{milliseconds:.3g} ms" if milliseconds else "–"
