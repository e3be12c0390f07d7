"""The page list and the server's set-up."""

import streamlit as st
from starlette.middleware import Middleware

from components.common.frame import show_page
from components.common.guard import guard
from components.common.server import lifespan
from components.sharing.mode import hide_failure

PAGES = {
    "build": "account_tree",
    "inspect": "search_insights",
    "data": "photo_library",
    "train": "play_circle",
    "compare": "scatter_plot",
    "features": "grid_view",
    "explain": "center_focus_strong",
    "predict": "batch_prediction",
    "search": "travel_explore",
    "compress": "compress",
    "learn": "school",
}


def main() -> None:
    pages = [
        st.Page(f"pages/{name}.py", title=name.title(), icon=f":material/{icon}:")
        for name, icon in PAGES.items()
    ]
    show_page(pages)


# Given a function, Streamlit never runs a file in `pages/` without it, even on a deep link.
app = st.App(main, lifespan=lifespan, middleware=[Middleware(guard)], on_script_error=hide_failure)
