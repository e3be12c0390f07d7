"""Which network to inspect, and at what size."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.adding.details import details_popover
from components.adding.dialog import add_button
from components.common.choices import LIBRARY, choose
from components.common.messages import plain
from components.common.networks import DRAFT, TYPING_HELP, network_label, network_names, source_of
from components.common.server import workspace
from convscope.architecture.schema import read_input_shape
from convscope.model import Blueprint
from convscope.units import shape_text
from convscope.workspace.added import added_runs
from convscope.workspace.lookup import blueprint_of
from convscope.workspace.run import Kind


def pick_blueprint(beside: DeltaGenerator) -> Blueprint:
    """The controls for the user's own models go `beside`."""
    derived = {
        run.id: run.label
        for run in workspace().runs.finished()
        if run.kind in (Kind.ADDED, Kind.BRANCHES, Kind.COMPRESS)
    }
    added = {run.id: run for run in added_runs(workspace())}
    name = choose(
        "Network",
        [DRAFT, *added, *network_names()[1:], *(id for id in derived if id not in added)],
        LIBRARY,
        DRAFT,
        format_func=lambda name: derived.get(name) or network_label(name),
        accept_new_options=True,
        help=TYPING_HELP,
        width=290,
    )
    run = workspace().runs.find(name.strip())
    own = blueprint_of(workspace(), run) if run else Blueprint.of(source_of(name))
    usual = shape_text(own.shape)
    about = "Channels × height × width."
    # The key makes it another box for each network, so that a typed size does not carry over.
    shape = st.text_input("Input", usual, key=f"input-{name}-{usual}", help=about, width=130)
    with beside:
        add_button()
        if name in added:
            details_popover(added[name])
    return own.resized(read_input_shape(shape))


def compression_note(blueprint: Blueprint) -> None:
    if blueprint.history:
        graph = " The graph shows its layers without the INT8 conversions." * blueprint.quantised
        st.caption(f"Compressed: {plain(blueprint.history)}.{graph}")
