"""Slow work that shows its progress, can be cancelled, is done once, and fits in memory."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.common.server import workspace
from convscope.explain.recent import Recent
from convscope.progress import Progress

QUIET_SECONDS = 0.5
REFRESH_SECONDS = 0.1
KEPT_RESULTS = 100
KEPT_BYTES = 50 * 10**6
Value = TypeVar("Value")

_reserved: Counter[Path] = Counter()  # bytes, by workspace
_released = threading.Condition()


def work_out(label: str, key: Hashable, work: Callable[[Progress], Value]) -> Value | None:
    """Returns the result that `key` stands for, or None if the user cancelled the work."""
    results = st.session_state.setdefault("results", Recent[Any](KEPT_RESULTS, KEPT_BYTES))
    cancelled = st.session_state.setdefault("cancelled", set())
    if key in cancelled:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"{label}: cancelled.", width="content")
            st.button("Start again", f"again{hash(key)}", on_click=lambda: cancelled.discard(key))
        return None
    slot = st.empty()

    def work_with_bar() -> Value:
        try:
            return work(_progress_bar(slot, label, key, lambda: cancelled.add(key)))
        finally:
            slot.empty()

    return results.get(key, work_with_bar)


@contextmanager
def reserving(what: str, estimate: Callable[[], int]) -> Iterator[None]:
    """Keeps work in the server's own process within a visitor's quota of memory.

    Work that is too large is refused. Work that fits only alone waits for the visitor's other
    tabs, so reservations must not be nested.
    """
    limit = workspace().memory_limit
    visitor = workspace().folder
    if math.isinf(limit):  # an estimate takes time
        yield
        return
    needed = estimate()
    workspace().require_memory(what, needed, "Use a smaller network or input.")
    with _released:
        _released.wait_for(lambda: _reserved[visitor] + needed <= limit)
        _reserved[visitor] += needed
    try:
        yield
    finally:
        with _released:
            _reserved[visitor] -= needed
            _released.notify_all()


def _progress_bar(
    slot: DeltaGenerator, label: str, key: Hashable, cancel: Callable[[], None]
) -> Progress:
    """Draws a bar and a Cancel button, once the work has taken long enough."""
    bar = None
    due = time.monotonic() + QUIET_SECONDS

    def report(done: float) -> None:
        """Streamlit ends the script in here once the user has clicked on anything."""
        nonlocal bar, due
        if time.monotonic() < due:
            return
        due = time.monotonic() + REFRESH_SECONDS
        if bar is None:
            row = slot.container(horizontal=True, vertical_alignment="bottom")
            bar = row.progress(0)
            row.button("Cancel", f"cancel{hash(key)}", on_click=cancel)
        bar.progress(min(1.0, done), f"{label}: {100 * done:.0f} %")

    return report
