"""The panel beside the canvas: one layer's options, several layers, or the network's own."""

import math
from functools import partial
from typing import Any

import streamlit as st

from components.build import actions
from components.build.inside import citation, look_inside
from components.common.messages import message, plain
from components.common.options import option_widget
from convscope.analysis.receptive import receptive_fields
from convscope.analysis.summary import BYTES_A_VALUE
from convscope.architecture import Architecture, Fit, edits
from convscope.architecture.definitions import settings
from convscope.architecture.fitting import Step
from convscope.architecture.layers import INPUT, MAX_REPEAT, PREVIOUS
from convscope.architecture.schema import MAX_CLASSES
from convscope.architecture.unused_options import unused_options
from convscope.blocks.options import Help, Option
from convscope.units import bytes_text, shape_text

COMMON_OPTIONS = 3
REPEAT = Option(
    "repeat", int, 1, Help("Copies in a row. Only the first one strides.", 1, MAX_REPEAT)
)
NETWORK_OPTIONS = (
    Option("name", str, "", Help("")),
    Option("input", str, "", Help("Channels × height × width. Training uses the data's own.")),
    Option("classes", int, 10, Help("Training uses the data's own.", 1, MAX_CLASSES)),
)


def editor(fitted: Fit) -> None:
    chosen = actions.selection()
    with st.container(border=True):
        if len(chosen) == 1:
            _layer(fitted, fitted.step(chosen[0]))
        elif chosen:
            _several(fitted.architecture, chosen)
        else:
            _network(fitted.architecture)


def _network(network: Architecture) -> None:
    def change(key: str, value: Any) -> None:
        actions.apply(Architecture.replace, **{key: value})

    values = {"name": network.name, "input": shape_text(network.input), "classes": network.classes}
    for option in NETWORK_OPTIONS:
        option_widget(
            option, values[option.name], f"network-{option.name}", partial(change, option.name)
        )
    st.caption("Click a card to edit it, or to group it with others into a block.")


def _several(network: Architecture, chosen: list[str]) -> None:
    def make() -> None:
        actions.apply(edits.group, chosen, st.session_state["block-name"].strip())

    st.session_state.members = chosen
    st.multiselect(
        f"**{len(chosen)} layers**",
        [layer.id for layer in network.layers],
        key="members",
        on_change=lambda: actions.select(*st.session_state.members),
    )
    with st.form("group", border=False):
        st.text_input("Name of the new block", "my-block", key="block-name")
        st.form_submit_button("Make a block", type="primary", on_click=make)
    st.button("Delete them", icon=":material/delete:", on_click=actions.delete, args=tuple(chosen))


def _layer(fitted: Fit, step: Step) -> None:
    entry = step.entry
    st.markdown(f"**{plain(entry.title)}** `{step.id}`", help=citation(entry) or None)
    st.caption(plain(entry.sentence))
    options = list(entry.options.values())
    options.sort(key=lambda option: option.name not in ("channels", "stride"))
    if entry.joins:
        _links(fitted, step)
    else:
        _options(step, [*options[:COMMON_OPTIONS], REPEAT])
        more = st.expander("More options", on_change="rerun", key="more-options")
        if more.open:
            with more:
                _options(step, options[COMMON_OPTIONS:])
                _links(fitted, step)
    _buttons(fitted, step)
    if step.parts:
        field = receptive_fields(fitted)[step.id]
        reach = "the whole image" if math.isinf(field) else f"{field:.0f} px"
        memory = bytes_text(BYTES_A_VALUE * step.values)
        st.caption(f"Receptive field: {reach}. Activations: {memory} an image.")


def _options(step: Step, options: list[Option]) -> None:
    def change(key: str, value: Any) -> None:
        actions.apply(edits.update, step.id, {key: value})

    values = settings(step.entry, step.layer) | {"repeat": step.layer.repeat}
    unused = unused_options(step)
    # One that is set stays editable, so that it can be cleared.
    idle = [each for each in options if each.name in unused and values[each.name] == each.default]
    options = [option for option in options if option not in idle]
    for start in range(0, len(options), 2):
        for column, option in zip(
            st.columns(2, vertical_alignment="bottom"), options[start:], strict=False
        ):
            with column:
                key = f"option-{step.id}-{option.name}"
                option_widget(option, values[option.name], key, partial(change, option.name))
    for option in idle:
        st.caption(message(f"`{option.name}` has no effect {unused[option.name]}."))


def _links(fitted: Fit, step: Step) -> None:
    names = [PREVIOUS, INPUT, *step.layer.links]
    for earlier in fitted.steps[: step.number - 1]:
        names += [earlier.id, *(f"{earlier.id}.{n}" for n in range(1, len(earlier.out_shapes)))]
    key = f"links-{step.id}"
    st.session_state[key] = list(dict.fromkeys(step.layer.links or [PREVIOUS]))

    def change() -> None:
        links = st.session_state[key]
        actions.apply(edits.update, step.id, {"from": links if step.entry.joins else links[-1:]})

    st.multiselect("Reads", dict.fromkeys(names), key=key, on_change=change)


def _buttons(fitted: Fit, step: Step) -> None:
    index = step.number - 1
    last = len(fitted.steps) - 1
    with st.container(horizontal=True, gap="xsmall"):
        for label, possible, edit in (
            ("Up", index > 0, (edits.move, step.id, index - 1)),
            ("Down", index < last, (edits.move, step.id, index + 2)),
            ("Copy", True, (edits.duplicate, step.id)),
            ("Delete", True, (edits.delete, step.id)),
        ):
            st.button(label, on_click=actions.apply, args=edit, disabled=not possible)
        wanted = st.button("Inside", disabled=not step.parts)
        pair = tuple(neighbour.id for neighbour in fitted.steps[index : index + 2])
        st.button(
            "Group",
            on_click=actions.select,
            args=pair,
            disabled=index == last,
            help="Make a block of this layer and the next ones.",
        )
    if (st.session_state.pop("look_inside", False) or wanted) and step.parts:
        look_inside(step.parts[0])
