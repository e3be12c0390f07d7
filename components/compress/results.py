"""A run against those that were compressed from it."""

from collections.abc import Iterator, Sequence

import streamlit as st

from components.common import charts
from components.common.messages import message, plain, showing_errors
from components.common.run_controls import redrawn, run_row
from components.common.server import session, workspace
from components.compare.controls import offer_controls
from components.compress.figures import COSTS, layer_chart, row_name, show_family
from components.exporting.panel import export_run
from convscope.analysis.summary import summarise
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.studies.compression import (
    Outcome,
    descendants,
    origin,
    outcomes,
    parent_among,
    training_text,
)
from convscope.units import bytes_text, count_text
from convscope.workspace import Run, Status
from convscope.workspace.lookup import blueprint_of
from convscope.workspace.run import Kind

WAITING_SECONDS = 3
RETIME = "compress-retime"
FAILURES = "compress-timing-failures"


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
    headline = st.container()
    figures = st.container()
    line = {parent.id, *(run.id for run in descendants(everything, parent))}
    featured = _table(found) or [each for each in found if each.run.id in line][-1]
    with headline:
        _headline(featured, parent_among(found, featured), found[0])
        if featured.run.kind is Kind.COMPRESS:
            with showing_errors():
                training = training_text(workspace(), featured.run)
                st.caption(message(f"{training} {featured.run.note}"))
            offer_controls([featured.run], key="compress-controls")
    with figures:
        _figures(parent, planned, found, featured)
    if len(found) > 1:
        if st.toggle(f"Export {plain(featured.run.name)}", key="compress-export"):
            export_run(featured.run)
        with timing:
            _time(found)


def _progress(runs: Sequence[Run]) -> None:
    for run in runs:
        run_row(workspace().runs.get(run.id))


def _headline(child: Outcome, parent: Outcome | None, original: Outcome) -> None:
    if parent:
        hint = f"against its parent, {plain(parent.run.name)}"
    else:
        hint = "" if child.file_bytes else "its size and latency are measured with its first result"
    st.markdown(f"**{plain(child.run.name)}**" + (f" :gray[· {hint}]" if hint else ""))
    with st.container(horizontal=True):
        for label, value, change in _metrics(child, parent or child):
            shown = change if parent and change else None
            st.metric(label, value, shown, delta_color="off", delta_arrow="off")
    if parent and parent is not original:
        st.markdown(plain(f"Against the original, {original.run.name}: {child.against(original)}."))


def _metrics(child: Outcome, parent: Outcome) -> Iterator[tuple[str, str, str]]:
    """Each figure's label, its value, and its change from the parent's."""
    for name, score in child.scores.items():
        yield f"Test {name}", f"{score:.1f} %", f"{score - parent.scores[name]:+z.1f} points"
    if child.saves_most_zipped(parent):
        yield "Zipped file", _size(child.zipped_bytes), child.zipped_size_against(parent)
    yield "ONNX file", _size(child.file_bytes), child.size_against(parent)
    yield "Latency", _time_text(child.milliseconds), child.speed_against(parent)
    macs = 100 * child.run.macs / max(1, parent.run.macs)
    yield "MACs an image", count_text(child.run.macs), f"{macs:.0f} % of the parent's"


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
            show_family(found, featured, cost)


def _switch(label: str, names: dict[str, str]) -> str:
    return st.segmented_control(
        label,
        list(names),
        default=next(iter(names)),
        required=True,
        key=f"compress-{label}",
        format_func=names.__getitem__,
        label_visibility="collapsed",
    )


def _table(found: Sequence[Outcome]) -> Outcome | None:
    """Draws the runs' figures, and returns the row that is chosen."""
    if len(found) == 1:
        return None
    marks = {each.run.id: row_name(position) for position, each in enumerate(found)}
    number = st.column_config.NumberColumn
    event = st.dataframe(
        [
            {
                "": marks[each.run.id],
                "Run": each.run.name,
                "Parent": marks.get(each.run.parent or ""),
                **{f"Test {name}": round(score, 1) for name, score in each.scores.items()},
                "File": each.file_bytes and each.file_bytes / 1000,
                "Zipped": each.zipped_bytes and each.zipped_bytes / 1000,
                "Latency": each.milliseconds,
                "MACs": each.run.macs / 1e6,
                "Training": each.run.budget,
            }
            for each in found
        ],
        column_config={
            **{f"Test {name}": number(format="%.1f %%") for name in found[0].scores},
            "File": number(format="%,.0f kB"),
            "Zipped": number(format="%,.0f kB"),
            "Latency": number(format="%.3f ms"),
            "MACs": number(format="%.3g M"),
        },
        placeholder="–",
        on_select="rerun",
        selection_mode="single-row",
        key=f"compress-table-{found[0].run.id}-{len(found)}",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Latency is ONNX Runtime's for one image on one thread of this machine.")
        st.button("Measure again", type="tertiary", on_click=_measure_again, args=[found])
    return next((found[row] for row in event.selection.rows), None)


def _measure_again(found: Sequence[Outcome]) -> None:
    st.session_state[RETIME] = {each.run.id for each in found}
    st.session_state[FAILURES] = {}


def _time(found: Sequence[Outcome]) -> None:
    """Times the runs that are due. It comes last, so that the page is there meanwhile."""
    again = st.session_state.setdefault(RETIME, set())
    failures = st.session_state.setdefault(FAILURES, {})
    wanted = [each.run for each in found if not each.is_timed or each.run.id in again]
    due = [run for run in wanted if run.id not in failures]
    if due and workspace().machine_is_busy():
        st.fragment(_await_quiet, run_every=WAITING_SECONDS)()
    elif due:
        for run in due:
            try:
                with st.spinner(f"Timing {plain(run.name)}…"):
                    session().measure_latency(run)
                again.discard(run.id)
            except InputError as error:
                failures[run.id] = str(error)
        st.rerun()
    elif wanted:
        st.warning(message(failures[wanted[0].id]), icon=":material/timer_off:")


def _await_quiet() -> None:
    if not workspace().machine_is_busy():
        st.rerun()
    st.caption("Latency is measured as soon as nothing trains.")


def _size(count: int | None) -> str:
    return bytes_text(count) if count else "–"


def _time_text(milliseconds: float | None) -> str:
    return f"{milliseconds:.3g} ms" if milliseconds else "–"
