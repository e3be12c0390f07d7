"""Choosing a network with its weights."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import streamlit as st

from components.adding.dialog import add_button
from components.common import library_weights
from components.common.choices import RUN, remember, remembered
from components.common.messages import message, plain
from components.common.networks import (
    LIBRARY_EXAMPLES,
    TYPING_HELP,
    network_label,
    network_names,
    source_of,
)
from components.common.server import workspace
from convscope.data.dataset import DataSet
from convscope.model import Model
from convscope.sources import library
from convscope.workspace import Run
from convscope.workspace.lookup import blueprint_of, data_of, find_model
from convscope.workspace.run import Kind

CLASSES_SHOWN = 12
LIBRARY_TASK = "classification"


@dataclass(frozen=True)
class Chosen:
    name: str  # as the pickers list it
    label: str
    model: Model
    run: Run | None = None
    owner: Path | None = None  # the workspace, within which alone a run's id is unique

    @property
    def key(self) -> Hashable:
        """Stands for the weights in a cache, without keeping them in memory."""
        if self.run and not self.run.shipped:
            return self.owner, self.run.created, self.name
        return self.name if self.model.trained else self.model.blueprint.structure

    @cached_property
    def data(self) -> DataSet | None:
        """The very images that it was trained on, under whatever name, if they are at hand."""
        return data_of(workspace(), self.run) if self.run else None


def model_labels(
    untrained: bool = False, task: str | None = None, int8: bool = False
) -> dict[str, str]:
    """Lists what can be chosen, by name. `task` narrows the trained networks to one kind."""
    runs = (run for run in workspace().runs.finished() if task in (None, run.task))
    labels = {run.id: run.label for run in runs if int8 or not _is_int8(run)}
    if task in (None, LIBRARY_TASK):
        labels |= {name: name for name in LIBRARY_EXAMPLES}
    if untrained:
        names = (name for name in network_names() if name not in labels)
        labels |= {name: f"{network_label(name)} · untrained" for name in names}
    return labels


def _is_int8(run: Run) -> bool:
    return run.kind is Kind.COMPRESS and blueprint_of(workspace(), run).quantised


def load(name: str) -> Chosen:
    """Loads a model. A gallery name means the untrained network, as its runs have their own."""
    if run := workspace().runs.find(name):
        return Chosen(name, run.label, find_model(workspace(), run), run, workspace().folder)
    source = source_of(name)
    if library.is_library_name(name):
        library_weights.require(source.name)
    model = find_model(workspace(), source, allow_untrained=True)
    return Chosen(name, name if model.trained else f"{network_label(name)} · untrained", model)


def current_model(page: str, int8: bool = False) -> str | None:
    """Returns the current run, unless something else has been chosen on this page since.

    On a page that takes no `int8` model, its parent stands in for one.
    """
    name, replaced = remembered(f"{page}-model", (None, None))
    run_id = remembered(RUN)
    if name and replaced == run_id:
        return name
    quantised = _current_int8()
    if quantised and not int8:
        run_id = quantised.parent
    return run_id if run_id in model_labels(int8=int8) else None


def _current_int8() -> Run | None:
    run = workspace().runs.find(remembered(RUN, ""))
    return run if run and _is_int8(run) else None


def follow_run(page: str) -> None:
    remember(f"{page}-model", None)


def pick_model(page: str, shown: str, untrained: bool = False, int8: bool = False) -> Chosen:
    """Shows the select box. A run that is chosen here becomes the current one on every page."""
    labels = model_labels(untrained, int8=int8)
    key = f"{page}-model"

    def keep() -> None:
        name = _completed(st.session_state[key].strip(), labels)
        if workspace().runs.find(name):
            remember(RUN, name)
            follow_run(page)
        else:
            remember(key, [name, remembered(RUN)])

    st.session_state[key] = shown
    name = st.selectbox(
        "Network",
        list(labels | {shown: ""}),
        key=key,
        on_change=keep,
        help=TYPING_HELP,
        format_func=lambda name: labels.get(name, name),
        accept_new_options=True,
    )
    add_button()
    quantised = _current_int8()
    if quantised and not int8:
        st.caption(
            message(f"`{quantised.name}` is not offered: an INT8 model has no layers to look into.")
        )
    if not (untrained or library.is_library_name(name) or name in labels):
        find_model(workspace(), source_of(name))  # says that it has no weights
    return load(name)


def _completed(typed: str, labels: dict[str, str]) -> str:
    """Completes half a label, which Enter sends as it is since any library name may be typed."""
    if typed in labels or library.is_library_name(typed):
        return typed
    return next((name for name, label in labels.items() if typed.lower() in label.lower()), typed)


def show_classes(model: Model) -> None:
    labels = model.labels
    if not model.trained:
        st.caption("Untrained: its weights are random.")
    elif len(labels) <= CLASSES_SHOWN:
        st.caption(f"Knows {len(labels)} classes: {plain(', '.join(labels))}.")
    else:
        with st.popover(f"Knows {len(labels):,} classes", type="tertiary"):
            st.text(", ".join(sorted(labels, key=str.lower)), width=520)
