"""Tabs of which only the open one is worked out."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import streamlit as st

Shown = TypeVar("Shown")


def show_views(views: Mapping[str, Callable[[Shown], None]], shown: Shown, key: str) -> None:
    for tab, show in zip(
        st.tabs(list(views), key=key, on_change="rerun"), views.values(), strict=True
    ):
        if tab.open:
            with tab:
                show(shown)
