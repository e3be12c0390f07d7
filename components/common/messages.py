"""Shows users' words as text, wherever Streamlit or Plotly would read them as markup."""

import html
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from components.common.server import public
from convscope.errors import InputError, first_line

WORD_JOINER = "\u2060"


def plain(text: str) -> str:
    """For labels, captions and anything else that takes Markdown."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))
    # Emoji codes and web addresses are found after the escapes are undone.
    return re.sub(r"(:|@|www)(?=\S)", rf"\1{WORD_JOINER}", escaped)


def message(text: str) -> str:
    """One of the engine's messages, in which only `backticks` are markup."""
    pieces = re.split(r"`([^`]+)`", " ".join(public(text).split()))
    return "".join(
        f"`{piece}`" if position % 2 else re.sub(r"\S+", lambda word: plain(word[0]), piece)
        for position, piece in enumerate(pieces)
    )


def chart_text(text: str) -> str:
    """For Plotly, which reads some HTML, and `%{…}` in hover templates."""
    return html.escape(text, quote=False).replace("%{", f"%{WORD_JOINER}{{")


def show_error(text: str) -> None:
    st.error(message(text), icon=":material/error:")


@contextmanager
def showing_errors() -> Iterator[None]:
    """Ends the block with one message, where it stands, if the user's input cannot be used."""
    try:
        yield
    except InputError as error:
        show_error(str(error))
    except sqlite3.OperationalError as error:
        show_error(f"The workspace cannot be written to: {first_line(error)}.")


@contextmanager
def reporting_errors() -> Iterator[None]:
    """The same for callbacks, which have no place on the page."""
    try:
        yield
    except InputError as error:
        st.toast(message(str(error)), icon=":material/error:", duration="long")
