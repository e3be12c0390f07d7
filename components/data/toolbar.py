"""Choosing, adding and deleting data sets."""

import streamlit as st

from components.common.choices import DATA, remember
from components.common.data_picker import pick_data
from components.common.messages import plain
from components.common.server import workspace
from components.common.task_defaults import match_networks_to_data
from components.data.importer import ADDING, importer
from convscope.data.builtin.catalogue import BUILT_IN, DEFAULT
from convscope.data.dataset import DataSet


def data_toolbar() -> str:
    adding = st.session_state.get(ADDING, False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=380):
            reference = pick_data()
        st.button(
            "Close" if adding else "Add your own images",
            icon=":material/close:" if adding else ":material/add_photo_alternate:",
            on_click=st.session_state.update,
            args=({ADDING: not adding},),
        )
        if reference in workspace().data.kept():
            _delete_button(reference)
        st.space("stretch")
        if not adding and st.button("Train on it", type="primary", icon=":material/play_arrow:"):
            match_networks_to_data(reference)
            st.switch_page("pages/train.py")
    if adding:
        with st.container(border=True):
            importer()
    return reference


def opened_data(reference: str) -> DataSet | None:
    """Loads a data set. Returns None while it awaits a download, which the user must ask for."""
    store = workspace().data
    if store.needs_download(reference):
        entry = BUILT_IN[reference]
        place = st.empty()
        with place.container():
            st.info(f"{entry.about} It is downloaded once, and then kept.")
            if not st.button(f"Download {entry.megabytes:,} MB", icon=":material/download:"):
                return None
        with place, st.spinner("Downloading…", show_time=True):
            store.load(reference)
        st.rerun()
    with st.spinner("Reading the images…", show_time=True):
        return store.load(reference)


def _delete_button(name: str) -> None:
    with st.popover("Delete", icon=":material/delete:", key=f"delete-{name}"):
        st.markdown(f"Delete **{plain(name)}**? Its runs and your original files stay.")
        if st.button("Delete the data set", type="primary"):
            workspace().data.delete(name)
            remember(DATA, DEFAULT)
            st.rerun()
