"""Slow work that shows its progress, can be cancelled, and is not done twice."""

import time
from collections.abc import Callable, Hashable
from typing import TypeVar

import streamlit as st

from convscope.progress import Progress

QUIET_SECONDS, REFRESH_SECONDS = 0.5, 0.1
KEPT_RESULTS = 100
Value = TypeVar("Value")


def work_out(label: str, key: Hashable, work: Callable[[Progress], Value]) -> Value | None:
    """The result that `key` stands for, or None if the user cancelled it."""
    results = st.session_state.setdefault("results", {})
    cancelled = st.session_state.setdefault("cancelled", set())
    if key in cancelled:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"{label}: cancelled.", width="content")
            st.button("Start again", f"again{hash(key)}", on_click=lambda: cancelled.discard(key))
        return None
    slot = st.empty()
    if key not in results:
        bar, due = None, time.monotonic() + QUIET_SECONDS

        def report(done: float) -> None:
            """Streamlit ends the script in here once the user has clicked on anything."""
            nonlocal bar, due
            if time.monotonic() < due:
                return
            due = time.monotonic() + REFRESH_SECONDS
            if bar is None:
                row = slot.container(horizontal=True, vertical_alignment="bottom")
                bar = row.progress(0)
                row.button("Cancel", f"cancel{hash(key)}", on_click=lambda: cancelled.add(key))
            bar.progress(min(1.0, done), f"{label}: {100 * done:.0f} %")

        try:
            results[key] = work(report)
        finally:
            slot.empty()
    results[key] = result = results.pop(key)  # the latest used is the last to go
    for stale in list(results)[:-KEPT_RESULTS]:
        del results[stale]
    return result
