"""Which run to compress and how, what that would give, and the button that starts it."""

from typing import Any

import streamlit as st

from components.common.choices import RUN, following, remembered
from components.common.messages import showing_errors
from components.common.networks import (
    TYPING_HELP,
    start_labels,
    start_of,
)
from components.common.server import queue, workspace
from components.common.suiting import STARTERS
from convscope.analysis.summary import summarise
from convscope.compress import options
from convscope.data.builtin.catalogue import DEFAULT
from convscope.jobs.kinds.compress.planning import propose
from convscope.model import Blueprint, Source
from convscope.units import count_text
from convscope.workspace import Run
from convscope.workspace.lookup import blueprint_of

EXAMPLE = f"tiny-residual@{DEFAULT}"
CHANNELS, LOW_RANK, WEIGHTS, DISTIL, INT8 = METHODS = (
    "Prune channels", "Low rank", "Prune weights", "Distil", "INT8",
)  # fmt: skip
METHODS_HELP = (
    "**Prune channels** makes layers narrower. **Low rank** splits large layers into two thin "
    "ones. **Prune weights** sets small weights to zero, which shrinks a zipped file and saves no "
    "time. **Distil** lets the run teach. **INT8** stores and computes in 8 bits; the result can "
    "be compared and exported, but not explained."
)
SHARE, MACS, PARAMS = "Share", "MACs", "Parameters"


def pick_parent() -> Run:
    """The current run, or the one that it was made from if it can go no further."""
    runs = {run.id: run for run in workspace().runs.finished()}
    offered = [id for id, run in runs.items() if not run.settings.get("int8")]
    current = runs.get(remembered(RUN))
    wanted = (current.id, current.parent) if current else ()
    shown = next((id for id in wanted if id in offered), EXAMPLE)
    chosen = st.selectbox(
        "Run", offered, format_func=lambda id: runs[id].label, **following(RUN, shown)
    )
    return runs[chosen]


def compression_form(parent: Run) -> Blueprint | None:
    """What the choices would make of the parent, unless they are refused."""
    methods = st.pills(
        "Methods", METHODS, selection_mode="multi", help=METHODS_HELP, wrap=True,
        **_kept("methods", [CHANNELS, INT8]),
    )  # fmt: skip
    with showing_errors():
        chosen: dict[str, Any] = {"int8": INT8 in methods, "distil": DISTIL in methods}
        if CHANNELS in methods:
            chosen |= _channels(parent)
        if LOW_RANK in methods:
            chosen["low_rank"] = _share("Weights factorised away", 0.5, 0.9)
        if WEIGHTS in methods:
            chosen["weights"] = _share("Weights set to zero", 0.8, 0.99)
        cuts = not {CHANNELS, LOW_RANK, WEIGHTS}.isdisjoint(methods)
        student = _student(parent) if DISTIL in methods and not cuts else None
        if cuts or DISTIL in methods:
            chosen |= _training(DISTIL in methods)
        with st.spinner("Planning…"):
            asked, local = options.make_compression(**chosen), queue().workers.local
            proposal = propose(workspace(), parent, asked, student, local=local)
        budget = proposal.recipe.budget if asked.trains else None
        st.caption(_promise(parent, proposal.result, budget))
        if st.button("Compress", type="primary", icon=":material/compress:", width="stretch"):
            queue().submit([proposal.planned(workspace())])
        return proposal.result
    return None


def _kept(name: str, default: Any) -> dict[str, Any]:
    return following(f"compress-{name}", remembered(f"compress-{name}", default))


def _share(label: str, default: float, most: float) -> float:
    kept = _kept(label, round(100 * default))
    return st.slider(label, 1, round(100 * most), format="%d %%", **kept) / 100


def _channels(parent: Run) -> dict[str, Any]:
    limit = st.container()
    left, right = st.columns(2)
    ranking = left.selectbox(
        "Ranked by", ("magnitude", "redundancy"), **_kept("ranking", "magnitude"),
        help="Magnitude removes the channels with the smallest weights. Redundancy removes those "
        "that repeat another, as measured on the Features page.",
    )  # fmt: skip
    way = right.selectbox("Amount", (SHARE, MACS, PARAMS), **_kept("amount", SHARE))
    with limit:
        if way == SHARE:
            share = _share("Channels removed", options.DEFAULTS["channels"], 0.9)
            return {"rank_by": ranking, "channels": share}
        key, own = ("max_macs", parent.macs) if way == MACS else ("max_params", parent.params)
        most = st.number_input(f"{way}, at most", 1, value=max(1, own // 2), step=max(1, own // 20))
    return {"rank_by": ranking, key: most}


def _student(parent: Run) -> Source | Run:
    peers = (run for run in workspace().runs.finished() if run.fingerprint == parent.fingerprint)
    labels = start_labels(peers)
    name = remembered(key := f"compress-student-{parent.task}", STARTERS[parent.task])
    name = st.selectbox(
        "Student", list(labels | {name: ""}), format_func=lambda name: labels.get(name, name),
        accept_new_options=True, help=TYPING_HELP, **following(key, name),
    )  # fmt: skip
    return start_of(name)


def _training(taught: bool) -> dict[str, Any]:
    chosen = {}
    columns = st.columns(1 + taught)
    chosen["epochs"] = columns[0].number_input(
        "Epochs", 0.0, 10_000.0, None, 1.0, "%g", placeholder="auto", **_kept("epochs", None),
        help="Training wins back what was lost. With 0 there is none.",
    )  # fmt: skip
    if taught:
        chosen["temperature"] = columns[1].number_input(
            "Temperature", 1.0, 100.0, step=1.0, format="%g",
            help="Higher values show the student more of the teacher's second choices.",
            **_kept("temperature", float(options.Compression().temperature)),
        )  # fmt: skip
    return chosen


def _promise(parent: Run, result: Blueprint, budget: str | None) -> str:
    before, after = summarise(blueprint_of(workspace(), parent)), summarise(result)
    costs = (("parameters", before.params, after.params), ("MACs", before.macs, after.macs))
    changes = (
        f"{count_text(old)} {name} as before"
        if old == new
        else f"{count_text(old)} → **{count_text(new)}** {name}"
        for name, old, new in costs
    )
    return f"{', '.join(changes)}. " + (f"Trains for {budget}." if budget else "No training.")
