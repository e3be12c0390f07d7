"""The recipe. Only what the user has changed is kept, so that the rest can suit the data."""

from functools import partial
from typing import Any

import streamlit as st

from components.common.choices import choose, remember, remembered
from components.common.options import option_widget
from components.common.server import workspace
from convscope.blocks.options import Help, Option
from convscope.data.augmentation.options import PUBLISHED, AugmentationOptions
from convscope.data.augmentation.policy import Policy
from convscope.training.recipe import PRESETS, Recipe, make_recipe
from convscope.workspace.policies import all_policies

PRESET, CHANGES = "preset", "recipe"
COLUMNS = 6


def current_recipe() -> Recipe:
    return make_recipe(remembered(PRESET, "fast"), **remembered(CHANGES, {}))


def epochs_input() -> None:
    """Left empty, the budget suits the data."""
    _widget("epochs", remembered(CHANGES, {}).get("epochs"))


def recipe_summary() -> str:
    changed = len(remembered(CHANGES, {}).keys() - {"epochs"})
    return f"Recipe: {remembered(PRESET, 'fast')}" + (f", {changed} changed" if changed else "")


def recipe_form() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        preset = choose("Preset", list(PRESETS), PRESET, "fast", width=220)
        st.caption(PRESETS[preset][0])
        changes = remembered(CHANGES, {})
        st.button("Reset options", on_click=remember, args=(CHANGES, {}), disabled=not changes)
    shown = PRESETS[preset][1].model_dump()
    if "optimiser" in changes:
        shown = make_recipe(preset, optimiser=changes["optimiser"]).model_dump()
    augmenting = list(AugmentationOptions.model_fields)
    learning = [name for name in shown if name not in (*augmenting, "name", "epochs")]
    for title, names in (("Augmentation", augmenting), ("Learning", learning)):
        st.markdown(f"**{title}**")
        for start in range(0, len(names), COLUMNS):
            for column, name in zip(
                st.columns(COLUMNS, vertical_alignment="bottom"), names[start:], strict=False
            ):
                with column:
                    _widget(name, changes.get(name, shown[name]))


def policy_input(key: str) -> None:
    """The recipe's own policy stays on offer, even if it was never saved or has been deleted."""
    current = current_recipe().policy
    policies = (*PUBLISHED, *all_policies(workspace()).values(), current)
    choices = {str(policy): policy for policy in policies}
    st.session_state[key] = str(current)
    st.selectbox(
        "Policy", choices, key=key, help=Recipe.model_fields["policy"].description,
        on_change=lambda: use_policy(choices[st.session_state[key]]),
    )  # fmt: skip


def use_policy(policy: str | Policy) -> None:
    _change("policy", policy.as_data() if isinstance(policy, Policy) else policy)


def _widget(name: str, value: Any) -> None:
    if name == "policy":
        policy_input("recipe-policy")
        return
    field = Recipe.model_fields[name]
    bounds = [
        getattr(rule, key)
        for rule in field.metadata
        for key in ("gt", "ge", "lt", "le")
        if hasattr(rule, key)
    ]
    help = Help(field.description or "", min(bounds, default=0), max(bounds, default=1))
    option = Option(name, field.annotation, field.default, help)
    option_widget(option, value, f"recipe-{name}", partial(_change, name))


def _change(name: str, value: Any) -> None:
    changes = remembered(CHANGES, {}) | {name: value}
    remember(CHANGES, {key: kept for key, kept in changes.items() if kept is not None})
