"""Starting a ready-made study, and its measured figures beside the quoted ones."""

from collections.abc import Callable

import streamlit as st

from components.common.choices import choose
from components.common.data_picker import pick_data
from components.common.messages import plain, showing_errors
from components.common.run_controls import redrawn
from components.common.server import session, workspace
from convscope.api.requests import StudyRequest
from convscope.studies.arms import arm_results, latest_runs
from convscope.studies.ready_made import Study, shipped_study, study_names
from convscope.units import count_text
from convscope.workspace import Run
from convscope.workspace.run import Kind

FIRST_OFFERED = "google2net-table7"
COLUMNS = (4, 2.4, 1.3, 1.3, 1.1)
REDRAW_SECONDS = 3


def ready_made_row(watch: Callable[[Run], None]) -> Study:
    """In place of the row that picks networks."""
    wide, middle, short, shorter, last = st.columns(COLUMNS, vertical_alignment="bottom")
    with wide:
        name = choose("Study", study_names(), "ready-made", FIRST_OFFERED, format_func=_label)
    study = shipped_study(name)
    with middle:
        data = pick_data(remember_as=f"data-{name}", default=study.data)
    own = study.options.get("epochs")
    epochs = short.number_input(
        "Epochs",
        0.01,
        10_000.0,
        own and float(own),
        1.0,
        "%g",
        key=f"epochs-{name}",
        placeholder="auto",
        persist_state="session",
    )
    seeds = shorter.number_input(
        "Seeds", 1, 20, study.seeds, key=f"seeds-{name}", persist_state="session"
    )
    pressed = last.button("Train", type="primary", icon=":material/play_arrow:", width="stretch")
    with st.container(), showing_errors():
        if pressed:
            request = StudyRequest(study, data, range(seeds), {"epochs": epochs} if epochs else {})
            with st.spinner("Checking the arms…"):
                watch(session().submit(request)[0])
    return study


def ready_made_results(study: Study) -> None:
    st.markdown(f"**{plain(study.title)}**  \n{plain(study.about)}")
    redrawn(lambda: _table(study), seconds=REDRAW_SECONDS)


def _label(name: str) -> str:
    study = shipped_study(name)
    return f"{study.paper}: {study.title}" if study.paper else study.title


def _table(study: Study) -> None:
    runs = latest_runs(workspace().runs.all(), study)
    if any(run.status.active for run in runs):
        trained = [run for run in runs if run.kind is not Kind.BRANCHES]
        ended = sum(not run.status.active for run in trained)
        st.progress(ended / len(trained), f"{ended} of {len(trained)} runs have ended.")
    results = arm_results(runs, workspace())
    rows = [
        {
            "Arm": result.entry.name,
            "Measured": result.entry.accuracy_text,
            "Quoted": result.quoted,
            "Against the first": result.outcome,
            "Parameters": count_text(result.entry.run.params),
            "MACs": count_text(result.entry.run.macs),
        }
        for result in results
    ]
    measured = {result.entry.name for result in results}
    rows += [
        {"Arm": arm.name, "Measured": "not yet", "Quoted": arm.quoted}
        for arm in study.arms
        if arm.name not in measured
    ]
    st.dataframe(rows, height="content", row_height=28, placeholder="")
    if results:
        st.caption(plain(results[0].caption))
    else:
        st.caption(f"Train runs each of these {len(study.arms)} arms with every seed.")
