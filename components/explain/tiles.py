"""Heatmaps in a grid, and as downloads."""

from collections.abc import Mapping, Sequence

import streamlit as st
from PIL import Image
from streamlit.delta_generator import DeltaGenerator

from components.common.messages import message, plain
from components.explain.viewer import opacity
from convscope.data.images import encoded
from convscope.explain.probing.layers import MapLayer
from convscope.explain.saving import Explained, archive, file_stem


def grid_cells(count: int, columns: int) -> list[DeltaGenerator]:
    return [cell for _ in range(0, count, columns) for cell in st.columns(columns)]


def pick_layers(layers: Sequence[MapLayer], count: int) -> list[str]:
    """At first, the last layer of each of the `count` coarsest sizes."""
    opening = list({layer.sides: layer.name for layer in layers}.values())[-count:]
    names = [layer.name for layer in layers]
    return st.multiselect("Layers", names, opening, label_visibility="collapsed")


def show_tile(title: str, image: Image.Image, caption: str, doubts: list[str]) -> None:
    """`caption` is Markdown."""
    with st.container(gap="xxsmall"):
        st.markdown(f"**{plain(title)}**")
        st.image(image, width="stretch")
        st.caption(caption)
    for doubt in doubts:
        st.caption(f":material/visibility_off: {message(doubt)}")


def offer_archive(slot: DeltaGenerator, shown: Mapping[str, Explained]) -> None:
    blend = opacity()
    slot.download_button(
        "Download ZIP", lambda: archive(shown, blend), "heatmaps.zip", "application/zip",
        on_click="ignore", icon=":material/download:", disabled=not shown,
        help="Each overlay as a PNG, and a CSV of the predictions.",
    )  # fmt: skip


def offer_overlay(image_name: str, explanation: Explained) -> None:
    name, blend = f"{file_stem(image_name)}-heatmap.png", opacity()
    st.download_button(
        "Download PNG", lambda: encoded(explanation.overlay(blend)), name, "image/png",
        on_click="ignore", icon=":material/download:",
    )  # fmt: skip
