"""Keeps the page in step with the folder of the user's Python blocks, and says what is wrong."""

import streamlit as st

from components.common.draft import draft
from components.common.messages import message, show_error
from convscope.blocks.own.folder import current_folder

WATCH_SECONDS = 2
SEEN = "blocks-folder"


def own_python() -> None:
    folder = st.session_state[SEEN] = current_folder()
    with st.container():
        for problem in folder.problems:
            show_error(problem.message)
        if reason := draft().outdated:
            for problem in folder.problems:  # it stands just above
                reason = reason.removesuffix(problem.message)
            text = (
                "This network is shown with its blocks as they were, and cannot be trained until "
                f"they are mended or replaced. {reason}"
            )
            st.warning(message(text), icon=":material/history:")
    if folder.path:
        _watch()


@st.fragment(run_every=WATCH_SECONDS)
def _watch() -> None:
    if current_folder() is not st.session_state[SEEN]:
        st.rerun()
