"""What surrounds every page."""

from pathlib import Path

import streamlit as st

from components.common.messages import showing_errors
from components.common.server import starting
from components.sharing import mode
from convscope.errors import InputError
from convscope.resources import ASSETS

SIGNED_OUT = "This server has a new access code. Reload the page, and enter it."


def show_page(sections: dict[str, list[st.Page]]) -> None:
    """The pages under "" stand in the bar, and each other section is a menu."""
    st.set_page_config(page_icon=(ASSETS / "icon.svg").read_text(), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    page = st.navigation(sections, position="top")
    st.set_page_config(page_title=f"{page.title} · Convscope")
    st.html(ASSETS / "style.css")
    st.html(Path(__file__).with_suffix(".css"))
    with showing_errors():
        if mode.quota() and not mode.access().is_admitted(mode.visitor_id()):
            raise InputError(SIGNED_OUT)
        if not starting().done():
            heading(page.title, "Loading PyTorch, which takes a few seconds…")
            st.skeleton(height=420)
            starting().result()
            st.rerun()
        _sharing(page.title.lower())
        with st.container(key="waiting").spinner(f"Working on {page.title}…", show_time=True):
            page.run()


def heading(title: str, lead: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", key="heading"):
        st.title(title, anchor=False, width="content")
        st.caption(lead)


def _sharing(page: str) -> None:
    """These import the engine, which the first drawing must not wait for."""
    from components.common.tab import identify_tab
    from components.sharing.corner import corner
    from components.sharing.links import follow_link

    follow_link(page)
    with st.container(key="corner", gap=None):
        corner(page)
        identify_tab()
        st.html(Path(__file__).with_suffix(".html"), unsafe_allow_javascript=True)
