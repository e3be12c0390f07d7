"""Fetches library weights in the background, so that no page hangs on a dead connection."""

import time
from concurrent.futures import Future, wait
from threading import Thread

import streamlit as st

from components.common.messages import message, show_error
from components.common.server import workspace
from convscope.workspace import Workspace
from convscope.workspace.lookup import find_model

PATIENCE_SECONDS = 3  # enough to read weights that are already on the disk

_fetches: dict[str, Future[None]] = {}


def arrived(name: str) -> bool:
    """Only the first call waits, briefly. A failure is kept until the user tries again."""
    workspace().require_download(name)
    new: Future[None] = Future()
    fetch = _fetches.setdefault(name, new)
    if fetch is new:
        Thread(target=_fetch, args=(workspace(), name, fetch), daemon=True).start()
        wait([fetch], PATIENCE_SECONDS)
    return fetch.done() and fetch.exception() is None


def require(name: str) -> None:
    """Waits for the weights, and ends the page with the reason if they cannot be had."""
    if arrived(name):
        return
    fetch = _fetches[name]
    slot = st.empty()
    start = time.monotonic()
    while not wait([fetch], 0.3).done:  # each redraw lets a click end the wait
        slot.caption(message(f"Downloading `{name}`: {time.monotonic() - start:.0f} s"))
    slot.empty()
    if fetch.exception():
        show_error(str(fetch.exception()))
        _retry_button(name)
        st.stop()


def say_why_missing(name: str) -> None:
    """For a page that shows a starter in its place."""
    if _ended(name) and not arrived(name):
        st.caption(message(f"`{name}` could not be downloaded, so this is a starter that ships."))
        _retry_button(name)
    else:
        st.fragment(_await, run_every=1)(name)


def _await(name: str) -> None:
    st.caption(message(f"Until `{name}` is downloaded, this is a starter that ships."))
    if _ended(name):
        st.rerun()


def _ended(name: str) -> bool:
    fetch = _fetches.get(name)  # another tab may have asked to try again
    return fetch is None or fetch.done()


def _retry_button(name: str) -> None:
    def forget() -> None:
        _fetches.pop(name, None)

    st.button("Try again", f"retry-{name}", on_click=forget, icon=":material/refresh:")


def _fetch(own: Workspace, name: str, fetch: Future[None]) -> None:
    try:
        find_model(own, name)
        fetch.set_result(None)
    except Exception as error:  # whatever it is, a page is waiting to hear of it
        fetch.set_exception(error.with_traceback(None))
