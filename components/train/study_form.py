"""What to train, and the button that starts it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.common.choices import DATA, NETWORKS, RUN, following, remember, remembered
from components.common.data_picker import pick_data
from components.common.messages import showing_errors
from components.common.networks import (
    DRAFT,
    FROM_RUN,
    TYPING_HELP,
    start_labels,
    start_of,
)
from components.common.server import session, workspace
from components.common.task_defaults import match_data_to_networks
from components.train.ready_made import COLUMNS, ready_made_results, ready_made_row
from components.train.recipe_form import current_recipe, epochs_input, recipe_form, recipe_summary
from components.train.variants_form import variants_form
from convscope.api.requests import TrainRequest
from convscope.sources import Source
from convscope.workspace import Run
from convscope.workspace.lookup import Start

TAB, STUDY = "train-tab", "study"
MOST_RUNS_OFFERED = 50


def study_form() -> None:
    row = st.container()
    switches = st.container(horizontal=True)
    below = st.container()
    ready_made = switches.toggle(
        "Ready-made studies",
        key="show-ready-made",
        persist_state="session",
        help="A paper's table, repeated over several seeds beside the paper's own figures.",
    )
    if ready_made:
        with row:
            study = ready_made_row(watch)
        with below.container(border=True):
            ready_made_results(study)
    else:
        _own_study(row, switches, below)


def _own_study(row: DeltaGenerator, switches: DeltaGenerator, below: DeltaGenerator) -> None:
    wide, middle, short, shorter, last = row.columns(COLUMNS, vertical_alignment="bottom")
    with wide:
        names = _pick_networks()
        match_data_to_networks(names)
    with middle:
        data = pick_data()
    with short:
        epochs_input()
    help = "Runs for each network. Three or more show whether a difference is only noise."
    seeds = shorter.number_input(
        "Seeds", 1, 20, help=help, **following("seeds", remembered("seeds", 1))
    )
    pressed = last.button(
        "Train", type="primary", icon=":material/play_arrow:", width="stretch", disabled=not names
    )
    with below, showing_errors():
        with switches:
            recipe = st.toggle(recipe_summary(), key="show-recipe")
            varied = st.toggle("Variants", key="show-variants")
        recipe_panel = st.container(border=True) if recipe else None
        starts: list[Start] = [start_of(name) for name in names]
        if varied:
            with st.container(border=True):
                blocks = (start.architecture for start in starts if isinstance(start, Source))
                starts += variants_form(next(blocks, None))
        if recipe_panel:
            with recipe_panel:
                recipe_form(starts, data)
        if pressed:
            runs = session().submit(TrainRequest(starts, data, current_recipe(), range(seeds)))
            remember(DATA, data)
            watch(runs[0])


def watch(run: Run) -> None:
    """Makes a run the current one, and shows its study live."""
    remember(RUN, run.id)
    remember(STUDY, run.study)
    st.session_state[TAB] = "Live"


def _pick_networks() -> list[str]:
    runs = {FROM_RUN + run.id: run for run in workspace().runs.finished()}
    remembered_names = remembered(NETWORKS, [DRAFT])
    chosen = [name for name in remembered_names if name in runs or not name.startswith(FROM_RUN)]
    offered = [*runs][:MOST_RUNS_OFFERED] + [name for name in chosen if name in runs]
    labels = start_labels(runs[name] for name in offered)
    return st.multiselect(
        "Networks",
        dict.fromkeys([*labels, *chosen]),
        format_func=lambda name: labels.get(name, name),
        accept_new_options=True,
        help=f"Library networks and runs start from their trained weights. {TYPING_HELP}",
        **following(NETWORKS, chosen),
    )
