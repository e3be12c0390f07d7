"""What to train, and the button that starts it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.common.choices import DATA, NETWORKS, RUN, following, remember, remembered
from components.common.data_picker import pick_data
from components.common.messages import showing_errors
from components.common.networks import (
    DRAFT,
    TYPING_HELP,
    start_labels,
    start_of,
)
from components.common.server import queue, workspace
from components.common.suiting import suit_data_to
from components.train.ready_made import COLUMNS, ready_made_results, ready_made_row
from components.train.recipe_form import current_recipe, epochs_input, recipe_form, recipe_summary
from components.train.variants_form import variants_form
from convscope.jobs.kinds.train.planning import plan_study
from convscope.workspace import Run

TAB, STUDY = "train-tab", "study"
MOST_RUNS_OFFERED = 50


def study_form() -> None:
    row, switches, below = st.container(), st.container(horizontal=True), st.container()
    ready_made = switches.toggle(
        "Ready-made studies", key="show-ready-made", persist_state="session",
        help="A paper's table, repeated over several seeds beside the paper's own figures.",
    )  # fmt: skip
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
        suit_data_to(names := _pick_networks())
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
        if recipe:
            with st.container(border=True):
                recipe_form()
        sources = [start_of(name) for name in names]
        if varied:
            with st.container(border=True):
                sources += variants_form(next((s for s in sources if not isinstance(s, Run)), None))
        if pressed:
            local = queue().workers.local
            runs = queue().submit(
                plan_study(workspace(), sources, data, current_recipe(), range(seeds), local=local)
            )
            remember(DATA, data)
            watch(runs[0])


def watch(run: Run) -> None:
    """Makes a run the current one, and shows its study live."""
    remember(RUN, run.id)
    remember(STUDY, run.study)
    st.session_state[TAB] = "Live"


def _pick_networks() -> list[str]:
    labels = start_labels(workspace().runs.finished()[:MOST_RUNS_OFFERED])
    chosen = remembered(NETWORKS, [DRAFT])
    return st.multiselect(
        "Networks", dict.fromkeys([*labels, *chosen]),
        format_func=lambda name: labels.get(name, name),
        accept_new_options=True, **following(NETWORKS, chosen),
        help=f"Library networks and runs start from their trained weights. {TYPING_HELP}",
    )  # fmt: skip
