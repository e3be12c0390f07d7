"""What the Build page does in callbacks, before it is drawn, so that one run shows the result."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from components.common.choices import SAVED_AS, remember
from components.common.draft import draft
from components.common.messages import message, show_error
from convscope.architecture import Architecture, edits
from convscope.errors import InputError

TAB = "build-tab"


def selection() -> list[str]:
    """The ids of the selected layers, in the network's order."""
    chosen = st.session_state.get("selection", ())
    return [layer.id for layer in draft().network.layers if layer.id in chosen]


def select(*layer_ids: str) -> None:
    st.session_state.selection = layer_ids


def apply(edit: Callable[..., Architecture], *arguments: Any, **options: Any) -> None:
    """Makes an edit. A layer that it adds becomes the selected one; a refusal changes nothing."""
    before = draft().network
    try:
        after = edit(before, *arguments, **options)
    except InputError as error:
        st.session_state.refusal = str(error)
        return
    draft().edit(after)
    known = {layer.id for layer in before.layers}
    if len(added := [layer.id for layer in after.layers if layer.id not in known]) == 1:
        select(*added)


def adopt(network: Architecture) -> None:
    apply(lambda _: network)


def add_block(block: str, position: int | None = None) -> None:
    """With no position it goes after the selected layer, but never after the classifier."""
    network = draft().network
    if position is None:
        position = edits.default_position(network)
        if chosen := selection():
            position = min(position, network.index(chosen[-1]) + 1)
    apply(edits.insert, position, block)


def delete(*layer_ids: str) -> None:
    def without(network: Architecture) -> Architecture:
        for layer_id in layer_ids:
            network = edits.delete(network, layer_id)
        return network

    apply(without)


def open_network(load: Callable[[], Architecture]) -> None:
    try:
        kept = draft().open(load())
    except InputError as error:
        st.session_state.refusal = str(error)
        return
    select()
    remember(SAVED_AS, None)
    st.session_state[TAB] = "Canvas"
    if kept:
        notify(f"Your unsaved network was kept as `{kept}`.")


def notify(text: str) -> None:
    st.session_state.notice = text


def show_outcome() -> None:
    with st.container():  # always there, so that what follows is not rebuilt
        if refusal := st.session_state.pop("refusal", None):
            show_error(f"{refusal} Nothing was changed.")
        if notice := st.session_state.pop("notice", None):
            st.toast(message(notice))
