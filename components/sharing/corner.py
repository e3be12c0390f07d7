"""The buttons at the end of the navigation bar."""

from collections.abc import Callable

import streamlit as st

from components.sharing import mode
from components.sharing.links import POPOVER, share
from components.sharing.usage import usage

WIDTH = 360


@st.fragment
def corner(page: str) -> None:
    with st.container(horizontal=True, gap="small", width="content"):
        if quota := mode.quota():
            _popover("Quota", "speed", "quota", lambda: usage(quota))
        _popover("Share", "link", POPOVER, lambda: share(page))


def _popover(label: str, icon: str, key: str, fill: Callable[[], None]) -> None:
    popover = st.popover(
        label, icon=f":material/{icon}:", type="tertiary", on_change="rerun", key=key
    )
    if popover.open:
        with popover, st.container(width=WIDTH):
            fill()
