"""The recipe. Only what the user has changed is kept, so that the rest can suit the data."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from components.common.choices import choose, remember, remembered
from components.common.messages import message, plain
from components.common.options import option_widget
from components.common.server import session, workspace
from components.common.task_defaults import current_task
from convscope.api.requests import TrainRequest
from convscope.blocks.options import Help, Option
from convscope.data.augmentation.options import PUBLISHED, AugmentationOptions
from convscope.data.augmentation.policy import Policy
from convscope.errors import InputError
from convscope.recipe import OPTIONS, PRESETS, Recipe, make_recipe, option_text
from convscope.tasks import task_infos
from convscope.workspace import Run
from convscope.workspace.lookup import Start
from convscope.workspace.policies import all_policies

PRESET, CHANGES = "preset", "recipe"
COLUMNS = 6


def current_recipe(task: str | None = None) -> Recipe:
    """The preset with those of the user's changes that apply to the task, by default the form's."""
    return make_recipe(remembered(PRESET, "fast"), **_changes(task))


def epochs_input() -> None:
    """Left empty, the budget suits the data."""
    _widget("epochs", remembered(CHANGES, {}).get("epochs"))


def recipe_summary() -> str:
    changed = len(_changes().keys() - {"epochs"})
    return f"Recipe: {remembered(PRESET, 'fast')}" + (f", {changed} changed" if changed else "")


def recipe_form(starts: Sequence[Start], data: str) -> None:
    """Shows the values with which the first of the networks would train on `data`."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        preset = choose("Preset", list(PRESETS), PRESET, "fast", width=220)
        st.caption(PRESETS[preset][0])
        changed = bool(remembered(CHANGES))
        st.button("Reset options", on_click=remember, args=(CHANGES, {}), disabled=not changed)
    try:
        planned = session().plan(TrainRequest(starts, data, current_recipe()))
    except InputError as error:  # the form must stay, since an option may be the cause
        shown = dict(PRESETS[preset][1]) | _changes()
        st.caption(f"These values are not yet adapted to the data. {message(str(error))}")
    else:
        shown = dict(planned[0].run.recipe)
        st.caption(_summary([one.run for one in planned]))
    hidden = {"name", "epochs", *_not_for(current_task())}
    augmenting = [name for name in AugmentationOptions.model_fields if name not in hidden]
    learning = [name for name in OPTIONS if name not in {*hidden, *augmenting}]
    if shown["transfer"] != "frozen":
        _section("Augmentation", augmenting, shown)
    _section("Learning", learning, shown)


def policy_input(key: str) -> None:
    """The recipe's own policy stays on offer, even if it was never saved or has been deleted."""
    chosen = {name: value for name, value in remembered(CHANGES, {}).items() if name == "policy"}
    current = make_recipe(remembered(PRESET, "fast"), **chosen).policy
    policies = (*PUBLISHED, *all_policies(workspace()).values(), current)
    choices = {str(policy): policy for policy in policies}
    st.session_state[key] = str(current)
    st.selectbox(
        "Policy",
        choices,
        key=key,
        help=Recipe.model_fields["policy"].description,
        on_change=lambda: use_policy(choices[st.session_state[key]]),
    )


def use_policy(policy: str | Policy) -> None:
    _change("policy", policy.as_data() if isinstance(policy, Policy) else policy)


def _not_for(task: str) -> tuple[str, ...]:
    info = task_infos()[task]
    return (*info.unsupported, *info.unused)


def _changes(task: str | None = None) -> dict[str, Any]:
    left_out = _not_for(task or current_task())
    return {name: value for name, value in remembered(CHANGES, {}).items() if name not in left_out}


def _summary(runs: Sequence[Run]) -> str:
    """Says whose values are shown, and how the other networks' differ."""
    first, *others = runs
    lines = [f"**{plain(first.name)}** trains for {first.recipe.budget} with these values."]
    for run in others:
        differing = [
            option_text(name, value)
            for name, value in run.recipe
            if name in OPTIONS and name != "name" and value != getattr(first.recipe, name)
        ]
        if differing:
            lines.append(f"**{plain(run.name)}** uses {plain(', '.join(differing))}.")
    return "  \n".join(lines)


def _section(title: str, names: Sequence[str], values: dict[str, Any]) -> None:
    st.markdown(f"**{title}**")
    for start in range(0, len(names), COLUMNS):
        columns = st.columns(COLUMNS, vertical_alignment="bottom")
        for column, name in zip(columns, names[start:], strict=False):
            with column:
                _widget(name, values[name])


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
