"""Any blocks side by side, on one input."""

from typing import Any

import streamlit as st

from components.build import actions
from components.build.inside import citation, diagram
from components.common.choices import following, remembered
from components.common.messages import message, plain, showing_errors
from components.common.server import session
from convscope.architecture import Fit, fit
from convscope.architecture.swapping import alone
from convscope.model import Blueprint
from convscope.units import shape_text

FIRST = ["conv", "separable", "inception", "residual", "shuffle", "ghost", "pdconv"]


def block_comparison() -> None:
    entries = actions.available_blocks()
    titles = {name: entry.title for name, entry in entries.items() if not entry.joins}
    chosen = [name for name in remembered("blocks", FIRST) if name in titles]
    left, middle, right = st.columns([5, 1.2, 1.2], vertical_alignment="top")
    names = left.multiselect(
        "Blocks", titles, format_func=titles.__getitem__, **following("blocks", chosen)
    )
    shape = middle.text_input("Input", "64×32×32", help="Channels × height × width.")
    channels = right.number_input("Output channels", 1, 4096, 64)
    with showing_errors():
        fits = [fit(alone(actions.with_definition(name), name, shape, channels)) for name in names]
        times = st.session_state.setdefault("block-times", {})
        table = st.container()
        if st.button("Measure time", icon=":material/timer:", help="One image, on one core."):
            with showing_errors(), st.spinner("Timing…"):
                for fitted in (fitted for fitted in fits if not fitted.problems):
                    blueprint = Blueprint.of(fitted.architecture)
                    latency = session().time_in_pytorch(blueprint)
                    times[fitted.architecture] = latency.pytorch and latency.pytorch.median_ms
        whole = st.column_config.NumberColumn(format="localized")
        table.dataframe(
            [_row(fitted, times.get(fitted.architecture)) for fitted in fits],
            column_config={
                "Parameters": whole,
                "MACs": whole,
                "Time (ms)": st.column_config.NumberColumn(format="%.3f"),
            },
            placeholder="–",
        )
        for fitted in fits:
            _about(fitted)


def _row(fitted: Fit, milliseconds: float | None) -> dict[str, Any]:
    (step,) = fitted.steps
    return {
        "Block": step.entry.title,
        "Output": shape_text(step.shape) or "does not fit",
        "Parameters": step.params if step.parts else None,
        "MACs": step.macs if step.parts else None,
        "Time (ms)": milliseconds,
    }


def _about(fitted: Fit) -> None:
    (step,) = fitted.steps
    entry = step.entry
    box = st.expander(
        f"**{plain(entry.title)}**. {plain(entry.sentence)}",
        on_change="rerun",
        key=f"about-{entry.name}",
    )
    if box.open:
        with box:
            if step.parts:
                diagram(step.parts[0])
            st.caption(message(step.cause) or citation(entry))
