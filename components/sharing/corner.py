"""The buttons at the end of the navigation bar."""

from collections.abc import Callable

import streamlit as st

from components.common.messages import message
from components.common.server import workspace
from components.sharing import mode
from components.sharing.links import POPOVER, share
from components.sharing.usage import usage

WIDTH = 360


@st.fragment
def corner(page: str) -> None:
    _show_notices()
    with st.container(horizontal=True, gap="small", width="content"):
        if quota := mode.quota():
            _popover("Quota", "speed", "quota", lambda: usage(quota))
        _popover("Share", "link", POPOVER, lambda: share(page))


def _show_notices() -> None:
    """Tells the user once what has happened to their workspace, such as a rebuilt database."""
    notices = workspace().notices
    for key, text in notices.all().items():
        st.toast(message(text), icon=":material/build:", duration="infinite")
        notices.delete(key)


def _popover(label: str, icon: str, key: str, fill: Callable[[], None]) -> None:
    popover = st.popover(
        label, icon=f":material/{icon}:", type="tertiary", on_change="rerun", key=key
    )
    if popover.open:
        with popover, st.container(width=WIDTH):
            fill()
