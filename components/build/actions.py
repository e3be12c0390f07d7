"""What the Build page does in callbacks, before it is drawn, so that one run shows the result."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from components.common.draft import draft
from components.common.messages import message, show_error
from components.common.server import workspace
from convscope.architecture import Architecture, edits
from convscope.architecture.definitions import installed, with_own
from convscope.architecture.own_blocks import with_block
from convscope.blocks import Entry
from convscope.errors import InputError
from convscope.workspace.networks import own_blocks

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
        refuse(str(error))
        return
    draft().edit(after)
    known = {layer.id for layer in before.layers}
    added = [layer.id for layer in after.layers if layer.id not in known]
    if len(added) == 1:
        select(*added)


def adopt(network: Architecture) -> None:
    apply(lambda _: network)


def available_blocks() -> dict[str, Entry]:
    """Returns the catalogue, and the user's own blocks from this and every saved network."""
    network = draft().network
    return with_own(own_blocks(workspace(), network), installed() | network.python_blocks)


def with_definition(block: str) -> Architecture:
    """Returns the network, with the definition of `block` if that is from another network."""
    network = draft().network
    return with_block(network, block, own_blocks(workspace(), network))


def add_block(block: str, position: int | None = None) -> None:
    """Adds a layer. With no position it goes after the selected one, and before the classifier."""
    network = draft().network
    if position is None:
        position = edits.default_position(network)
        if chosen := selection():
            position = min(position, network.index(chosen[-1]) + 1)
    apply(lambda _: edits.insert(with_definition(block), position, block))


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
        refuse(str(error))
        return
    select()
    st.session_state[TAB] = "Canvas"
    if kept:
        notify(f"Your unsaved network was kept as `{kept}`.")


def refuse(reason: str) -> None:
    st.session_state.refusal = reason


def notify(text: str) -> None:
    st.session_state.notice = text


def show_outcome() -> None:
    with st.container():  # always there, so that what follows is not rebuilt
        if refusal := st.session_state.pop("refusal", None):
            show_error(f"{refusal} Nothing was changed.")
        if notice := st.session_state.pop("notice", None):
            st.toast(message(notice))
