"""Opening, saving, undoing, and the tools that change the whole network."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from components.build import actions
from components.build.tools import replace_tool, scale_tool
from components.common.choices import SAVED_AS, remember, remembered
from components.common.draft import draft
from components.common.files import file_name
from components.common.server import workspace
from convscope.architecture import Architecture, fit, from_yaml, gallery, to_yaml
from convscope.errors import InputError
from convscope.export.figure import architecture_svg
from convscope.export.python import python_source
from convscope.model import Blueprint
from convscope.workspace import networks

EMPTY = "An empty network"


def toolbar() -> None:
    current, saved = draft(), workspace().networks.all()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        st.selectbox(
            "Open", [EMPTY, *saved, *gallery.names()], None, key="open", on_change=_open,
            placeholder="Open a network…", label_visibility="collapsed", width=220,
        )  # fmt: skip
        is_saved = networks.is_saved(workspace(), current.network)
        st.button("Save", icon=":material/save:", on_click=_save, disabled=is_saved)
        st.button(
            "Undo",
            icon=":material/undo:",
            on_click=current.undo,
            disabled=not current.past,
            shortcut="Mod+Z",
        )
        st.button(
            "Redo",
            icon=":material/redo:",
            on_click=current.redo,
            disabled=not current.future,
            shortcut="Mod+Y",
        )
        tools = {
            "Replace": ("find_replace", replace_tool),
            "Scale": ("open_in_full", scale_tool),
            "File": ("folder_open", _file_tool),
        }
        for label, (icon, tool) in tools.items():
            popover = st.popover(
                label, icon=f":material/{icon}:", on_change="rerun", key=f"tool-{label}"
            )
            if popover.open:
                with popover:
                    tool(current.network)


def _open() -> None:
    name, st.session_state.open = st.session_state.open, None
    if name == EMPTY:
        actions.open_network(lambda: Architecture.from_data({"layers": []}))
    elif name in gallery.names():
        actions.open_network(partial(gallery.load, name))
    elif text := workspace().networks.get(name):
        actions.open_network(partial(from_yaml, text))
        remember(SAVED_AS, name)


def _save() -> None:
    saved = networks.save(workspace(), draft().network, replacing=remembered(SAVED_AS))
    remember(SAVED_AS, saved.name)
    actions.adopt(saved)
    actions.notify(f"Saved as `{saved.name}`.")


def _file_tool(network: Architecture) -> None:
    fits = bool(network.layers) and not fit(network).problems
    downloads: dict[str, tuple[str, Callable[[], str], bool]] = {
        "YAML": (".yaml", partial(to_yaml, network), True),
        "PyTorch file": (".py", lambda: python_source(Blueprint.of(network)), fits),
        "SVG figure": (".svg", partial(architecture_svg, network), fits),
    }
    for label, (suffix, make, possible) in downloads.items():
        st.download_button(
            f"Download {label}", make, file_name(network.name, suffix), on_click="ignore",
            icon=":material/download:", disabled=not possible, width="stretch",
        )  # fmt: skip
    st.file_uploader("Upload YAML", key="yaml-upload", on_change=_upload, max_upload_size=1)
    if network.name in workspace().networks.all():
        forget = partial(workspace().networks.delete, network.name)
        st.button(
            "Delete the saved copy", icon=":material/delete:", on_click=forget, type="tertiary"
        )


def _upload() -> None:
    def read() -> Architecture:
        try:
            return from_yaml(file.getvalue())
        except InputError as error:
            raise InputError(f"`{file.name}`: {error}") from None

    if file := st.session_state["yaml-upload"]:
        actions.open_network(read)
        st.session_state["tool-File"] = False
