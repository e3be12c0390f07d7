"""What surrounds every page."""

import streamlit as st

from components.common.messages import showing_errors
from components.common.server import starting
from convscope.resources import ASSETS


def show_page(pages: list[st.Page]) -> None:
    st.set_page_config(page_icon=(ASSETS / "icon.svg").read_text(), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · Convscope")
    st.html(ASSETS / "style.css")
    with showing_errors():
        if not starting().done():
            heading(page.title, "Loading PyTorch, which takes a few seconds…")
            st.skeleton(height=420)
            starting().result()
            st.rerun()
        page.run()


def heading(title: str, lead: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", key="heading"):
        st.title(title, anchor=False, width="content")
        st.caption(lead)
