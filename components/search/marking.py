"""Choosing ready-made spaces, and marking a network's options by hand."""

from collections.abc import Sequence

import streamlit as st

from components.common.choices import following, remember, remembered
from components.common.messages import reporting_errors
from convscope.architecture import Architecture
from convscope.search.networks.marks import BLOCK, options_of, read_marks, suggested, value_text
from convscope.search.networks.ready_made import DEFAULT_SPACES, SPACES
from convscope.search.networks.space import Space


def pick_spaces() -> list[str]:
    return st.pills(
        "Ready-made spaces",
        SPACES,
        selection_mode="multi",
        format_func=str.capitalize,
        label_visibility="collapsed",
        wrap=True,
        **following("search-spaces", remembered("search-spaces", list(DEFAULT_SPACES))),
    )


def own_marks(net: Architecture) -> list[str]:
    return remembered(_home(net), [])


def marks_form(net: Architecture, spaces: Sequence[str]) -> None:
    first, second, third, last = st.columns([3.4, 1.8, 3.4, 1.1], vertical_alignment="bottom")
    labels = {layer.id: f"{layer.id} ({layer.block})" for layer in net.layers}
    layers = first.multiselect(
        "Layers", labels, format_func=labels.__getitem__, help="They all take the same value."
    )
    options = options_of(net, layers)
    option = second.selectbox("Option", [*options, BLOCK], disabled=not layers)
    values = third.multiselect(
        "Values",
        suggested(net, layers, option) if layers else [],
        accept_new_options=True,
        placeholder="Choose or type values",
        disabled=not layers,
        help=options[option].help.text or None if option in options else None,
    )
    rule = f"{'+'.join(layers)}.{option}={','.join(values)}"
    last.button("Add mark", on_click=_add, args=(net, rule), disabled=not values, width="stretch")
    st.multiselect(
        "Your marks",
        own_marks(net),
        accept_new_options=True,
        placeholder="Add one above, or type one such as conv.kernel=3,5",
        **following(_home(net), own_marks(net)),
    )
    for name in spaces:
        st.caption(f"**{name.capitalize()}**: {SPACES[name][1]}.")
    if marks := Space.of(net, spaces, own_marks(net)).marks:
        rows = [
            {
                "Layers": mark.layers,
                "Option": mark.option,
                "Values": [*map(value_text, mark.values)],
            }
            for mark in marks
        ]
        st.dataframe(rows, height="content" if len(rows) <= 6 else 250)


def _add(net: Architecture, rule: str) -> None:
    with reporting_errors():
        (mark,) = read_marks(net, [rule])
        others = [own for own in own_marks(net) if not own.startswith(f"{mark.name}=")]
        remember(_home(net), [*others, mark.rule])


def _home(net: Architecture) -> str:
    return f"search-marks:{net.name}"
