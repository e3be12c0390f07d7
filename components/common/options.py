"""A widget for a typed option, whether of a block or of a recipe."""

from collections.abc import Callable
from typing import Any, get_origin

import streamlit as st

from convscope.blocks.options import Option

YES_OR_NO = {None: "auto", True: "yes", False: "no"}


def option_widget(option: Option, value: Any, key: str, changed: Callable[[Any], None]) -> None:
    """Shows `value`, and calls `changed` with a new one. None stands for the default."""
    label = option.name.replace("_", " ").capitalize()
    listed = get_origin(option.kind) is tuple

    def on_change() -> None:
        given = st.session_state[key]
        changed(given.replace(",", " ").split() or None if listed else given)

    common: dict[str, Any] = {
        "key": key,
        "help": option.help.text or None,
        "on_change": on_change,
    }
    st.session_state[key] = value
    if option.choices:
        choices = [None, *option.choices] if option.optional else option.choices
        st.selectbox(
            label,
            choices,
            format_func=lambda c: "auto" if c is None else str(c),
            placeholder="auto",
            **common,
        )
    elif option.kind is bool and option.optional:
        st.selectbox(
            label, YES_OR_NO, format_func=YES_OR_NO.__getitem__, placeholder="auto", **common
        )
    elif option.kind is bool:
        st.toggle(label, **common)
    elif option.kind in (int, float):
        number = option.kind
        st.session_state[key] = None if value is None else number(value)
        low, high = number(option.help.low), number(option.help.high)
        style = (
            {"step": 1} if number is int else {"step": 0.1 if high > 1 else 0.05, "format": "%g"}
        )
        st.number_input(label, low, high, None, placeholder="auto", **style, **common)
    else:
        if listed:
            st.session_state[key] = ", ".join(map(str, value or ()))
        st.text_input(label, placeholder="auto", **common)
