"""The same network as text."""

import streamlit as st

from components.build import actions
from components.common.draft import draft
from convscope.architecture import from_yaml, to_yaml

KEY = "yaml-text"


def yaml_editor() -> None:
    """Text that was refused stays in the box, so that it can be mended."""
    network = draft().network
    shown_for, typed = st.session_state.get("yaml-typed", (None, ""))
    st.session_state[KEY] = typed if shown_for == network else to_yaml(network)
    with st.form("yaml", border=False):
        st.text_area("Architecture", key=KEY, height=460, label_visibility="collapsed")
        st.form_submit_button("Apply", type="primary", on_click=_apply)


def _apply() -> None:
    text = st.session_state[KEY]
    actions.apply(lambda _: from_yaml(text))
    refused = "refusal" in st.session_state
    st.session_state["yaml-typed"] = (draft().network if refused else None, text)
