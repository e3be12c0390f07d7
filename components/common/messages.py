"""Shows users' words as text, wherever Streamlit or Plotly would read them as markup."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import streamlit as st

from components.common.server import public
from convscope.charts.base import WORD_JOINER
from convscope.charts.base import chart_text as chart_text
from convscope.errors import InputError, first_line
from convscope.files import default_folder, writing_in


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


def show_error(text: str) -> None:
    st.error(message(text), icon=":material/error:")


@contextmanager
def collecting_errors(tell: Callable[[str], object]) -> Iterator[None]:
    """Ends the block with one message if the user's input cannot be used, or cannot be stored."""
    try:
        with writing_in(default_folder()):
            yield
    except InputError as error:
        tell(str(error))
    except sqlite3.OperationalError as error:
        tell(f"The workspace cannot be written to: {first_line(error)}.")


def showing_errors() -> AbstractContextManager[None]:
    """The message is shown where the block stands."""
    return collecting_errors(show_error)


def reporting_errors() -> AbstractContextManager[None]:
    """For callbacks, which have no place on the page."""
    return collecting_errors(
        lambda text: st.toast(message(text), icon=":material/error:", duration="long")
    )
