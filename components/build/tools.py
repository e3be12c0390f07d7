"""Edits of many layers at once."""

from collections.abc import Callable

import streamlit as st

from components.build import actions
from components.common.messages import message, showing_errors
from convscope.architecture import Architecture, Fit, edits, fit, psnc, scaling
from convscope.architecture.swapping import refusals, swap
from convscope.units import shape_text


def replace_tool(network: Architecture) -> None:
    titles = {name: entry.title for name, entry in actions.available_blocks().items()}
    present = [layer.block for layer in network.layers]
    kinds = sorted(dict.fromkeys(present), key=present.count, reverse=True)
    old = st.selectbox("Replace every", kinds, format_func=titles.__getitem__, width=300)
    new = st.selectbox("By", titles, list(titles).index("pdconv"), format_func=titles.__getitem__)
    stage_of = fit(network).stages
    stages = sorted({stage_of[layer.id] for layer in network.layers if layer.block == old})
    chosen = st.pills("In stages", stages, selection_mode="multi", default=stages)
    wanted = edits.in_stages(network, old, chosen) if old else []
    with showing_errors():
        defined = actions.with_definition(new)
        refused = refusals(defined, wanted, new)
        ids = [layer_id for layer_id in wanted if layer_id not in refused]
        if refused:
            names = ", ".join(f"`{layer_id}`" for layer_id in refused)
            reason = next(iter(refused.values()))
            st.warning(message(f"{names} will stay. {reason}"), width=300)
        count = f"{len(ids)} of {len(wanted)}" if refused else len(ids)
        st.button(
            f"Replace {count} layer{'s' * (len(wanted) != 1)}",
            type="primary",
            disabled=not ids,
            on_click=_finish,
            args=("Replace", lambda _: swap(defined, ids, new)),
        )


def scale_tool(network: Architecture) -> None:
    how = st.segmented_control(
        "Scale", ("Freely", "Compound", "To a budget", "PSNC"), default="Freely", required=True
    )
    with showing_errors():
        macs = fit(network).require().macs
        if how == "Freely":
            factors = [
                st.slider(f"{name} ×", 0.25, 4.0, 1.0, 0.25)
                for name in ("Width", "Depth", "Resolution")
            ]
            scaled = scaling.scale(network, *factors)
        elif how == "Compound":
            help = "EfficientNet's rule: a step is 1.1 × width, 1.2 × depth and 1.15 × side."
            scaled = scaling.compound(network, st.slider("Steps", -3.0, 6.0, 1.0, 0.5, help=help))
        elif how == "PSNC":
            scaled = _psnc(network)
        else:
            budget = st.number_input(
                "Budget (million MACs)", 0.001, 1e6, max(0.001, macs / 2e6), format="%.3g"
            )
            scaled = scaling.to_budget(network, round(budget * 1e6))
        _before_and_after(fit(network), fit(scaled).require())
        st.button("Apply", type="primary", on_click=_finish, args=("Scale", lambda _: scaled))


def _psnc(network: Architecture) -> Architecture:
    st.caption(
        "POSS-CNN's trade: larger kernels shrink the map that a linear layer flattens, and the "
        "last hidden layer widens a little to make up.",
        width=380,
    )
    grow = st.slider("Pixels added to kernels", 1, psnc.MOST_GROWTH, psnc.GROW)
    widen = st.slider("Last hidden layer ×", 1.0, float(psnc.MOST_WIDENING), psnc.WIDEN, 0.1)
    return psnc.psnc(network, grow, widen).replace(name=network.name)


def _before_and_after(before: Fit, after: Fit) -> None:
    costs = {"Parameters": (before.params, after.params), "MACs": (before.macs, after.macs)}
    rows = [
        f"| {name} | {old:,} | {new:,} | {new / old - 1 if old else 0:+.0%} |"
        for name, (old, new) in costs.items()
    ]
    size = shape_text(after.architecture.input)
    st.markdown("\n".join([f"| {size} | Before | After | Change |", "|-|-:|-:|-:|", *rows]))


def _finish(tool: str, edit: Callable[[Architecture], Architecture]) -> None:
    actions.apply(edit)
    st.session_state[f"tool-{tool}"] = False
