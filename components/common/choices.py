"""Choices that follow the user from page to page, and over a refresh."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from components.common.server import workspace

DATA, RUN, LIBRARY = "data", "run", "library"
NETWORKS = "networks"  # those to train


def remembered(name: str, default: Any = None) -> Any:
    choices = st.session_state.setdefault("choices", {})
    if name not in choices:
        choices[name] = json.loads(workspace().choices.get(name) or "null")
    return default if choices[name] is None else choices[name]


def remember(name: str, value: Any) -> None:
    """`value` is plain JSON."""
    if remembered(name) != value:
        st.session_state.choices[name] = value
        with suppress(sqlite3.OperationalError):  # on a full disk it lasts for this visit
            workspace().choices.put(name, json.dumps(value))


def following(name: str, value: Any) -> dict[str, Any]:
    """Arguments that make a widget show `value`, and remember under `name` what is chosen."""
    key = f"choice-{name}"
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: remember(name, st.session_state[key])}


def choose(label: str, options: Sequence[str], name: str, default: str, **arguments: Any) -> str:
    """A select box whose choice is remembered under `name`."""
    value = remembered(name, default)
    if value not in options:
        if arguments.get("accept_new_options"):
            options = [*options, value]
        else:
            value = default
    return st.selectbox(label, options, **following(name, value), **arguments)
