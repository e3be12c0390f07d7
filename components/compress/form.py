"""Which run to compress and how, what that would give, and the button that starts it."""

from collections.abc import Iterator
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.common.choices import RUN, following, remembered
from components.common.messages import message, showing_errors
from components.common.networks import (
    TYPING_HELP,
    start_labels,
    start_of,
)
from components.common.server import session, workspace
from convscope.analysis.summary import Summary, summarise
from convscope.api.requests import CompressRequest
from convscope.compress.method import SHARE, BeforeTraining, DuringTraining, Method, Option
from convscope.compress.methods import METHODS
from convscope.compress.options import OPTIONS, make_compression
from convscope.compress.plan import remarks
from convscope.data.builtin.catalogue import DEFAULT
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.studies.compression import is_converted
from convscope.units import count_text
from convscope.workspace import Run
from convscope.workspace.added import evaluations_of
from convscope.workspace.lookup import Start, blueprint_of
from convscope.workspace.run import Kind

EXAMPLE = f"tiny-residual@{DEFAULT}"
BY_TITLE = {method.title: method for method in METHODS}
METHODS_HELP = "\n\n".join(f"**{method.title}.** {method.about}" for method in METHODS)


def pick_parent() -> Run:
    """The current run, or the one that it was made from if it can go no further."""
    runs = {run.id: run for run in workspace().runs.finished()}
    offered = [
        id for id, run in runs.items() if not is_converted(run) and run.kind is not Kind.ADDED
    ]
    current = runs.get(remembered(RUN))
    wanted = [current.id, current.parent] if current else []
    if current and current.kind is Kind.ADDED:
        wanted = [run.id for run in evaluations_of(workspace(), current)]
        if not wanted:
            st.caption(message(f"To compress `{current.name}`, first evaluate it on Predict."))
    shown = next((id for id in wanted if id in offered), EXAMPLE)
    chosen = st.selectbox(
        "Run", offered, format_func=lambda id: runs[id].label, **following(RUN, shown)
    )
    return runs[chosen]


def compression_form(parent: Run) -> Blueprint | None:
    """What the choices would make of the parent, unless they are refused."""
    usual = [method.title for method in METHODS if method.by_default]
    titles = st.pills(
        "Methods",
        BY_TITLE,
        selection_mode="multi",
        help=METHODS_HELP,
        wrap=True,
        **_remembered("methods", usual),
    )
    methods = [method for method in METHODS if method.title in titles]
    changes_weights = any(issubclass(method, BeforeTraining) for method in methods)
    teaches = any(issubclass(method, DuringTraining) for method in methods)
    with showing_errors():
        if not methods:
            raise InputError("Choose at least one method.")
        student = _student(parent) if teaches and not changes_weights else None
        summary = summarise(blueprint_of(workspace(), parent))
        chosen: dict[str, Any] = {}
        for method in methods:
            chosen |= _method_options(method, summary)
        if changes_weights or teaches:
            chosen["epochs"] = _widget(OPTIONS["epochs"], summary)
        with st.spinner("Planning…"):
            request = CompressRequest(parent, make_compression(**chosen), student)
            (planned,) = session().plan(request)
        budget = planned.run.recipe.budget if request.options.trains else None
        preview = _preview(summary, summarise(planned.blueprint), budget)
        st.caption(f"{preview} {remarks(request.options, planned.blueprint)}")
        if st.button("Compress", type="primary", icon=":material/compress:", width="stretch"):
            session().submit(request)
        return planned.blueprint
    return None


def _remembered(name: str, default: Any) -> dict[str, Any]:
    return following(f"compress-{name}", remembered(f"compress-{name}", default))


def _method_options(method: type[Method], parent: Summary) -> dict[str, Any]:
    """One of the method's switches, and below it the other options, two to a row."""
    switches = {switch.help.label: switch for switch in method.switches()}
    others = [option for option in method.options() if option.help.label not in switches]
    top = st.container()
    cells = _cells(len(others) + (len(switches) > 1))
    label = next(iter(switches))
    if len(switches) > 1:
        label = next(cells).selectbox(
            "Amount", switches, **_remembered(f"{method.title}-amount", label)
        )
    switch = switches[label]
    with top:
        chosen = {switch.name: True if switch.kind is bool else _widget(switch, parent)}
    for option in others:
        with next(cells):
            chosen[option.name] = _widget(option, parent)
    return chosen


def _cells(count: int) -> Iterator[DeltaGenerator]:
    for start in range(0, count, 2):
        yield from st.columns(min(2, count - start))


def _widget(option: Option, parent: Summary) -> Any:
    label = option.help.label
    low, high = option.bound("ge"), option.bound("le")
    start = option.help.suggested or option.field.default
    if callable(start):  # it suits this parent alone, so it is not remembered
        start = max(low, start(parent))
        return st.number_input(label, low, high, start, max(1, start // 10), help=option.help.text)
    is_share = option.help.metavar == SHARE
    common = _remembered(label, round(100 * start) if is_share else start)
    common["help"] = option.help.text
    if is_share:
        return st.slider(label, 1, round(100 * high), format="%d %%", **common) / 100
    if option.choices:
        return st.selectbox(label, option.choices, **common)
    if option.kind is bool:
        return st.toggle(label, **common)
    common["format"] = "%g" if option.kind is float else "%d"
    value = st.number_input(label, low, high, None, option.kind(1), placeholder="auto", **common)
    return start if value is None else value


def _student(parent: Run) -> Start:
    peers = (run for run in workspace().runs.finished() if run.fingerprint == parent.fingerprint)
    labels = start_labels(peers)
    key = f"compress-student-{parent.task}"
    name = remembered(key, parent.task_info.starter)
    name = st.selectbox(
        "Student",
        list(labels | {name: ""}),
        format_func=lambda name: labels.get(name, name),
        accept_new_options=True,
        help=TYPING_HELP,
        **following(key, name),
    )
    return start_of(name)


def _preview(before: Summary, after: Summary, budget: str | None) -> str:
    costs = (("parameters", before.params, after.params), ("MACs", before.macs, after.macs))
    changes = (
        f"{count_text(old)} {name} as before"
        if old == new
        else f"{count_text(old)} → **{count_text(new)}** {name}"
        for name, old, new in costs
    )
    return f"{', '.join(changes)}. " + (f"Trains for {budget}." if budget else "No training.")
