"""Which network to inspect, and at what size."""

import streamlit as st

from components.common.choices import LIBRARY, choose
from components.common.networks import DRAFT, TYPING_HELP, network_label, network_names, source_of
from convscope.architecture.schema import read_input_shape
from convscope.model import Blueprint
from convscope.units import shape_text


def pick_blueprint() -> Blueprint:
    name = choose(
        "Network", network_names(), LIBRARY, DRAFT,
        format_func=network_label, accept_new_options=True, help=TYPING_HELP, width=290,
    )  # fmt: skip
    own = Blueprint.of(source_of(name))
    shape = st.text_input(
        "Input", shape_text(own.shape), help="Channels × height × width.", width=130
    )
    return Blueprint.of(own.source, read_input_shape(shape), own.labels)
