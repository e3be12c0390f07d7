"""Which network to inspect, and at what size."""

import streamlit as st

from components.common.choices import LIBRARY, choose
from components.common.messages import plain
from components.common.networks import DRAFT, TYPING_HELP, network_label, network_names, source_of
from components.common.server import workspace
from convscope.architecture.schema import read_input_shape
from convscope.model import Blueprint
from convscope.units import shape_text
from convscope.workspace.lookup import blueprint_of
from convscope.workspace.run import Kind


def pick_blueprint() -> Blueprint:
    derived = {
        run.id: run.label
        for run in workspace().runs.finished()
        if run.kind in (Kind.BRANCHES, Kind.COMPRESS)
    }
    name = choose(
        "Network",
        [*network_names(), *derived],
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
    return own.resized(read_input_shape(shape))


def compression_note(blueprint: Blueprint) -> None:
    if blueprint.history:
        graph = " The graph shows its layers without the INT8 conversions." * blueprint.quantised
        st.caption(f"Compressed: {plain(blueprint.history)}.{graph}")
