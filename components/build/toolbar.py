"""Opening, saving, undoing, and the tools that change the whole network."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from components.build import actions
from components.build.tools import replace_tool, scale_tool
from components.build.yaml_editor import typing_error
from components.common.draft import draft
from components.common.files import file_name
from components.common.messages import collecting_errors, plain
from components.common.server import workspace
from convscope.architecture import Architecture, fit, from_yaml, gallery, to_yaml
from convscope.errors import InputError
from convscope.export.figure import architecture_svg
from convscope.export.python import python_source
from convscope.model import Blueprint
from convscope.workspace import drafts, networks

EMPTY = "An empty network"
SAVE = "save"


def save_if_clicked() -> None:
    """Runs after all callbacks, so that a value typed just before the click is saved too."""
    if not st.session_state.get(SAVE):
        return
    if typing_error():
        actions.refuse("The YAML tab has an error. Mend or discard the typing, and save again.")
    elif networks.is_saved(workspace(), draft().network):
        actions.notify(f"`{draft().network.name}` has no changes to save.")
    else:
        with collecting_errors(actions.refuse):
            draft().save()
            actions.notify(f"Saved as `{draft().network.name}`.")


def toolbar() -> None:
    current = draft()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        st.selectbox(
            "Open",
            [EMPTY, *workspace().networks.all(), *gallery.names()],
            None,
            key="open",
            on_change=_open,
            placeholder="Open a network…",
            label_visibility="collapsed",
            width=220,
        )
        # Never disabled: the server does not know of a value that is still being typed.
        st.button("Save", SAVE, icon=":material/save:")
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


def keep_undo_for_typing() -> None:
    """Leaves Ctrl+Z to a box that is being typed in, where Undo's shortcut would take it."""
    st.html(Path(__file__).with_suffix(".html"), unsafe_allow_javascript=True)


def _open() -> None:
    name = st.session_state.open
    st.session_state.open = None
    if name == EMPTY:
        actions.open_network(lambda: Architecture.from_data({"layers": []}))
    elif name in gallery.names():
        actions.open_network(partial(gallery.load, name))
    elif text := workspace().networks.get(name):
        _open_saved(name, text)


def _open_saved(name: str, text: str) -> None:
    """One that cannot be read, as when a block of it is gone, opens as text to be mended."""
    try:
        from_yaml(text)
    except InputError:
        empty = Architecture.from_data({"name": name, "layers": []})
        actions.open_network(lambda: empty)
        draft().typed[empty] = text
        draft().store()
        st.session_state[actions.TAB] = "YAML"
    else:
        actions.open_network(partial(from_yaml, text))


def _file_tool(network: Architecture) -> None:
    fits = bool(network.layers) and not fit(network).problems and not draft().outdated
    downloads: dict[str, tuple[str, Callable[[], str], bool]] = {
        "YAML": (".yaml", partial(to_yaml, network), True),
        "PyTorch file": (".py", lambda: python_source(Blueprint.of(network)), fits),
        "SVG figure": (".svg", partial(architecture_svg, network), fits),
    }
    for label, (suffix, make, possible) in downloads.items():
        st.download_button(
            f"Download {label}",
            make,
            file_name(network.name, suffix),
            on_click="ignore",
            icon=":material/download:",
            disabled=not possible,
            width="stretch",
        )
    st.file_uploader("Upload YAML", key="yaml-upload", on_change=_upload, max_upload_size=1)
    if network.name in workspace().networks.all():
        st.button(
            "Delete the saved copy",
            icon=":material/delete:",
            on_click=draft().delete_saved,
            type="tertiary",
        )
    _other_drafts(network)


def _other_drafts(network: Architecture) -> None:
    """Offers the unsaved work of other tabs, which may have been closed."""
    own = workspace()
    snapshots = filter(None, (drafts.get(own, tab) for tab in drafts.tabs(own)))
    unsaved = (each for each in snapshots if drafts.is_unsaved(own, each))
    edited = {each.network: each.edited for each in unsaved if each.network != network}
    if not edited:
        return
    with st.expander("Drafts of other tabs"):
        for index, (other, seconds) in enumerate(edited.items()):
            when = time.strftime(", %d %b %H:%M", time.localtime(seconds)) if seconds else ""
            label = f"{plain(other.name)}: {len(other.layers)} layers{when}"
            st.button(label, f"draft-{index}", on_click=_open_draft, args=(other,), type="tertiary")


def _open_draft(network: Architecture) -> None:
    actions.open_network(lambda: network)
    st.session_state["tool-File"] = False


def _upload() -> None:
    def read() -> Architecture:
        try:
            return from_yaml(file.getvalue())
        except InputError as error:
            raise InputError(f"`{file.name}`: {error}") from None

    if file := st.session_state["yaml-upload"]:
        actions.open_network(read)
        st.session_state["tool-File"] = False
