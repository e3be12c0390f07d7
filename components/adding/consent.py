"""Shows code that has come from elsewhere, and asks whether it may run."""

from collections.abc import Callable

import streamlit as st

from components.common.messages import plain
from convscope.usercode import Files
from convscope.usercode.trust import visible

TALLEST = 320  # pixels, past which a file scrolls
LINES_THAT_FIT = 14


def ask_to_trust(
    what: str, files: Files, accept: Callable[[], None], decline: Callable[[], None]
) -> None:
    with st.container(border=True):
        st.warning(
            f"{plain(what)} carries Python code. None of it has run. It could do anything that you "
            "can on this machine, so read it first.",
            icon=":material/shield:",
        )
        for path, text in files.items():
            st.caption(plain(visible(path)))
            is_long = text.count("\n") > LINES_THAT_FIT
            st.code(visible(text), wrap_lines=True, height=TALLEST if is_long else "content")
        with st.container(horizontal=True):
            st.button("Trust this code and import", on_click=accept)
            st.button("Do not import", type="primary", on_click=decline)
