"""The same network as text. Typing is applied as soon as the box is left."""

from contextlib import suppress

import streamlit as st

from components.build import actions
from components.common.draft import draft
from components.common.messages import show_error
from convscope.architecture import from_yaml, to_yaml
from convscope.errors import InputError

KEY = "yaml-text"


def yaml_editor() -> None:
    """Text with an error stays in the box, so that it can be mended."""
    current = draft()
    st.session_state[KEY] = current.typed.get(current.network, to_yaml(current.network))
    st.text_area(
        "Architecture", key=KEY, height=460, label_visibility="collapsed", on_change=_apply
    )
    st.button("Apply", type="primary")  # leaving the box does the work


def unapplied_typing() -> None:
    """Says why the YAML tab's text is not the network that is shown."""
    with st.container():
        if error := typing_error():
            show_error(f"The text on the YAML tab is not applied. {error}")
            st.button("Discard the typing", on_click=_discard)


def typing_error() -> str | None:
    current = draft()
    if current.network in current.typed:
        try:
            from_yaml(current.typed[current.network])
        except InputError as error:
            return str(error)
    return None


def _apply() -> None:
    current = draft()
    text = st.session_state[KEY]
    with suppress(InputError):
        network = from_yaml(text)
        current.typed.pop(current.network, None)
        actions.adopt(network)
    current.typed[current.network] = text
    current.store()


def _discard() -> None:
    draft().typed.pop(draft().network, None)
    draft().store()
