"""The page list and the server's set-up."""

import streamlit as st
from starlette.middleware import Middleware

from components.common.bare_links import BareLinks
from components.common.frame import show_page
from components.common.guard import guard
from components.common.server import lifespan
from components.sharing.mode import hide_failure

PAGES = {
    "explore": "visibility",
    "build": "account_tree",
    "inspect": "search_insights",
    "data": "photo_library",
    "train": "play_circle",
    "compare": "scatter_plot",
    "features": "grid_view",
    "explain": "center_focus_strong",
    "predict": "batch_prediction",
    "learn": "school",
    "search": "travel_explore",
    "compress": "compress",
}
MENUS = {"search": "Optimise", "compress": "Optimise"}
FIRST = "explore"


def main() -> None:
    sections: dict[str, list[st.Page]] = {}
    for name, icon in PAGES.items():
        path = "first" if name == FIRST else name
        page = st.Page(
            f"pages/{name}.py", title=name.title(), icon=f":material/{icon}:", url_path=path
        )
        sections.setdefault(MENUS.get(name, ""), []).append(page)
    # Streamlit serves the first page at the root alone, and links to it use its name.
    sections[""].append(st.Page(f"pages/{FIRST}.py", title=FIRST.title(), visibility="hidden"))
    show_page(sections)


# Given a function, Streamlit never runs a file in `pages/` without it, even on a deep link.
app = st.App(
    main,
    lifespan=lifespan,
    middleware=[Middleware(guard), Middleware(BareLinks)],
    on_script_error=hide_failure,
)
