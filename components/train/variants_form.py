"""Variants of the first network, trained beside it."""

import streamlit as st

from components.common.messages import plain, showing_errors
from convscope.architecture import Architecture, fit
from convscope.studies import variants
from convscope.units import count_text

KINDS = ("None", "Swap a block", "Sweep an option", "Remove one part at a time")


def variants_form(first: Architecture | None) -> list[Architecture]:
    if first is None:
        st.caption(
            "Variants are made from the first network chosen above, if it is made of blocks."
        )
        return []
    made: list[Architecture] = []
    with showing_errors():
        kind = st.segmented_control(
            f"Variants of {plain(first.name)}", KINDS, default="None", required=True, key="variants"
        )
        with st.container(horizontal=True):
            if kind == KINDS[1]:
                made = _swaps(first)
            elif kind == KINDS[2]:
                made = _sweep(first)
            elif kind == KINDS[3]:
                made = variants.ablated(first)
        help = "Plain convolutions, widened to the MACs of the last variant or the network."
        if st.checkbox("Add a plain control of equal MACs", help=help):
            made.append(variants.control(made[-1] if made else first))
        for variant in made:
            fitted = fit(variant).require()
            params = count_text(fitted.params)
            macs = count_text(fitted.macs)
            st.text(f"{variant.name}: {params} parameters, {macs} MACs")
    return made


def _pick_block(network: Architecture) -> str | None:
    return st.selectbox(
        "Block", variants.swappable(network), format_func=lambda n: network.entries[n].title
    )


def _swaps(network: Architecture) -> list[Architecture]:
    old = _pick_block(network)
    titles = {name: entry.title for name, entry in network.entries.items() if not entry.joins}
    news = st.multiselect("Replace by", titles, ["pdconv"], format_func=titles.__getitem__)
    stages = sorted(
        {fit(network).stages[layer.id] for layer in network.layers[1:] if layer.block == old}
    )
    chosen = st.pills("In stages", stages, selection_mode="multi", default=stages)
    where = () if set(chosen) == set(stages) else chosen
    return [variants.swapped(network, old, new, where) for new in news if old and chosen]


def _sweep(network: Architecture) -> list[Architecture]:
    block = _pick_block(network)
    if block is None:
        return []
    options = network.entries[block].options
    name = st.selectbox("Option", [*options, "repeat"])
    option = options.get(name)
    examples = (
        ("true", "false")
        if option and option.kind is bool
        else option.choices[:3]
        if option
        else (1, 2, 3)
    )
    text = st.text_input(
        "Values", ", ".join(map(str, examples)), placeholder="Separate them by commas"
    )
    return variants.swept(network, block, name, text.replace(",", " ").split())
